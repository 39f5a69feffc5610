#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scenarios/studies/plan.hpp"
#include "scenarios/studies/sized_row.hpp"

namespace evictsim::scenarios {

struct Sizing {
  Plan plan;
  Plan curve_plan;  ///< For the sizes away from the answer.
  Criteria criteria;
  std::vector<SizedRow> rows;
  std::size_t best = 0;  ///< The row with the smallest answer, of those that refuse no write if there are any.
  std::optional<Bytes> host_ram;
  std::string managed_node;     ///< The preset's smallest that holds the answer, if any does.
  bool outgrows_nodes = false;  ///< It lists some, and none does.
};

/// Nothing if the laboratory is a shard, whose notebook then holds its part. The laboratory's scenario is the one that
/// workload_of gives.
[[nodiscard]] std::optional<Sizing> find_size(const Study& study, Laboratory& laboratory);

}  // namespace evictsim::scenarios
