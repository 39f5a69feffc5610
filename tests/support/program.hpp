#pragma once

#include <string>
#include <string_view>

#include "tests/support/scratch_folder.hpp"

namespace evictsim::testing {

struct Finished {
  int status = 0;  ///< As a shell reports it.
  std::string out;
  std::string err;
};

/// Runs a bash command line inside `folder`, with the built evictsim first on PATH and no standard input.
[[nodiscard]] Finished shell(const ScratchFolder& folder, std::string_view command_line);

/// The same in a folder of its own: shell("evictsim run zipf").
[[nodiscard]] Finished shell(std::string_view command_line);

}  // namespace evictsim::testing
