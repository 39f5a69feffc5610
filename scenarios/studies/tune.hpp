#pragma once

#include <optional>
#include <vector>

#include "scenarios/studies/row.hpp"

namespace evictsim::scenarios {

struct Tuning {
  Plan plan;
  Criteria criteria;
  std::vector<Row> tried;  ///< On the search's one seed; the first changes nothing.
  // On fresh seeds. The two are the same if nothing should change. If nothing passes, `chosen` came closest.
  Row current;
  Row chosen;
};

/// Nothing if the laboratory is a shard, whose notebook then holds its part of the runs that the search is likely to
/// need.
[[nodiscard]] std::optional<Tuning> tune(const Study& study, Laboratory& laboratory);

}  // namespace evictsim::scenarios
