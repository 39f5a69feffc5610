#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "sim/units.hpp"

namespace evictsim::sim {

/// Durations in bins at most 1/16 of their size wide. Every request adds one, so a bin is found without a logarithm.
class Histogram {
 public:
  void add(Duration value, std::int64_t times = 1) {
    const std::size_t bin = bin_of(value);
    if (value > max_) [[unlikely]]
      raise_max(value);
    counts_[bin] += times;
  }

  /// Adds every value of `other`, `times` over.
  void merge(const Histogram& other, std::int64_t times = 1);

  [[nodiscard]] std::int64_t count() const;
  [[nodiscard]] Duration max() const { return std::max(max_, Duration::zero()); }
  /// The value below which `share` of the values lie; zero if there are none.
  [[nodiscard]] Duration quantile(double share) const;
  /// How many values lie below `limit`, interpolated within its bin.
  [[nodiscard]] double count_below(Duration limit) const;

 private:
  friend class SecondsHistogram;
  static constexpr int precision_bits = 4;

  static std::size_t bin_of(Duration value) {
    const auto ticks = static_cast<std::uint64_t>(value.count());
    const int dropped = 63 - std::countl_zero(ticks | (1U << precision_bits)) - precision_bits;
    return (static_cast<std::size_t>(dropped) << precision_bits) + (ticks >> dropped);
  }
  [[gnu::noinline]] void raise_max(Duration value);
  static double start_of(std::size_t bin);

  std::vector<std::int64_t> counts_;
  Duration max_{-1};  // counts_ reaches to its bin.
};

/// Has no bins below a second, so that those of a thousand families fit the processor's cache together.
class SecondsHistogram {
 public:
  void add(std::chrono::seconds value) { ticks_.add(Duration{value.count()}); }
  [[nodiscard]] Histogram widened() const;

 private:
  Histogram ticks_;  // One for each second.
};

}  // namespace evictsim::sim
