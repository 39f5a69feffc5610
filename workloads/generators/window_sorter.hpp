#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "sim/request.hpp"

namespace evictsim::workloads {

/// Puts requests that are spread over a short window in time order, keeping the order of ties. Two counting passes over
/// the times' leading bits leave almost nothing for the closing insertion sort, and unlike a merge
/// they mispredict no branch.
class WindowSorter {
 public:
  std::span<const sim::Request> sorted(std::span<const sim::Request> requests, Instant start, Instant end) {
    const double scale = (digits * digits - 1) / static_cast<double>((end - start).count());
    std::array<std::uint32_t, digits> low_places{};
    std::array<std::uint32_t, digits> high_places{};
    ticks_.resize(requests.size());
    order_.resize(requests.size());
    sorted_.resize(std::max(sorted_.size(), requests.size()));
    for (std::size_t i = 0; i < requests.size(); ++i) {
      ticks_[i] = static_cast<std::uint16_t>(static_cast<double>((requests[i].at - start).count()) * scale);
      ++low_places[ticks_[i] % digits];
      ++high_places[ticks_[i] / digits];
    }
    std::exclusive_scan(low_places.begin(), low_places.end(), low_places.begin(), 0U);
    std::exclusive_scan(high_places.begin(), high_places.end(), high_places.begin(), 0U);
    for (std::uint32_t i = 0; i < requests.size(); ++i) order_[low_places[ticks_[i] % digits]++] = i;
    for (const std::uint32_t i : order_) sorted_[high_places[ticks_[i] / digits]++] = requests[i];
    for (std::size_t i = 1; i < requests.size(); ++i)
      for (std::size_t j = i; j > 0 && sorted_[j].at < sorted_[j - 1].at; --j) std::swap(sorted_[j], sorted_[j - 1]);
    return std::span{sorted_}.first(requests.size());
  }

 private:
  static constexpr int digits = 256;

  std::vector<std::uint16_t> ticks_;
  std::vector<std::uint32_t> order_;
  std::vector<sim::Request> sorted_;
};

}  // namespace evictsim::workloads
