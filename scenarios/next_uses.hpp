#pragma once

#include <cstdint>
#include <vector>

#include "scenarios/recording.hpp"

namespace evictsim::scenarios {

/// For each request, the position of the next read of its key, which is what the belady policy needs to know.
[[nodiscard]] std::vector<std::uint32_t> next_uses_in(const Recording& recording);

}  // namespace evictsim::scenarios
