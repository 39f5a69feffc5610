#include "workloads/generators/alias_table.hpp"

#include <algorithm>

namespace evictsim::workloads {

AliasTable::AliasTable(const std::vector<double>& weights) : columns_(weights.size()) {
  const double mean = std::ranges::fold_left(weights, 0.0, std::plus{}) / static_cast<double>(weights.size());
  std::vector<double> heights;
  std::vector<std::uint32_t> low;
  std::vector<std::uint32_t> high;
  for (std::uint32_t index = 0; index < weights.size(); ++index) {
    columns_[index].alias = index;
    heights.push_back(weights[index] / mean);
    (heights.back() < 1 ? low : high).push_back(index);
  }
  while (!low.empty() && !high.empty()) {
    const std::uint32_t taker = low.back();
    const std::uint32_t giver = high.back();
    low.pop_back();
    columns_[taker] = {.own_share = static_cast<std::uint32_t>(std::max(heights[taker], 0.0) * 0x1p32), .alias = giver};
    heights[giver] -= 1 - heights[taker];
    if (heights[giver] < 1) {
      high.pop_back();
      low.push_back(giver);
    }
  }
}

}  // namespace evictsim::workloads
