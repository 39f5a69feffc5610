#include "workloads/traces/trace_statistics.hpp"

#include <algorithm>
#include <bit>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <limits>
#include <utility>

#include "workloads/traces/dump_sizes.hpp"

namespace evictsim::workloads {
namespace {

constexpr std::size_t max_sampled_keys = 200'000;
constexpr std::size_t hot_key_slots = 1 << 16;
constexpr std::size_t live_set_moments = 256;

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

/// A key as a cache without a limit would hold it.
struct SampledKey {
  [[nodiscard]] LiveSet size() const {
    const double elements = sim::is_collection(value.type) ? value.elements : 1;
    return {1, key_bytes + elements * (value.value_bytes + value.field_bytes)};
  }

  std::int64_t requests = 0;
  Instant since;
  Instant until = Instant::min();
  sim::ValueShape value;
  std::uint16_t key_bytes = 0;
  std::uint16_t family : 15 = 0;
  bool has_size : 1 = false;
};

/// The sample misses most hot keys, so each slot here keeps the key that outvotes the others that hash to it.
struct HotKey {
  std::uint64_t id = 0;
  std::int64_t requests = 0;
  std::int64_t votes = 0;
  std::uint16_t family = 0;
};

struct TrafficCounter {
  void count(const sim::Request& request) {
    if (figures.requests++ == 0) figures.first = request.at;
    figures.last = request.at;
    ++figures.commands[static_cast<std::size_t>(request.command)];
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
  SpreadCounter ttls, key_sizes, value_sizes, elements, frequencies;
  std::array<double, 8> types{};
  LiveSet working_set;
  std::vector<LiveSet> live_changes;  ///< From one moment to the next.
  LiveSet live_at_end;
};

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

/// Counts every request, and follows a sample of the keys. Whenever the sample is full, the family with the most keys
/// in it gives up half of them, so small families stay exact.
class TraceMeter {
 public:
  void add(const sim::Request& request) {
    if (request.family >= families_.size()) families_.resize(request.family + 1);
    TrafficCounter& family = families_[request.family];
    total_.count(request);
    family.count(request);
    count_ttl(request, family);
    while (request.at - time_zero >= moment_step_ * static_cast<std::int64_t>(live_set_moments - 1)) halve_moments();

    const auto id = static_cast<std::uint64_t>(key_in_database(request.key, request.database));
    HotKey& hot = hot_keys_[id % hot_key_slots];
    if (hot.id != id && --hot.votes < 0) hot = {.id = id, .family = request.family};
    if (hot.id == id) ++hot.requests, ++hot.votes;

    if (std::countl_zero(id) < family.halvings) return;
    const auto [entry, is_new] = sample_.try_emplace(id);
    if (is_new) {
      entry->second.family = request.family % sim::max_families;
      entry->second.key_bytes = request.key_bytes;
      ++family.sampled_keys;
    }
    follow(request, entry->second);
    while (sample_.size() >= max_sampled_keys) thin_sample();
  }

  TraceStatistics finish(const RequestSource& source) {
    const Instant end = total_.figures.last;
    // From here up, a key cannot have been outvoted for long.
    const std::int64_t hot_from = 8 + 4 * total_.figures.requests / static_cast<std::int64_t>(hot_key_slots);
    for (auto& [id, key] : sample_) count_key(key, end, hot_from);
    for (const HotKey& hot : hot_keys_)
      if (hot.requests >= hot_from && families_[hot.family].halvings > 0)
        families_[hot.family].frequencies.add(static_cast<double>(hot.requests));

    TraceStatistics statistics{
        .span = end - total_.figures.first, .unix_time_at_zero = source.unix_time_at_zero(), .notes = source.notes()};
    const std::vector<std::string> names = source.family_names();
    for (std::size_t number = 0; number < families_.size(); ++number) {
      TrafficCounter& family = families_[number];
      if (family.figures.requests == 0) continue;
      family.figures.name = names.at(number);
      statistics.families.push_back(summarise_traffic(family, statistics.span));
      statistics.sampled_share = std::min(statistics.sampled_share, 1 / weight_of(family));
      add_to_total(family);
    }
    statistics.total = summarise_traffic(total_, statistics.span);
    return statistics;
  }

 private:
  static double weight_of(const TrafficCounter& family) {
    return static_cast<double>(std::uint64_t{1} << family.halvings);
  }

  /// An EXPIRE is taken to give its TTL to a write that had none.
  static void count_ttl(const sim::Request& request, TrafficCounter& family) {
    const bool writes = request.fill || (request.command == sim::Command::set && !request.keep_ttl);
    const bool expires = request.command == sim::Command::expire && request.ttl > 0s;
    if (!writes && !expires) return;
    if (request.ttl > 0s) family.ttls.add(to_seconds(request.ttl));
    if (expires && family.writes_without_ttl > 0) {
      --family.writes_without_ttl;
    } else {
      ++family.writes;
      family.writes_without_ttl += request.ttl > 0s ? 0 : 1;
    }
  }

  void follow(const sim::Request& request, SampledKey& key) {
    using enum sim::Command;
    ++key.requests;
    const bool is_live = request.at <= key.until;
    if (request.command == peek || sim::is_flush(request.command) ||
        (request.command == get && (is_live || !request.fill)))
      return;
    if (request.condition == (is_live ? sim::Condition::if_absent : sim::Condition::if_present)) return;
    const Instant deadline = request.ttl > 0s ? request.at + request.ttl : never;
    if (request.command <= append && (!is_live || request.command == set)) {
      close_life(key, request.at);
      key.value = request.value;
      key.has_size = true;
      if (!is_live || !request.keep_ttl) key.until = deadline;
      return;
    }
    if (!is_live) return;
    close_life(key, request.at);
    std::uint32_t& length = sim::is_collection(key.value.type) ? key.value.elements : key.value.value_bytes;
    const std::uint32_t change =
        sim::is_collection(key.value.type) ? request.value.elements : request.value.value_bytes;
    if (request.command == append)
      length += std::min(change, sim::max_value_bytes - std::min(length, sim::max_value_bytes));
    const std::uint32_t kept = request.command == trim ? std::min(length, change) : length - std::min(length, change);
    const bool shrinks = request.command == pop || request.command == trim;
    if (shrinks && kept > 0) length = kept;
    if (request.command == expire || request.command == persist) key.until = deadline;
    if (request.command == del || request.command == unlink || (shrinks && kept == 0) ||
        (request.command == expire && request.ttl <= 0s))
      key.until = Instant::min();
  }

  /// Counts the key at each moment that it has lived through with its present size.
  void close_life(SampledKey& key, Instant now) {
    const Instant since = std::exchange(key.since, now);
    if (key.until <= since) return;
    const auto moment_from = [this](Instant time) {
      return static_cast<std::size_t>((time - time_zero + moment_step_ - 1ns) / moment_step_);
    };
    const std::size_t first = moment_from(since);
    const std::size_t end = moment_from(std::min(key.until, now));
    if (first == end) return;
    TrafficCounter& family = families_[key.family];
    family.live_changes.resize(live_set_moments);
    family.live_changes[first].add(key.size(), weight_of(family));
    family.live_changes[end].add(key.size(), -weight_of(family));
  }

  void halve_moments() {
    moment_step_ *= 2;
    for (TrafficCounter& family : families_)
      for (std::size_t moment = 1; moment < family.live_changes.size(); ++moment)
        family.live_changes[(moment + 1) / 2].add(std::exchange(family.live_changes[moment], {}), 1);
  }

  void thin_sample() {
    // Several at once, or many families of a size would each cost a pass over the sample.
    const std::size_t most = std::ranges::max_element(families_, {}, &TrafficCounter::sampled_keys)->sampled_keys;
    for (TrafficCounter& family : families_)
      family.halvings += family.sampled_keys * 2 > most && family.halvings < 63 ? 1 : 0;
    boost::unordered::erase_if(sample_, [this](const auto& entry) {
      TrafficCounter& family = families_[entry.second.family];
      const bool leaves = std::countl_zero(entry.first) < family.halvings;
      family.sampled_keys -= leaves ? 1 : 0;
      return leaves;
    });
  }

  void count_key(SampledKey& key, Instant end, std::int64_t hot_from) {
    TrafficCounter& family = families_[key.family];
    const double weight = weight_of(family);
    close_life(key, end);
    if (family.halvings == 0 || key.requests < hot_from)
      family.frequencies.add(static_cast<double>(key.requests), weight);
    family.key_sizes.add(key.key_bytes, weight);
    if (!key.has_size) return;
    family.value_sizes.add(key.value.value_bytes, weight);
    if (sim::is_collection(key.value.type)) family.elements.add(key.value.elements, weight);
    family.types[static_cast<std::size_t>(key.value.type)] += weight;
    family.working_set.add(key.size(), weight);
    if (end <= key.until) family.live_at_end.add(key.size(), weight);
  }

  void add_to_total(const TrafficCounter& family) {
    for (const auto spread : {&TrafficCounter::ttls, &TrafficCounter::key_sizes, &TrafficCounter::value_sizes,
                              &TrafficCounter::elements, &TrafficCounter::frequencies})
      (total_.*spread).merge(family.*spread);
    total_.writes += family.writes;
    total_.writes_without_ttl += family.writes_without_ttl;
    total_.working_set.add(family.working_set, 1);
    total_.live_at_end.add(family.live_at_end, 1);
    for (std::size_t type = 0; type < family.types.size(); ++type) total_.types[type] += family.types[type];
    total_.live_changes.resize(live_set_moments);
    for (std::size_t moment = 0; moment < family.live_changes.size(); ++moment)
      total_.live_changes[moment].add(family.live_changes[moment], 1);
  }

  TrafficCounter total_;
  std::vector<TrafficCounter> families_;
  boost::unordered_flat_map<std::uint64_t, SampledKey> sample_;
  std::vector<HotKey> hot_keys_ = std::vector<HotKey>(hot_key_slots);
  Duration moment_step_ = Duration{1s} / 512;  // Doubles to whole seconds.
};

}  // namespace

double Spread::mean() const {
  double sum = 0;
  for (const Bin& bin : bins) sum += bin.mean * bin.share;
  return sum;
}

double Spread::quantile(double share) const {
  if (share <= 0) return min;
  for (const Bin& bin : bins) {
    if (share < bin.share) return bin.mean;
    share -= bin.share;
  }
  return max;
}

TraceStatistics measure_trace(RequestSource& source) {
  TraceMeter meter;
  for (auto batch = source.next_batch(); !batch.empty(); batch = source.next_batch())
    for (const sim::Request& request : batch) meter.add(request);
  return meter.finish(source);
}

}  // namespace evictsim::workloads
