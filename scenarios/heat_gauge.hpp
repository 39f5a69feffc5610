#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sim/random.hpp"
#include "sim/request.hpp"

namespace evictsim::scenarios {

/// Rates each read of a sample by how many its key has had in the current stretch of reads. Only a few dozen keys get
/// as far as `hot`, and none has so many hot reads as to outweigh the others.
class HeatGauge {
 public:
  /// `hash` is well mixed.
  sim::SampleTag rate(std::uint64_t hash) {
    if (++reads_ % stretch == 0) std::ranges::fill(counts_, 0);
    const std::uint16_t count = ++counts_[sim::scale_to(hash, stretch)];
    return sim::SampleTag(int{count > hot_after} + int{count > hottest_after});
  }

 private:
  static constexpr std::size_t stretch = 1 << 15;
  static constexpr int hot_after = 48;
  static constexpr int hottest_after = 256;

  std::vector<std::uint16_t> counts_ = std::vector<std::uint16_t>(stretch);
  std::size_t reads_ = 0;
};

}  // namespace evictsim::scenarios
