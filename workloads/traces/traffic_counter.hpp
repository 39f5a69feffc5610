#pragma once

#include <algorithm>
#include <bit>
#include <boost/unordered/unordered_flat_map.hpp>
#include <limits>
#include <utility>

#include "workloads/traces/trace_statistics.hpp"

namespace evictsim::workloads {

/// Weighted numbers, in bins given by the top bits of their floating-point form.
class SpreadCounter {
 public:
  void add(double value, double weight = 1) {
    Sums& bin = bins_[std::bit_cast<std::uint64_t>(value) >> 48];
    bin.weight += weight;
    bin.sum += value * weight;
    min_ = std::min(min_, value);
    max_ = std::max(max_, value);
  }

  void merge(const SpreadCounter& other) {
    for (const auto& [place, bin] : other.bins_) bins_[place].weight += bin.weight, bins_[place].sum += bin.sum;
    min_ = std::min(min_, other.min_);
    max_ = std::max(max_, other.max_);
  }

  [[nodiscard]] double weight() const {
    double total = 0;
    for (const auto& [place, bin] : bins_) total += bin.weight;
    return total;
  }

  [[nodiscard]] Spread spread() const {
    if (bins_.empty()) return {};
    Spread spread{.min = min_, .max = max_};
    const double total = weight();
    for (const auto& [place, bin] : bins_)
      spread.bins.push_back({.mean = bin.sum / bin.weight, .share = bin.weight / total});
    std::ranges::sort(spread.bins, {}, &Spread::Bin::mean);
    return spread;
  }

 private:
  struct Sums {
    double weight = 0;
    double sum = 0;
  };
  boost::unordered_flat_map<std::uint64_t, Sums> bins_;
  double min_ = std::numeric_limits<double>::max();
  double max_ = 0;
};

struct LiveSet {
  void add(const LiveSet& other, double times) { keys += other.keys * times, bytes += other.bytes * times; }
  double keys = 0;
  double bytes = 0;
};

/// The running sums of one family, or of all.
struct TrafficCounter {
  void count(const sim::Request& request) {
    if (figures.requests++ == 0) figures.first = request.at;
    figures.last = request.at;
    ++figures.commands[std::to_underlying(request.command)];
    figures.filling_reads += request.fill ? 1 : 0;
    if (request.at >= second_end) {
      second_end = std::chrono::floor<std::chrono::seconds>(request.at) + 1s;
      in_second = 0;
    }
    busiest_second = std::max(busiest_second, ++in_second);
  }

  TrafficStatistics figures;
  Instant second_end;
  std::int64_t in_second = 0;
  std::int64_t busiest_second = 0;

  int halvings = 0;  ///< One key in 2^halvings is sampled.
  std::size_t sampled_keys = 0;
  std::int64_t writes = 0;
  std::int64_t writes_without_ttl = 0;
  SpreadCounter ttls, key_sizes, value_sizes, elements, field_sizes, frequencies;
  std::array<double, 8> types{};
  LiveSet working_set;
  std::vector<LiveSet> live_changes;  ///< From one moment to the next.
  LiveSet live_at_end;
};

[[nodiscard]] TrafficStatistics summarise_traffic(const TrafficCounter& counter, Duration span);

}  // namespace evictsim::workloads
