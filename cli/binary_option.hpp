#pragma once

#include "cli/command.hpp"

namespace evictsim::cli {

/// The real server that `validate` and `calibrate` start.
[[nodiscard]] inline Option binary_option() {
  return {.name = "--binary",
          .value_name = "PATH",
          .help = "A redis-server, valkey-server or redis-check-rdb program, to start a throw-away server from",
          .required = true,
          .names_input = true};
}

}  // namespace evictsim::cli
