#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "scenarios/human.hpp"
#include "scenarios/inspection.hpp"
#include "scenarios/studies/fit/counters.hpp"
#include "scenarios/studies/fit/dump_evidence.hpp"
#include "scenarios/studies/fit/fit.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::scenarios {
namespace {

using fitting::Explanation;
using fitting::limited_to;
using fitting::Trial;
using workloads::InputError;

constexpr std::string_view dump_would_narrow =
    "A dump saved under an LRU policy, given as --snapshot, would narrow the smaller sizes to one answer. Under "
    "another policy, a trace long enough to fill the node would.";

class ServerFitter {
 public:
  ServerFitter(Scenario server, const workloads::InfoHistory& info, const Progress& progress)
      : info_{info}, seen_{fitting::observe(info)}, config_{config_of(server)}, progress_{progress} {
    fit_.scenario = std::move(server);
    const bool is_full = seen_.used_memory > 0.85 * Quantity{config_.maxmemory}.value && config_.maxmemory > Bytes{};
    if (seen_.evicts() && (!is_full || config_.maxmemory_policy.keys == sim::KeySet::none))
      throw InputError{info.last().file,
                       "the server evicted keys, yet is not at a limit that evicts now, so its counters describe no "
                       "steady state; take two replies while it is full"};
    note_steadiness();
  }

  Fit fit(std::optional<FitDump> dump) && {
    if (!dump || !explain_idle_times(*dump)) explain_counters();
    try_sizes();
    write_scenario();
    return std::move(fit_);
  }

 private:
  [[nodiscard]] Scenario& server() { return fit_.scenario; }
  void caveat(std::string sentence) { server().evidence.notes.push_back(std::move(sentence)); }

  void note_steadiness() {
    if (info_.replies.size() == 1)
      caveat(
          "The rates are averages since the server started, as there is only one INFO reply; take two, some minutes "
          "apart.");
    else if (std::abs(seen_.growth) * seen_.seconds > 0.2 * seen_.keys)
      caveat(fmt::format(
          "The number of keys changed by {} between the INFO replies, so their rates are not those of a steady state.",
          human(share(seen_.growth * seen_.seconds / seen_.keys))));
  }

  [[nodiscard]] Trial trial_of(const Explanation& explanation) {
    const Scenario tried = seen_.evicts() ? server() : limited_to(server(), {}, config_.maxmemory_policy.name);
    return try_out(tried, explanation, seen_, settling_time(explanation, seen_, config_));
  }

  /// Moves the start-up memory so that the simulated server has `bytes` that are neither keys nor tables.
  void set_fixed_memory(double bytes, double simulated) {
    const Bytes startup = server().startup_memory.value_or(server().version->startup_memory);
    server().startup_memory = std::max(Bytes{}, startup + Bytes{std::llround(bytes - simulated)});
  }

  void check_same_server(const workloads::DumpStatistics& dump, const std::string& name) const {
    const Quantity keys = dump.memory.total.all.keys;
    if (std::abs(keys.value - seen_.keys) > 0.25 * seen_.keys)
      throw InputError{
          name, fmt::format(
                    "holds {} keys, and the last INFO reply shows {}; fit needs both from one node, at about one time",
                    human(keys), human({seen_.keys, Unit::count}))};
  }

  bool explain_idle_times(const FitDump& dump) {
    // The allocator is only known once the dump is read.
    const double largest_key = 100 * seen_.used_memory / seen_.keys;
    std::map<sim::Allocator, fitting::KeyGrouper> groupers;
    for (const sim::Allocator allocator : possible_allocators(dump.reader, server()))
      groupers.emplace(allocator, fitting::KeyGrouper{{*server().version, allocator, config_}, largest_key});
    const workloads::DumpStatistics statistics =
        inspect_dump(dump.reader, server(), [&](std::span<const sim::StoredKey> keys) {
          for (auto& [allocator, grouper] : groupers) grouper.add(keys);
          if (progress_) progress_(dump.reader.progress());
        });
    check_same_server(statistics, dump.reader.facts().origin);
    server().notes.append_range(statistics.notes);
    if (statistics.idle.count() == 0 || config_.maxmemory_policy.ranking != sim::Ranking::idle_time) {
      caveat("The dump was not saved under an LRU policy, so it does not show when its keys were last used.");
      return false;
    }

    const auto groups = groupers.at(server().allocator).groups(dump.keys.family_names());
    const sim::MemoryModel model{*server().version, server().allocator, config_};
    fitting::DumpEvidence evidence = fitting::weigh_dump({groups, statistics.metadata.saved_at}, info_, config_, model);
    fit_.idle_curve = std::move(evidence.curve);
    for (std::string& sentence : evidence.caveats) caveat(std::move(sentence));
    if (evidence.explanations.empty()) return false;

    explanations_ = std::move(evidence.explanations);
    account_for_memory(statistics);
    fit_.method = FitMethod::idle_times;
    fit_.next_measurement = std::move(evidence.next_measurement);
    if (fit_.next_measurement.empty() && seen_.evicts())
      fit_.next_measurement =
          "For a larger node, fit from the INFO replies alone, which gives a range, or from a trace that would fill "
          "it.";
    return true;
  }

  /// Whatever the dump's keys and their tables leave unexplained is taken to stay as it is at any size.
  void account_for_memory(const workloads::DumpStatistics& dump) {
    const double data = Quantity{dump.memory.total.all.bytes}.value;
    double used = dump.metadata.used_memory
                      ? Quantity{*dump.metadata.used_memory}.value - seen_.uncounted_memory
                      : seen_.used_memory * Quantity{dump.memory.total.all.keys}.value / seen_.keys;
    if (seen_.evicts()) used = std::min(used, Quantity{config_.maxmemory}.value);
    used -= Quantity{server().version->client_memory}.value;  // Whoever asked for the dump then left.
    Trial trial = trial_of(explanations_[0]);
    for (int round = 0; round < 2; ++round) {
      const double fixed = used - data - trial.table_bytes;
      if (std::abs(fixed - trial.overhead_bytes) < 0.001 * used) break;
      set_fixed_memory(fixed, trial.overhead_bytes);
      trial = trial_of(explanations_[0]);
    }
    if (const double unexplained = trial.overhead_bytes - seen_.fixed_memory; unexplained > 0.03 * used)
      caveat(
          fmt::format("{} of the memory is neither keys nor anything that INFO names. It is taken as fixed, which is "
                      "the cautious reading for a smaller node.",
                      human({unexplained, Unit::bytes})));
    fit_.workloads = {{explanations_[0].label, trial.figures}};
  }

  void explain_counters() {
    using fitting::Shape;
    std::vector<fitting::CounterFit> shapes;
    for (const Shape shape : {Shape::zipf, Shape::uniform, Shape::plateau}) shapes.emplace_back(shape, seen_, server());
    set_fixed_memory(seen_.fixed_memory, trial_of(shapes[0].explain()).overhead_bytes);
    tbb::parallel_for(0uz, shapes.size(), [&](std::size_t i) {
      shapes[i].refine([&](const Explanation& explanation) { return trial_of(explanation); });
    });
    // A real workload can be one of the two bounds, so each is taken at both ends of what the measurement leaves open.
    const double miss_rate = 1 - seen_.hit_rate();
    const double doubt = std::min({0.01, 0.1 * miss_rate, 0.5 * seen_.hit_rate()});
    explanations_ = {shapes[0].explain()};
    for (const std::size_t bound : {1, 2})
      for (const bool is_low : {true, false})
        explanations_.emplace_back(shapes[bound].explain(is_low ? -doubt : doubt)).label += is_low ? ", low" : ", high";
    fit_.method = FitMethod::counters;
    fit_.next_measurement = dump_would_narrow;
    caveat(
        "Many workloads give the same INFO, so answers are a range: from equally popular keys to a small hot set among "
        "keys that are read once.");
    caveat("INFO shows no families or sizes, so all keys are taken to have the mean size.");
  }

  void try_sizes() {
    const bool has_range = fit_.method == FitMethod::counters;
    fit_.present_size = seen_.evicts() ? config_.maxmemory : Bytes{std::llround(seen_.used_memory)};
    fit_.policy = fitting::evicting_policy(config_);
    for (const int quarters : {1, 2, 3, 4, 8}) {
      const Bytes size = fit_.present_size * quarters / 4;
      const bool holds_keys = Quantity{size}.value > seen_.fixed_memory;
      if (quarters == 4 || (quarters < 4 && holds_keys && (quarters < 3 || !has_range)) ||
          (quarters > 4 && has_range && seen_.evicts()))
        fit_.sizes.push_back(size);
    }
    const std::size_t tried_already = fit_.workloads.size();
    fit_.workloads.resize(explanations_.size());
    for (FittedWorkload& workload : fit_.workloads) workload.hit_rates.resize(fit_.sizes.size());
    tbb::parallel_for(0uz, explanations_.size() * fit_.sizes.size(), [&](std::size_t job) {
      const std::size_t which = job / fit_.sizes.size();
      const Bytes size = fit_.sizes[job % fit_.sizes.size()];
      FittedWorkload& workload = fit_.workloads[which];
      double& hit_rate = workload.hit_rates[job % fit_.sizes.size()];
      if (size == fit_.present_size) {
        if (which >= tried_already) workload.simulated = trial_of(explanations_[which]).figures;
        workload.label = explanations_[which].label;
        hit_rate = workload.simulated.hit_rate;
        return;
      }
      const double seconds = settling_time(explanations_[which], seen_, config_) * (size > fit_.present_size ? 2.5 : 1);
      hit_rate =
          try_out(limited_to(server(), size, fit_.policy), explanations_[which], seen_, seconds).figures.hit_rate;
    });
  }

  void write_scenario() {
    fit_.observed = {seen_.hit_rate(), seen_.evictions, seen_.expiries, seen_.keys, seen_.used_memory};
    fit_.reads = seen_.reads;
    fit_.agrees = agree(fit_.observed, fit_.workloads[0].simulated);
    if (!fit_.agrees)
      caveat("The fitted workload does not reproduce the server's own figures, so its answers are unsupported.");

    const bool has_range = fit_.method == FitMethod::counters;
    // The hit rate of a bounding workload settles long before its cache is full.
    double seconds = std::max(60.0, settling_time(explanations_[0], seen_, config_));
    if (has_range && seen_.evicts())
      seconds = std::max(seconds, std::min(affordable_seconds(seen_), 15 * explanations_[0].turnover));
    set_workloads(server(), explanations_, seconds);
    fitting::set_sample(server(), seen_.keys, has_range ? 25'000 : 60'000,
                        4e7 / static_cast<double>(explanations_.size()));
    // A server that evicts nothing has shown all that a larger one would keep.
    if (seen_.evicts()) server().evidence.largest_maxmemory = config_.maxmemory * (has_range ? 4 : 1);
  }

  const workloads::InfoHistory& info_;
  fitting::Observation seen_;
  sim::Config config_;
  const Progress& progress_;
  std::vector<Explanation> explanations_;
  Fit fit_;
};

}  // namespace

Fit fit_server(Scenario server, const workloads::InfoHistory& info, std::optional<FitDump> dump,
               const Progress& progress) {
  return ServerFitter{std::move(server), info, progress}.fit(dump);
}

}  // namespace evictsim::scenarios
