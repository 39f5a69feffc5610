#include "workloads/traces/traffic_counter.hpp"

#include <cmath>

namespace evictsim::workloads {
namespace {

std::optional<double> zipf_slope(const std::vector<FrequencyBand>& bands) {
  constexpr double min_requests = 8;  // Below this, counts are mostly chance.
  constexpr double min_points = 10;
  double points = 0, sum_x = 0, sum_y = 0, sum_xx = 0, sum_xy = 0, ranks = 0, rank = 1;
  for (const FrequencyBand& band : bands) {
    if (band.requests < min_requests * band.keys) break;
    for (ranks += band.keys; rank <= ranks; rank = std::ceil(rank * 1.25)) {
      const double x = std::log(rank);
      const double y = std::log(band.requests / band.keys);
      ++points, sum_x += x, sum_y += y, sum_xx += x * x, sum_xy += x * y;
    }
  }
  if (points < min_points) return std::nullopt;
  return std::max(0.0, (sum_x * sum_y - points * sum_xy) / (points * sum_xx - sum_x * sum_x));
}

double top_percent_share(const TrafficStatistics& figures) {
  double keys_left = std::ceil(figures.distinct_keys / 100);
  double requests = 0;
  for (const FrequencyBand& band : figures.frequencies) {
    const double keys = std::min(keys_left, band.keys);
    requests += band.requests * keys / band.keys;
    keys_left -= keys;
  }
  return figures.requests == 0 ? 0 : std::min(1.0, requests / static_cast<double>(figures.requests));
}

}  // namespace

TrafficStatistics summarise_traffic(const TrafficCounter& counter, Duration span) {
  TrafficStatistics figures = counter.figures;
  figures.rate = static_cast<double>(figures.requests) / (span > 0s ? to_seconds(span) : 1);
  figures.peak_rate = std::max(static_cast<double>(counter.busiest_second), figures.rate);
  figures.distinct_keys = counter.frequencies.weight();
  for (const Spread::Bin& bin : counter.frequencies.spread().bins) {
    const double keys = bin.share * figures.distinct_keys;
    if (bin.mean == 1) figures.keys_requested_once = keys;
    figures.frequencies.insert(figures.frequencies.begin(), {.keys = keys, .requests = keys * bin.mean});
  }
  figures.zipf_exponent = zipf_slope(figures.frequencies);
  figures.top_percent_share = top_percent_share(figures);
  figures.type = static_cast<sim::ValueType>(std::ranges::max_element(counter.types) - counter.types.begin());
  figures.key_bytes = counter.key_sizes.spread();
  figures.value_bytes = counter.value_sizes.spread();
  figures.elements = counter.elements.spread();
  figures.field_bytes = counter.field_sizes.spread();
  figures.ttl_seconds = counter.ttls.spread();
  if (counter.writes > 0)
    figures.no_ttl_share =
        std::max(0.0, static_cast<double>(counter.writes_without_ttl) / static_cast<double>(counter.writes));
  figures.working_set = {std::llround(std::min(counter.working_set.bytes, 1e18))};
  figures.working_set_keys = counter.working_set.keys;
  LiveSet live;
  LiveSet peak = counter.live_at_end;
  for (const LiveSet& change : counter.live_changes) {
    live.add(change, 1);
    peak = {std::max(peak.keys, live.keys), std::max(peak.bytes, live.bytes)};
  }
  figures.peak_live_set = {std::llround(std::min(peak.bytes, 1e18))};
  figures.peak_live_keys = peak.keys;
  return figures;
}

}  // namespace evictsim::workloads
