#pragma once

#include <string>
#include <vector>

#include "scenarios/result.hpp"

namespace evictsim::scenarios {

/// What a finished run cannot speak for, as sentences.
[[nodiscard]] std::vector<std::string> caveats_of(const Result& result);

}  // namespace evictsim::scenarios
