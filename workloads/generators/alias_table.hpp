#pragma once

#include <cstdint>
#include <vector>

#include "sim/random.hpp"
#include "workloads/generators/prefetch.hpp"

namespace evictsim::workloads {

/// Walker's alias method. Unlike Boost's discrete_distribution it needs one random word, no division and no branch,
/// and so can also turn a key's hash into that key's choice.
class AliasTable {
 public:
  AliasTable() = default;
  explicit AliasTable(const std::vector<double>& weights);

  /// An index, in proportion to its weight.
  [[nodiscard]] std::uint32_t pick(std::uint64_t bits) const {
    const auto index = static_cast<std::uint32_t>(sim::scale_to(bits, columns_.size()));
    const Column column = columns_[index];
    const std::uint32_t keep = -static_cast<std::uint32_t>(static_cast<std::uint32_t>(bits) < column.own_share);
    return (index & keep) | (column.alias & ~keep);
  }

  [[gnu::always_inline]] void prefetch() const { prefetch_whole(columns_); }

 private:
  struct Column {
    std::uint32_t own_share = 0;  ///< Out of 2^32.
    std::uint32_t alias = 0;
  };
  std::vector<Column> columns_;
};

}  // namespace evictsim::workloads
