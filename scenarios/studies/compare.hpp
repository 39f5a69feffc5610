#pragma once

#include <optional>
#include <vector>

#include "scenarios/studies/row.hpp"

namespace evictsim::scenarios {

struct ComparedRow : Row {
  bool is_yardstick = false;
  bool is_past_evidence = false;  ///< It has more memory than a fitted scenario's measurements speak for.
};

struct Comparison {
  Plan plan;
  Criteria criteria;
  std::vector<ComparedRow> rows;  ///< The first is the baseline.
  /// The earliest passing row that no other betters, of those within the evidence. It is no yardstick unless all are,
  /// and puts no locks at risk unless all that pass do.
  std::optional<std::size_t> best;
};

/// Nothing if the laboratory is a shard, whose notebook then holds its part.
[[nodiscard]] std::optional<Comparison> compare(const Study& study, Laboratory& laboratory);

}  // namespace evictsim::scenarios
