#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scenarios/studies/plan.hpp"
#include "scenarios/studies/sized_row.hpp"

namespace evictsim::scenarios {

struct Sizing {
  Plan plan;
  std::int64_t curve_sampling = 1;
  Criteria criteria;
  std::vector<SizedRow> rows;
  std::size_t best = 0;  ///< The row with the smallest answer, of those that refuse no write if there are any.
  std::optional<Bytes> host_ram;
  std::string managed_node;  ///< The preset's smallest that holds the answer, if any does.
};

/// Nothing if the laboratory is a shard, whose notebook then holds its part. The laboratory's scenario is the one that
/// grown gives.
[[nodiscard]] std::optional<Sizing> find_size(const Study& study, Laboratory& laboratory);

/// The study's scenario with its growth applied, if that is synthetic. A recorded workload cannot be given more keys,
/// so it is sized as it is and the answer is multiplied.
[[nodiscard]] Scenario grown(const Study& study);

}  // namespace evictsim::scenarios
