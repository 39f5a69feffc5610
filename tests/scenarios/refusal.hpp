#pragma once

#include <doctest/doctest.h>

#include <string>

#include "workloads/input_error.hpp"

namespace evictsim::testing {

/// Checks that `action` is refused as bad input, with `words` in the message.
inline void check_refusal(const auto& action, const std::string& words) {
  std::string message = "nothing was refused";
  try {
    action();
  } catch (const workloads::InputError& error) {
    message = error.what();
  }
  CAPTURE(message);
  CAPTURE(words);
  CHECK(message.contains(words));
}

}  // namespace evictsim::testing
