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
    constexpr std::size_t prefetch_distance = 16;
    order_by_tick(requests, start, end);
    sorted_.resize(std::max(sorted_.size(), requests.size()));
    for (std::size_t i = 0; i < requests.size(); ++i) {
      const sim::Request& coming = requests[order_[std::min(i + prefetch_distance, requests.size() - 1)].index];
      __builtin_prefetch(&coming.at);
      __builtin_prefetch(&coming.tag);
      sorted_[i] = requests[order_[i].index];
      for (std::size_t j = i; j > 0 && sorted_[j].at < sorted_[j - 1].at; --j) std::swap(sorted_[j], sorted_[j - 1]);
    }
    return std::span{sorted_}.first(requests.size());
  }

 private:
  static constexpr std::uint32_t digits = 1024;

  struct Place {
    std::uint32_t tick = 0;
    std::uint32_t index = 0;
  };

  void order_by_tick(std::span<const sim::Request> requests, Instant start, Instant end) {
    const double scale = (digits * digits - 1) / static_cast<double>((end - start).count());
    std::array<std::uint32_t, digits> low_places{};
    std::array<std::uint32_t, digits> high_places{};
    order_.resize(requests.size());
    by_low_digit_.resize(requests.size());
    for (std::uint32_t i = 0; i < requests.size(); ++i) {
      const auto tick = static_cast<std::uint32_t>(static_cast<double>((requests[i].at - start).count()) * scale);
      order_[i] = {tick, i};
      ++low_places[tick % digits];
      ++high_places[tick / digits];
    }
    std::exclusive_scan(low_places.begin(), low_places.end(), low_places.begin(), 0U);
    std::exclusive_scan(high_places.begin(), high_places.end(), high_places.begin(), 0U);
    for (const Place place : order_) by_low_digit_[low_places[place.tick % digits]++] = place;
    for (const Place place : by_low_digit_) order_[high_places[place.tick / digits]++] = place;
  }

  std::vector<Place> order_;
  std::vector<Place> by_low_digit_;
  std::vector<sim::Request> sorted_;
};

}  // namespace evictsim::workloads
