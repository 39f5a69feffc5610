#include "scenarios/studies/fit/idle_times.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "scenarios/studies/fit/rate_equations.hpp"
#include "scenarios/studies/fit/recovered_ttls.hpp"

namespace evictsim::scenarios::fitting {
namespace {

constexpr int longest_pause = 15;

/// The LRU clock is read once in each 100 ms, so each tick is late by up to that. This is the standard deviation of the
/// time between two ticks, in seconds.
constexpr double tick_error = 0.041;

/// The live keys that have been idle for between two numbers of ticks.
struct IdleSpan {
  double from = 0;
  double to = 0;
  double keys = 0;
  bool is_blurred = false;  ///< By eviction.
};

/// The equations over all groups, in the order of RateBlock::shared.
enum SharedTotal : std::uint8_t { keyed_total, fills_total, unread_total, pulled_total, shared_totals };

/// A group's part in the fit.
struct Part {
  const KeyGroup* group = nullptr;
  Population population;  ///< Without its classes.
  bool is_lasting = false;
  std::vector<double> rates;
  std::vector<RequestMix> streams;
  std::vector<IdleSpan> spans;
};

double longest_idle(const KeyGroup& group) { return std::max(1.0, group.idle.exceeded_by(0.002 * group.keys)); }

/// In close steps where idle times can tell rates apart.
std::vector<double> rates_to_try(const Part& part, double all_requests) {
  const double reach = longest_idle(*part.group);
  std::vector rates{0.01 / reach};
  for (double rate = rates[0]; rate < all_requests || rates.size() < 2; rates.push_back(rate))
    rate *= rate * reach < 0.1 ? 2 : rate * reach < 30 ? 1.25 : rate < 10 ? 1.6 : 3;
  return rates;
}

class IdleFitter {
 public:
  IdleFitter(std::span<const KeyGroup> groups, const Observation& seen, const TrafficSplit& split,
             const sim::Config& config, const sim::MemoryModel& model)
      : seen_{seen}, split_{split}, samples_{static_cast<double>(config.maxmemory_samples)} {
    for (const KeyGroup& group : groups) {
      Part& part = parts_.emplace_back(&group, Population{.family = group.family(model)});
      set_mix(part.population, std::max(split.reads, 1e-9), split.overwrites, split.deletes);
      if (group.has_ttl) part.population.ttls = {{usual_longest_ttl(group.left_at_touch)}};
      part.is_lasting = part.population.family.preload =
          outlasts_run(seen, config.maxmemory_policy, part.population.ttls[0].value);
      part.rates = rates_to_try(part, split.keyed_requests());
      const bool takes_new_keys = !part.is_lasting || group.has_ttl || seen.lasting_keys_grow();
      if (takes_new_keys && part.is_lasting) part.streams.push_back({.reads = 1, .writes = 0});
      if (takes_new_keys && std::ranges::any_of(seen.splits, &TrafficSplit::unread_writes))
        part.streams.push_back({.reads = 0, .writes = 1});
      if (!seen.evicts() || !part.is_lasting) {
        passing_idle_.add(group.idle);
        passing_keys_ += group.keys;
      }
      if (is_evictable(part)) evictable_in_[group.database] += group.keys;
    }
    // Each eviction samples every database alike.
    for (const Part& part : parts_)
      for (const Bins* bins : {&part.group->idle, &part.group->dead_idle})
        for (std::size_t bin = 0; bin < bins->size() && is_evictable(part); ++bin)
          sampled_idle_.add(bin, {(*bins)[bin].keys / evictable_in_[part.group->database]});
    while (pause_ < longest_pause && pause_ + 1 < std::ssize(passing_idle_) &&
           passing_idle_[pause_].keys < 0.001 * seen.reads)
      ++pause_;
    for (Part& part : parts_) part.spans = spans_of(part);
  }

  IdleFit fit() {
    solve(solve_freely);
    for (int round = 0; round < 2 && update_ttls(); ++round) solve(solve_freely);
    const bool ticks_matter = idle_at_share(0.25) < 100 + pause_;
    if (ticks_matter) choose_phase(solve_freely);
    if (seen_.evicts()) choose(sampling_yield_, 0.6, 1.1, 3, solve_freely);
    if (ticks_matter) choose_phase(solve_simply);
    if (seen_.evicts()) choose(sampling_yield_, sampling_yield_ - 0.1, sampling_yield_ + 0.1, 1, solve_simply);
    if (!ticks_matter && !seen_.evicts()) solve(solve_simply);
    if (update_ttls()) solve(solve_simply);

    IdleFit found{.explanation = explanation("fitted"), .score = solution_.score};
    trace_curve(found);
    add_extremes(found);
    return found;
  }

 private:
  using Solver = RateSolution (*)(const std::vector<RateBlock>&, const std::vector<Total>&);

  /// Draws the rate of requests that come more than `age` after the last one towards `rate`.
  struct Pull {
    double age = 0;
    double rate = 0;
    double tolerance = 1;
  };

  /// The rate of requests that come more than `age` after the last one: the misses of a cache that evicts at that age.
  [[nodiscard]] double rate_past(double age) const {
    double rate = 0;
    for (const Population& population : explanation("").workload)
      rate += population.family.fill ? population.one_off_rate + fitting::rate_past(population.classes, age) : 0;
    return rate;
  }

  /// A cache of a fifth of the keys is judged by the youngest idle times. Where these are too few or too short to give
  /// its hit rate, this adds the workloads at both ends of what they allow.
  void add_extremes(IdleFit& found) {
    constexpr double small_share = 0.2;
    const double age = true_idle(idle_at_share(small_share));
    std::array pulls{Pull{age, split_.keyed_requests(), 0.05 * seen_.reads}, Pull{age, 0, 0.05 * seen_.reads}};
    if (age >= 1) {
      // The keys of up to twice that age bear on it, with their chance and the lateness of the ticks at both ends.
      const double rate = rate_past(age);
      const double deviation =
          rate * std::hypot(1 / std::sqrt(2 * small_share * passing_keys_), tick_error / (2 * age));
      if (2 * deviation < tolerated_hit_rate_error * seen_.reads) return;
      pulls = {Pull{age, rate + 3 * deviation, deviation / 4}, Pull{age, rate - 3 * deviation, deviation / 4}};
    }
    for (const Pull& pull : pulls) {
      pull_ = pull;
      choose_phase(solve_freely);
      found.extremes.push_back(explanation(found.extremes.empty() ? "flattest" : "steepest"));
    }
  }

  [[nodiscard]] bool is_evictable(const Part& part) const { return seen_.evicts() && !part.is_lasting; }
  [[nodiscard]] double idle_at_share(double part) const {
    return passing_idle_.exceeded_by((1 - part) * passing_keys_);
  }
  [[nodiscard]] double true_idle(double ticks) const { return std::max(0.0, ticks - pause_ - 1 + phase_); }

  /// New keys that last are preloaded for this long a past; older ones count among the coldest keys.
  [[nodiscard]] double piling_time(const Part& part) const { return std::max(0.01, true_idle(part.spans.back().from)); }

  /// An eviction takes one key, so one in all that it samples is past the threshold.
  [[nodiscard]] EvictionRisk risk_of(const Part& part) const {
    if (!is_evictable(part)) return {};
    const double samples = std::max(1.0, samples_ * sampling_yield_);
    return {true_idle(sampled_idle_.exceeded_by(1 / samples)),
            samples * seen_.evictions / evictable_in_.at(part.group->database)};
  }

  /// Few and wide, as the error of a late clock tick cancels between neighbouring seconds.
  [[nodiscard]] std::vector<IdleSpan> spans_of(const Part& part) const {
    const Bins& bins = part.group->idle;
    const double blurred_from = is_evictable(part) ? sampled_idle_.exceeded_by(1.4 / samples_) : endless;
    // Keys that pile up end abruptly at the server's start, which preloaded ones do not, so the oldest are only
    // counted.
    const double pooled_from =
        part.is_lasting && !part.streams.empty() ? bins.exceeded_by(0.2 * part.group->keys) : endless;
    std::vector<IdleSpan> spans{{}};
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
      IdleSpan& span = spans.back();
      span.keys += bins[bin].keys;
      span.to = start_of_bin(bin + 1);
      const bool is_next_blurred = start_of_bin(bin + 2) > blurred_from;
      if (span.from >= pooled_from) continue;
      if (span.to >= std::min(span.from + 0.4 * (span.from - pause_), pooled_from) ||
          is_next_blurred != span.is_blurred || bin + 1 == bins.size())
        spans.push_back({.from = span.to, .is_blurred = is_next_blurred});
    }
    spans.back().to = endless;
    return spans;
  }

  /// Its own equations are one for each span of idle time, and then two others.
  [[nodiscard]] RateBlock block_of(const Part& part) const {
    const EvictionRisk risk = risk_of(part);
    const std::vector<double> zeros(part.rates.size() + part.streams.size());
    RateBlock block{part.rates, part.streams.size(), {}, std::vector(shared_totals, zeros)};
    Equation all_keys{zeros};
    for (const auto& [from, to, keys, is_blurred] : part.spans) {
      // Traffic is never quite steady, the clock ticks late, and the model of the pool is rough.
      const double doubt =
          is_blurred ? 0.15 * keys + 0.002 * part.group->keys : keys * (0.003 + tick_error / (to - from));
      block.own.push_back({zeros, keys, std::sqrt(keys + 4 + doubt * doubt)});
      all_keys.target += keys;
    }
    all_keys.tolerance = 1 + (part.is_lasting ? 0.001 : 0.004) * all_keys.target;
    // Nothing shows which group's hottest keys take the most requests. This shares them out by recently used keys.
    Equation hottest{zeros, 0, 30 * (1 + split_.keyed_requests()) * std::sqrt((1 + part.spans[0].keys) / seen_.keys)};

    for (std::size_t i = 0; i < zeros.size(); ++i) {
      const bool is_stream = i >= part.rates.size();
      const double rate = is_stream ? once : part.rates[i];
      const RequestMix mix = is_stream ? part.streams[i - part.rates.size()] : part.population.mix;
      const std::vector<workloads::Choice> lasting{{is_stream ? piling_time(part) : endless}};
      for (const auto& [ttl, weight] : part.is_lasting ? lasting : part.population.ttls) {
        const Residence life{rate, mix, ttl, risk};
        block.shared[fills_total][i] += weight * life.misses();
        all_keys.factors[i] += weight * life.resident();
        for (std::size_t row = 0; row < part.spans.size(); ++row)
          block.own[row].factors[i] +=
              weight * life.idle_between(true_idle(part.spans[row].from), true_idle(part.spans[row].to));
      }
      block.shared[mix.reads > 0 ? keyed_total : unread_total][i] = rate;
      block.shared[pulled_total][i] = pull_.age > 0 ? rate * std::exp(-rate * pull_.age) : 0;
      hottest.factors[i] = rate > 1 ? rate : 0;
    }
    block.own.insert(block.own.end(), {std::move(all_keys), std::move(hottest)});
    return block;
  }

  void solve(Solver solver) {
    blocks_.clear();
    for (const Part& part : parts_) blocks_.push_back(block_of(part));
    const auto total = [&](double rate, double doubt, double leeway) {
      return Total{rate, doubt * rate + std::sqrt(1 + rate * seen_.seconds) / seen_.seconds, leeway};
    };
    solution_ = solver(blocks_, {total(split_.keyed_requests(), 0.001, 0.5),
                                 total(split_.fills, 0.003, 0.03),
                                 total(split_.unread_writes, 0.01, 0.1),
                                 {pull_.rate, pull_.tolerance}});
  }

  /// Leaves `parameter` at the value that fits best, and the solution with it.
  void choose(double& parameter, double low, double high, int steps, Solver solver) {
    std::pair best{endless, parameter};
    const auto consider = [&](double value) {
      if (value < low || value > high * 1.001) return;
      parameter = value;
      solve(solver);
      best = std::min(best, {solution_.score, value});
    };
    double step = (high - low) / steps;
    for (int i = 0; i <= steps; ++i) consider(low + i * step);
    for (int halving = 0; halving < 3; ++halving) {
      step /= 2;
      for (const double value : {best.second - step, best.second + step}) consider(value);
    }
    parameter = best.second;
    solve(solver);
  }

  void choose_phase(Solver solver) { choose(phase_, 0.01, 1.09, 6, solver); }

  /// Returns whether there were any.
  bool update_ttls() {
    bool any = false;
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      Part& part = parts_[i];
      if (!part.group->has_ttl || part.is_lasting) continue;
      part.population.ttls = recovered_ttls(part.group->left_at_touch, populations_of(i), risk_of(part));
      any = true;
    }
    return any;
  }

  [[nodiscard]] Workload populations_of(std::size_t index) const {
    const Part& part = parts_[index];
    const auto& [keys, law] = solution_.blocks[index];
    Workload populations{part.population};
    if (law) {
      populations[0].zipf = rounded(law->exponent, 3);
      populations[0].classes = zipf_classes(std::round(law->keys), law->exponent, law->requests);
    }
    for (std::size_t i = 0; i < part.rates.size() && !law; ++i)
      if (keys[i] > 0) populations[0].classes.push_back({keys[i], part.rates[i]});
    for (std::size_t i = 0; i < part.streams.size(); ++i) {
      Population& stream = populations.emplace_back(
          one_off_stream(part.population, keys[part.rates.size() + i] * once, part.streams[i].reads > 0));
      if (part.is_lasting) stream.family.keys = std::llround(stream.one_off_rate * piling_time(part));
      stream.family.preload = stream.family.keys > 0;
    }
    return populations;
  }

  [[nodiscard]] Explanation explanation(std::string label) const {
    Explanation found{.label = std::move(label),
                      .turnover = std::max(1.0, idle_at_share(seen_.evicts() ? 0.95 : 0.75))};
    for (std::size_t part = 0; part < parts_.size(); ++part) found.workload.append_range(populations_of(part));
    for (const Population& population : found.workload)
      if (population.family.preload && !seen_.evicts()) found.piling_up += population.one_off_rate;
    found.workload.push_back(absent_keys(split_.absent_reads));
    return found;
  }

  void trace_curve(IdleFit& found) const {
    std::map<double, IdlePoint> steps;
    for (std::size_t part = 0; part < parts_.size(); ++part) {
      for (std::size_t row = 0; row < parts_[part].spans.size(); ++row) {
        const IdleSpan& span = parts_[part].spans[row];
        IdlePoint& step = steps[std::min(span.to, start_of_bin(parts_[part].group->idle.size()))];
        step.observed += span.keys;
        step.fitted += blocks_[part].own[row].sum(solution_.blocks[part].keys);
      }
    }
    IdlePoint point;
    for (const auto& [ticks, step] : steps) {
      point = {true_idle(ticks), point.observed + step.observed, point.fitted + step.fitted};
      found.worst_gap = std::max(found.worst_gap, std::abs(point.fitted - point.observed));
      found.curve.push_back(point);
    }
    found.worst_gap /= std::max(1.0, point.observed);
  }

  const Observation& seen_;
  const TrafficSplit& split_;
  double samples_;
  std::vector<Part> parts_;
  Bins passing_idle_;  ///< Of the keys that a smaller cache would choose among.
  double passing_keys_ = 0;
  Bins sampled_idle_;                   ///< Of the keys that eviction samples, as shares of their databases.
  std::map<int, double> evictable_in_;  ///< By database.

  int pause_ = 0;              ///< The ticks just before the dump in which there was no traffic.
  double phase_ = 0.5;         ///< From the last tick of the one-second LRU clock to the dump.
  double sampling_yield_ = 1;  ///< Samples are neighbours in the table, and so worth less than independent ones.
  Pull pull_;
  std::vector<RateBlock> blocks_;
  RateSolution solution_;
};

}  // namespace

IdleFit fit_idle_times(std::span<const KeyGroup> groups, const Observation& seen, const TrafficSplit& split,
                       const sim::Config& config, const sim::MemoryModel& model) {
  return IdleFitter{groups, seen, split, config, model}.fit();
}

}  // namespace evictsim::scenarios::fitting
