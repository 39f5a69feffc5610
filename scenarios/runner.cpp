#include "scenarios/runner.hpp"

#include <fmt/format.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <iterator>

#include "scenarios/caveats.hpp"
#include "scenarios/correction.hpp"
#include "scenarios/feed.hpp"
#include "scenarios/human.hpp"
#include "scenarios/job_size.hpp"
#include "scenarios/next_uses.hpp"
#include "scenarios/sampling_error.hpp"
#include "scenarios/settling.hpp"
#include "sim/simulation.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::scenarios {
namespace {

/// A sample is split into this many parts, whose scatter tells its error.
constexpr std::int64_t error_parts = 8;

/// A cutoff is asked at fixed places in the requests, so that how they are batched changes nothing.
constexpr std::size_t requests_between_looks = 1 << 18;

/// One of the servers that a pass over the requests feeds.
struct Lane {
  sim::Setup setup;
  std::optional<KeySample> part;   ///< The keys that it sees, if not all.
  std::optional<Sampler> sampler;  ///< Takes that part where the keys are recorded, as the whole sample was taken.
  std::optional<sim::Simulation> simulation;
  std::vector<sim::Request> kept;
  sim::Outcome outcome;
  std::optional<Result> cut_short;  ///< Its simulation is then gone.
  bool looks_ahead = false;
  std::chrono::steady_clock::duration last_turn{};  ///< How long it took.

  template <class Item>
  std::span<const Item> share_of(std::span<const Item> items, std::vector<Item>& room) {
    if (sampler) return sampler->take(items);
    return part ? part->filter(items, room) : items;
  }
};

/// The settings at time zero, and after each change.
template <class Setup>
auto configs_in(Setup& setup) {
  std::vector configs{&setup.config};
  for (auto& event : setup.events)
    if (auto* change = std::get_if<sim::ChangeSettings>(&event.action)) configs.push_back(&change->config);
  return configs;
}

bool is_belady(const sim::Config* config) { return config->maxmemory_policy.ranking == sim::Ranking::belady; }

/// Reads a feed once and serves it to every lane.
class Pass {
 public:
  Pass(const Scenario& scenario, std::vector<Lane>& lanes, const Progress& progress, Cutoff cutoff = {})
      : feed_{open_feed(scenario)}, lanes_{lanes}, progress_{progress}, cutoff_{std::move(cutoff)} {
    for (Lane& lane : lanes) lane.looks_ahead = std::ranges::any_of(configs_in(lane.setup), is_belady);
    if (std::ranges::none_of(lanes, &Lane::looks_ahead)) return;
    const auto recording = record(std::move(feed_), scenario.sampling(), progress);
    next_uses_ = next_uses_in(*recording);
    feed_ = replay(recording);
  }

  void run(std::optional<Instant> end, Fetching fetching) {
    for (Lane& lane : lanes_) {
      lane.setup.unix_time_at_zero = source().unix_time_at_zero();
      lane.simulation.emplace(lane.setup);
    }
    for (auto keys = source().next_stored_keys(); !keys.empty(); keys = source().next_stored_keys()) {
      for_each_lane([&](Lane& lane) {
        std::vector<sim::StoredKey> kept;
        lane.simulation->load(lane.share_of(keys, kept));
      });
      if (progress_) progress_(std::nullopt);
    }
    const bool has_spare_core = tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism) > 1;
    if (lanes_.size() > 1 || cutoff_ || (fetching == Fetching::ahead && has_spare_core)) {
      serve_in_chunks();
    } else {
      for (auto batch = source().next_batch(); !batch.empty(); batch = source().next_batch()) {
        serve(batch);
        if (progress_) progress_(source().progress());
      }
    }
    end_ = end.value_or(end_);
    for_each_lane([&](Lane& lane) {
      lane.outcome = lane.simulation->finish(end_);
      lane.simulation.reset();
    });
  }

  /// Gives a lane's outcome every family, and corrects it for its sample.
  void complete(Lane& lane, const Scenario& scenario) const {
    Ledgers ledgers = feed_.ledgers;
    if (lane.sampler) ledgers.push_back(lane.sampler->ledger());
    lane.outcome.families.resize(source().family_names().size());
    correct(lane.outcome, ledgers, lane.setup, scenario.end().value_or(never));
  }

  [[nodiscard]] Result result_of(const Scenario& scenario, Lane& lane) const;

 private:
  [[nodiscard]] workloads::RequestSource& source() const { return *feed_.source; }

  void for_each_lane(const std::function<void(Lane&)>& work) {
    std::vector<Lane*> running;
    for (Lane& lane : lanes_)
      if (lane.simulation) running.push_back(&lane);
    if (running.size() == 1) return work(*running.front());
    // The slowest go first, so that the cores finish together.
    std::ranges::sort(running, std::greater{}, &Lane::last_turn);
    std::atomic<std::size_t> next = 0;
    const auto take_turn = [&](std::size_t /*number*/) {
      Lane& lane = *running[next++];
      const auto start = std::chrono::steady_clock::now();
      work(lane);
      lane.last_turn = std::chrono::steady_clock::now() - start;
    };
    tbb::parallel_for(std::size_t{0}, running.size(), take_turn, tbb::simple_partitioner{});
  }

  [[nodiscard]] bool is_running() const {
    return std::ranges::any_of(lanes_, [](const Lane& lane) { return lane.simulation.has_value(); });
  }

  void serve(std::span<const sim::Request> batch) {
    if (!cutoff_) return serve_lanes(batch);
    while (!batch.empty()) {
      const std::size_t count = std::min(batch.size(), requests_between_looks - requests_ % requests_between_looks);
      serve_lanes(batch.first(count));
      batch = batch.subspan(count);
      if (requests_ % requests_between_looks != 0) continue;
      for (Lane& lane : lanes_) ask_cutoff(lane);
    }
  }

  void ask_cutoff(Lane& lane) const {
    if (!lane.simulation) return;
    Result so_far{.setup = lane.setup,
                  .outcome = lane.simulation->so_far(),
                  .family_names = family_names_,
                  .duration = end_ - time_zero,
                  .is_cut_short = true};
    so_far.family_names.resize(so_far.outcome.families.size());
    if (!cutoff_(so_far)) return;
    lane.cut_short = std::move(so_far);
    lane.simulation.reset();
  }

  void serve_lanes(std::span<const sim::Request> batch) {
    using Uses = std::span<const std::uint32_t>;
    for_each_lane([&](Lane& lane) {
      lane.simulation->serve(lane.share_of(batch, lane.kept),
                             lane.looks_ahead ? Uses{next_uses_}.subspan(requests_, batch.size()) : Uses{});
    });
    requests_ += std::ssize(batch);
    end_ = batch.back().at;
  }

  /// Another core reads each chunk while the one before is served. Servers that take turns get long turns, as each
  /// starts with cold processor caches.
  void serve_in_chunks() {
    const std::size_t chunk_size = lanes_.size() == 1 ? 1 << 15 : 1 << 18;
    const auto read_into = [&](std::vector<sim::Request>& chunk) {
      chunk.clear();
      while (chunk.size() < chunk_size && !is_read_) {
        const auto batch = source().next_batch();
        chunk.insert(chunk.end(), batch.begin(), batch.end());
        is_read_ = batch.empty();
      }
    };
    std::vector<sim::Request> current;
    std::vector<sim::Request> coming;
    for (read_into(current); !current.empty() && is_running(); current.swap(coming)) {
      if (cutoff_ && (requests_ + current.size()) / requests_between_looks != requests_ / requests_between_looks)
        family_names_ = source().family_names();
      if (progress_) progress_(source().progress());
      tbb::task_group reader;
      reader.run([&] { read_into(coming); });
      reader.run_and_wait([&] { serve(current); });
    }
  }

  Feed feed_;
  std::vector<Lane>& lanes_;
  const Progress& progress_;
  Cutoff cutoff_;
  std::vector<std::string> family_names_;  // For the cutoff, which runs while the source is being read.
  std::vector<std::uint32_t> next_uses_;
  std::int64_t requests_ = 0;
  Instant end_;
  bool is_read_ = false;
};

HostSizing host_sizing(const Host& host, const sim::Outcome& outcome) {
  HostSizing sizing;
  if (outcome.nodes.empty()) sizing.peak_used_memory = outcome.totals.peaks.used_memory;
  for (const sim::Summary& node : outcome.nodes)
    sizing.peak_used_memory = std::max(sizing.peak_used_memory, node.peaks.used_memory);
  sizing.needed = host.ram_for(sizing.peak_used_memory);
  if (host.ram) sizing.fits = sizing.needed <= *host.ram;
  return sizing;
}

Result Pass::result_of(const Scenario& scenario, Lane& lane) const {
  if (lane.cut_short) return std::move(*lane.cut_short);
  complete(lane, scenario);
  Result result{.scenario = scenario,
                .setup = std::move(lane.setup),
                .outcome = std::move(lane.outcome),
                .family_names = source().family_names(),
                .duration = end_ - time_zero,
                .requests = requests_,
                .notes = source().notes()};
  if (result.setup.warmup > 0s && result.setup.warmup >= result.duration)
    throw workloads::InputError{"warmup", fmt::format("it leaves nothing of a trace of {}", human(result.duration))};
  const Settling settling = settling_of(result.outcome);
  result.settled_at = settling.at;
  result.settled_hit_rate = settling.hit_rate;
  result.host = host_sizing(scenario.host, result.outcome);
  for (const auto* sentences : {&scenario.notes, &scenario.evidence.notes})
    result.notes.insert(result.notes.end(), sentences->begin(), sentences->end());
  std::ranges::move(caveats_of(result), std::back_inserter(result.notes));
  return result;
}

}  // namespace

Result run_workload(const Scenario& scenario, RunOptions options, const Progress& progress) {
  std::vector<Lane> lanes(1);
  lanes.front().setup = make_setup(scenario);
  if (options.measures_sampling_error && scenario.sampling() > 1) {
    Lane lane{.setup = lanes.front().setup};
    lane.setup.sampling *= error_parts;
    // A part cannot look ahead, as positions count the whole sample's requests. Exact LRU scatters much the same.
    for (sim::Config* config : configs_in(lane.setup))
      if (is_belady(config)) sim::apply_setting(*config, *scenario.version, "maxmemory-policy", "exact-lru");
    for (std::int64_t number = 0; number < error_parts; ++number) {
      const KeySample part{sim::seed_for(scenario.seed, "parts"), error_parts, number};
      lanes.push_back({.setup = lane.setup, .part = part});
      if (scenario.is_recorded()) lanes.back().sampler = Sampler::for_part(scenario.sampling(), part);
    }
  }
  Pass pass{scenario, lanes, progress};
  // Trace readers fetch ahead by themselves.
  pass.run(scenario.end(), scenario.trace.empty() ? options.fetching : Fetching::in_turn);
  Result result = pass.result_of(scenario, lanes.front());
  std::vector<Result> parts;
  for (Lane& lane : std::span{lanes}.subspan(1)) {
    pass.complete(lane, scenario);
    parts.push_back({.setup = std::move(lane.setup), .outcome = std::move(lane.outcome), .duration = result.duration});
  }
  if (!parts.empty()) add_sampling_errors(result, parts);
  return result;
}

Result run(const Scenario& scenario, const Progress& progress) {
  refuse_unless_feasible(scenario);
  Result result;
  std::vector<Result> alternatives(scenario.alternatives.size());
  tbb::task_group runs;
  for (std::size_t index = 0; index < alternatives.size(); ++index)
    runs.run([&, index] { alternatives[index] = run_workload(scenario.with_alternative(index + 1), {}); });
  runs.run_and_wait([&] {
    result = run_workload(scenario, {.fetching = Fetching::ahead, .measures_sampling_error = true},
                          watching_memory(scenario, machine_memory(), progress));
  });
  if (const std::optional<std::string> reason = reason_to_run_whole(result)) {
    Scenario whole = scenario;
    whole.sample = 1;
    whole.notes.push_back(fmt::format("Every key was simulated: {}.", *reason));
    return run(whole, progress);
  }
  result.alternatives = std::move(alternatives);
  return result;
}

std::vector<Result> run_together(std::span<const Scenario> scenarios, const Progress& progress, const Cutoff& cutoff) {
  std::vector<Lane> lanes;
  lanes.reserve(scenarios.size());
  for (const Scenario& scenario : scenarios) lanes.push_back({.setup = make_setup(scenario)});
  Pass pass{scenarios.front(), lanes, progress, cutoff};
  pass.run(scenarios.front().end(), Fetching::in_turn);
  std::vector<Result> results;
  results.reserve(lanes.size());
  for (Lane& lane : lanes) results.push_back(pass.result_of(scenarios[results.size()], lane));
  return results;
}

}  // namespace evictsim::scenarios
