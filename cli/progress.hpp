#pragma once

#include <string>

#include "scenarios/runner.hpp"

namespace evictsim::cli {

/// Shows "LABEL 40%, 12 s left" on standard error, if that is a terminal and the work has taken half a second.
/// The line is erased when the last copy of the function goes.
[[nodiscard]] scenarios::Progress progress_line(std::string label);

}  // namespace evictsim::cli
