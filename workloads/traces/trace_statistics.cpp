#include "workloads/traces/trace_statistics.hpp"

#include <algorithm>
#include <bit>
#include <boost/unordered/unordered_flat_map.hpp>
#include <utility>

#include "workloads/traces/keys.hpp"
#include "workloads/traces/traffic_counter.hpp"

namespace evictsim::workloads {
namespace {

constexpr std::size_t max_sampled_keys = 200'000;
constexpr std::size_t hot_key_slots = 1 << 16;
constexpr std::size_t live_set_moments = 256;
constexpr std::size_t max_pending_flushes = 1024;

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
  std::uint16_t flushes_seen = 0;  ///< Of its database's pending ones.
  std::uint8_t database = 0;
};

/// The sample misses most hot keys, so each slot here keeps the key that outvotes the others that hash to it.
struct alignas(32) HotKey {
  /// Without a branch, as none could be predicted.
  void vote(std::uint64_t voter, std::uint16_t voter_family) {
    const std::int64_t is_same = voter == id;
    const std::int64_t stays = is_same | std::int64_t{votes > 0};
    requests = requests * stays + (is_same | (1 - stays));
    votes += 2 * (is_same | (1 - stays)) - 1;
    id ^= (id ^ voter) & (stays - 1);
    family ^= static_cast<std::uint16_t>((family ^ voter_family) & (stays - 1));
  }

  std::uint64_t id = 0;
  std::int64_t requests = 0;
  std::int64_t votes = 0;
  std::uint16_t family = 0;
};

/// Counts every request, and follows a sample of the keys. Whenever the sample is full, the family with the most keys
/// in it gives up half of them, so small families stay exact.
class TraceMeter {
 public:
  void add(std::span<const sim::Request> requests) {
    constexpr std::size_t group = 64;
    for (std::size_t first = 0; first < requests.size(); first += group) {
      const auto some = requests.subspan(first, std::min(group, requests.size() - first));
      prefetch(some);
      for (const sim::Request& request : some) add(request);
    }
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
  /// Lookups with nothing between them overlap their waits for memory.
  void prefetch(std::span<const sim::Request> requests) {
    sampled_ids_.resize(requests.size());
    std::size_t count = 0;
    for (const sim::Request& request : requests) {
      const std::uint64_t id = sampled_ids_[count] = hash_in_database(request);
      __builtin_prefetch(&hot_keys_[id % hot_key_slots]);
      count += request.family < families_.size() && std::countl_zero(id) >= families_[request.family].halvings ? 1 : 0;
    }
    for (const std::uint64_t id : std::span{sampled_ids_}.first(count))
      if (const auto found = sample_.find(id); found != sample_.end()) __builtin_prefetch(&found->second.database);
  }

  void add(const sim::Request& request) {
    if (request.family >= families_.size()) families_.resize(request.family + 1);
    TrafficCounter& family = families_[request.family];
    total_.count(request);
    family.count(request);
    count_ttl(request, family);
    while (request.at - time_zero >= moment_step_ * static_cast<std::int64_t>(live_set_moments - 1)) halve_moments();
    if (sim::is_flush(request.command)) return note_flush(request);

    const std::uint64_t id = hash_in_database(request);
    hot_keys_[id % hot_key_slots].vote(id, request.family);

    if (std::countl_zero(id) < family.halvings) return;
    const auto [entry, is_new] = sample_.try_emplace(id);
    if (is_new) {
      entry->second.family = request.family % sim::max_families;
      entry->second.key_bytes = request.key_bytes;
      entry->second.database = request.database;
      ++family.sampled_keys;
    }
    follow(request, entry->second);
    while (sample_.size() >= max_sampled_keys) thin_sample();
  }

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
    apply_flushes(key);
    const bool is_live = request.at <= key.until;
    if (request.command == peek || (request.command == get && (is_live || !request.fill))) return;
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

  /// A key learns of a flush when it next comes up, so that a flush costs no pass over the sample.
  void note_flush(const sim::Request& flush) {
    for (std::size_t database = 0; database < flushes_.size(); ++database)
      if (flush.command == sim::Command::flush_all || database == flush.database)
        flushes_[database].push_back(flush.at);
    if (++pending_flushes_ < max_pending_flushes) return;
    for (auto& [id, key] : sample_) apply_flushes(key), key.flushes_seen = 0;
    flushes_.fill({});
    pending_flushes_ = 0;
  }

  void apply_flushes(SampledKey& key) {
    const std::vector<Instant>& times = flushes_[key.database];
    if (key.flushes_seen == times.size()) return;
    close_life(key, times[key.flushes_seen]);
    key.until = Instant::min();
    key.flushes_seen = static_cast<std::uint16_t>(times.size());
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
    apply_flushes(key);
    close_life(key, end);
    if (family.halvings == 0 || key.requests < hot_from)
      family.frequencies.add(static_cast<double>(key.requests), weight);
    family.key_sizes.add(key.key_bytes, weight);
    if (!key.has_size) return;
    family.value_sizes.add(key.value.value_bytes, weight);
    if (sim::is_collection(key.value.type)) family.elements.add(key.value.elements, weight);
    if (key.value.type == sim::ValueType::hash) family.field_sizes.add(key.value.field_bytes, weight);
    family.types[std::to_underlying(key.value.type)] += weight;
    family.working_set.add(key.size(), weight);
    if (end <= key.until) family.live_at_end.add(key.size(), weight);
  }

  void add_to_total(const TrafficCounter& family) {
    for (const auto spread : {&TrafficCounter::ttls, &TrafficCounter::key_sizes, &TrafficCounter::value_sizes,
                              &TrafficCounter::elements, &TrafficCounter::field_sizes, &TrafficCounter::frequencies})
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
  std::array<std::vector<Instant>, sim::max_databases> flushes_;
  std::size_t pending_flushes_ = 0;
  std::vector<std::uint64_t> sampled_ids_;
  Duration moment_step_ = Duration{1s} / 512;  // Doubles to whole seconds.
};

}  // namespace

TraceStatistics measure_trace(RequestSource& source) {
  TraceMeter meter;
  for (auto batch = source.next_batch(); !batch.empty(); batch = source.next_batch()) meter.add(batch);
  return meter.finish(source);
}

}  // namespace evictsim::workloads
