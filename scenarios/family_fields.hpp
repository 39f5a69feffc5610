#pragma once

#include <vector>

#include "scenarios/json/codec.hpp"
#include "workloads/generators/family.hpp"

namespace evictsim::scenarios {

inline constexpr std::size_t longest_family_name = 200;

[[nodiscard]] const std::vector<json::Field<workloads::Family>>& family_fields();

}  // namespace evictsim::scenarios
