#include "scenarios/studies/fit/dump_evidence.hpp"

#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "scenarios/human.hpp"

namespace evictsim::scenarios::fitting {
namespace {

/// Loads are tried in steps of this ratio, up to four times INFO's and down to a quarter.
constexpr double load_step = 1.05;
constexpr int most_load_steps = 28;

/// Three standard deviations, in squared errors.
constexpr double telling_score = 9;

/// A fit for each of Observation::splits.
using SplitFits = std::vector<IdleFit>;

double score_of(const SplitFits& fits) { return std::ranges::min_element(fits, {}, &IdleFit::score)->score; }

/// A smaller node's hit rate is the dump's misses over the reads at the time of the dump. INFO gives the reads at the
/// time of its replies, so any change of load in between would go straight into the answer.
class DumpWeigher {
 public:
  DumpWeigher(const GroupedDump& dump, const workloads::InfoHistory& info, const sim::Config& config,
              const sim::MemoryModel& model)
      : dump_{dump}, info_{info}, seen_{observe(info)}, config_{config}, model_{model} {}

  DumpEvidence weigh() && {
    const int likeliest = likeliest_load();
    const bool has_changed = score_of(at(0)) > score_of(at(likeliest)) + telling_score;
    // The formulas are not exact, so another load takes the place of INFO's only if it also halves the errors.
    const int chosen = score_of(at(0)) > 2 * score_of(at(likeliest)) + telling_score ? likeliest : 0;
    if (!explain_splits(at(chosen))) return std::move(evidence_);

    if (has_changed || !is_load_known()) {
      const int low = furthest_load(likeliest, -1);
      const int high = furthest_load(likeliest, 1);
      add_load(low, chosen);
      add_load(high, chosen);
      evidence_.caveats.push_back(
          fmt::format("{}. Its idle times allow a load of {} to {} against theirs, and answers range over those.",
                      has_changed ? "The dump does not show the load of the INFO replies"
                                  : "The INFO replies do not give the load at the time of the dump",
                      load_text(low), load_text(high)));
      evidence_.next_measurement =
          "Two INFO replies some minutes apart under steady load, and a dump right after them, would narrow this.";
    } else if (const int latest = load_at_last_reply().value_or(0); latest != 0) {
      add_load(latest, chosen);
      evidence_.caveats.push_back(
          fmt::format("At the last INFO reply the load differed from its mean by {}, so answers range over both.",
                      load_text(latest)));
    }
    evidence_.caveats.push_back(
        fmt::format("The fit describes the {} or so before the dump, and takes that traffic as steady.",
                    human({evidence_.explanations[0].turnover * std::pow(load_step, -chosen), Unit::seconds})));
    return std::move(evidence_);
  }

 private:
  static std::string load_text(int steps) { return fmt::format("{:+.0f}%", 100 * (std::pow(load_step, steps) - 1)); }

  /// The fits if the load before the dump was this many steps above INFO's. Their workloads are at INFO's load.
  const SplitFits& at(int steps) {
    fit_loads({steps});
    return by_load_[steps];
  }

  void fit_loads(std::vector<int> loads) {
    std::erase_if(loads, [&](int steps) { return !by_load_.try_emplace(steps, seen_.splits.size()).second; });
    tbb::parallel_for(0uz, loads.size() * seen_.splits.size(), [&](std::size_t job) {
      const int steps = loads[job % loads.size()];
      const std::size_t split = job / loads.size();
      const double pace = std::pow(load_step, steps);
      const Observation paced = seen_.at_pace(pace);
      IdleFit& fit = by_load_.at(steps)[split] =
          fit_idle_times(dump_.groups, paced, paced.splits[split], config_, model_);
      fit.explanation.quicken(1 / pace);
      for (Explanation& extreme : fit.extremes) extreme.quicken(1 / pace);
    });
  }

  /// Walks downhill from INFO's own load.
  int likeliest_load() {
    constexpr int stride = 2;
    fit_loads({0, -stride, stride});
    const int step = score_of(at(-stride)) < score_of(at(stride)) ? -stride : stride;
    int steps = 0;
    while (std::abs(steps) < most_load_steps && score_of(at(steps + step)) < score_of(at(steps))) steps += step;
    return steps;
  }

  /// The first load in one direction that the idle times tell against.
  int furthest_load(int likeliest, int direction) {
    const double limit = score_of(at(likeliest)) + telling_score;
    int steps = likeliest + direction;
    while (std::abs(steps) < most_load_steps && score_of(at(steps)) < limit) steps += direction;
    return steps;
  }

  /// Whether INFO speaks of the time that the dump does. Load moves little in five minutes.
  [[nodiscard]] bool is_load_known() const {
    const Duration reach = std::max<Duration>(5min, from_seconds(evidence_.explanations[0].turnover / 2));
    const std::optional<Duration> last = info_.last().unix_time();
    const Duration after_last = dump_.saved_at && last ? *dump_.saved_at - *last : 0s;
    return std::chrono::abs(after_last) <= reach && (info_.span() <= 2 * reach || load_at_last_reply());
  }

  /// From its rate of the moment: zero if that is off the mean only by chance, and nothing for a pause or a spike.
  [[nodiscard]] std::optional<int> load_at_last_reply() const {
    constexpr double seconds_sampled = 1.6;
    const double mean = info_.rise("total_commands_processed") / seen_.seconds;
    const double pace = info_.last().number("instantaneous_ops_per_sec").value_or(0) / mean;
    if (pace < 0.5 || pace > 2) return std::nullopt;
    const bool differs = std::abs(pace - 1) > 0.05 + 3 / std::sqrt(mean * seconds_sampled);
    return differs ? static_cast<int>(std::lround(std::log(pace) / std::log(load_step))) : 0;
  }

  /// Steady traffic is fitted to well within this share of the keys. Few keys scatter by chance alone.
  [[nodiscard]] double tolerated_gap() const { return 0.04 + 1 / std::sqrt(seen_.keys); }

  void add_load(int steps, int chosen) {
    const IdleFit& fit = *std::ranges::min_element(at(steps), {}, &IdleFit::score);
    if (steps != chosen && fit.worst_gap <= tolerated_gap())
      evidence_.explanations.emplace_back(fit.explanation).label = "load " + load_text(steps);
  }

  /// Keeps the splits that fit about as well as the best. False if none fits.
  bool explain_splits(const SplitFits& fits) {
    std::vector<Explanation>& explanations = evidence_.explanations;
    const double least_gap = std::ranges::min_element(fits, {}, &IdleFit::worst_gap)->worst_gap;
    const IdleFit* first = nullptr;
    for (std::size_t i = 0; i < fits.size(); ++i) {
      if (fits[i].worst_gap > std::min(tolerated_gap(), least_gap + 0.01)) continue;
      if (first == nullptr) first = &fits[i];
      const TrafficSplit& split = seen_.splits[i];
      explanations.push_back(fits[i].explanation);
      if (fits.size() > 1)
        explanations.back().label = fmt::format("{:.0f}% overwrites", 100 * split.overwrites / split.keyed_requests());
    }
    evidence_.curve = (first != nullptr ? *first : fits[0]).curve;
    if (first == nullptr) {
      evidence_.caveats.push_back(fmt::format(
          "No steady traffic with the hit rate of INFO gives the dump's idle times (the best is off by {} of the "
          "keys), so they are not used. {}",
          human(share(least_gap)),
          seen_.keys < 3 * seen_.created() ? "The cache turns over too fast for a clock of whole seconds."
                                           : "The dump is a replica's, or the traffic was bursty or ran in a loop, "
                                             "which can fall below the range."));
      return false;
    }
    if (explanations.size() > 1)
      evidence_.next_measurement =
          "INFO cannot show whether the extra writes go to the keys that are read; a trace would, and `INFO all` at "
          "least counts them.";
    explanations.append_range(first->extremes);
    if (!first->extremes.empty())
      evidence_.caveats.emplace_back(
          "The most recently used keys are too few, or too young for a clock of whole seconds, to give one answer, so "
          "small sizes come as a range. A trace would give one.");
    return true;
  }

  const GroupedDump& dump_;
  const workloads::InfoHistory& info_;
  Observation seen_;
  const sim::Config& config_;
  const sim::MemoryModel& model_;
  std::map<int, SplitFits> by_load_;
  DumpEvidence evidence_;
};

}  // namespace

DumpEvidence weigh_dump(const GroupedDump& dump, const workloads::InfoHistory& info, const sim::Config& config,
                        const sim::MemoryModel& model) {
  return DumpWeigher{dump, info, config, model}.weigh();
}

}  // namespace evictsim::scenarios::fitting
