#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/request.hpp"
#include "workloads/generators/alias_table.hpp"
#include "workloads/generators/distribution.hpp"
#include "workloads/generators/random_stream.hpp"

namespace evictsim::workloads {

/// A size or a TTL that differs between keys, yet is the same whenever one key comes up, with nothing stored for it.
class KeyTrait {
 public:
  KeyTrait(Distribution distribution, std::uint64_t salt);

  /// Calls `assign(request, value)` for each request.
  void apply(std::span<sim::Request> requests, auto assign) const {
    const auto for_each = [&](auto value_for) {
      for (sim::Request& request : requests)
        assign(request, value_for(sim::scramble(static_cast<std::uint64_t>(request.key) ^ salt_)));
    };
    if (const auto* fixed = std::get_if<double>(&distribution_))
      for_each([value = *fixed](std::uint64_t /*bits*/) { return value; });
    else if (const auto* range = std::get_if<Between>(&distribution_))
      for_each([min = range->min, width = range->max - range->min](auto bits) { return min + width * to_share(bits); });
    else if (const auto* choices = std::get_if<std::vector<Choice>>(&distribution_))
      for_each([&](std::uint64_t bits) { return (*choices)[choice_table_.pick(bits)].value; });
    else
      for_each([&](std::uint64_t bits) { return interpolated(bits); });
  }

  [[nodiscard]] bool varies() const { return !std::holds_alternative<double>(distribution_); }

 private:
  static constexpr int bin_bits = 7;
  static constexpr std::uint64_t bins = 1 << bin_bits;
  static constexpr std::uint64_t tail_bins = 2;  ///< At each end, where a straight line fits the quantiles badly.

  [[nodiscard]] double interpolated(std::uint64_t bits) const {
    const std::uint64_t bin = (bits >> (64 - bin_bits)) - tail_bins;
    if (bin >= bins - 2 * tail_bins) [[unlikely]]
      return quantile_of(distribution_, to_share(bits));
    return quantiles_[bin] + (quantiles_[bin + 1] - quantiles_[bin]) * to_share(bits << bin_bits);
  }

  Distribution distribution_;
  std::uint64_t salt_;
  AliasTable choice_table_;
  std::vector<float> quantiles_;
};

}  // namespace evictsim::workloads
