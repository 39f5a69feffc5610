#include "scenarios/studies/fit/idle_times.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "scenarios/least_squares.hpp"
#include "scenarios/studies/fit/recovered_ttls.hpp"

namespace evictsim::scenarios::fitting {
namespace {

using workloads::Choice;

/// A group's part in the fit.
struct Part {
  const KeyGroup* group = nullptr;
  Population population;  ///< As far as it is known.
  bool is_lasting = false;
  bool takes_new_keys = true;
};

/// An unknown of the fit: how many of a part's keys are asked for at one rate.
struct Unknown {
  enum class Kind : std::uint8_t { keyed, read_once, never_read };
  std::size_t part = 0;
  Kind kind = Kind::keyed;
  double rate = once;
};

struct Equations {
  std::vector<std::vector<double>> rows;
  std::vector<double> targets;

  void add(std::vector<double> row, double target, double tolerance) {
    for (double& factor : row) factor /= tolerance;
    rows.push_back(std::move(row));
    targets.push_back(target / tolerance);
  }
};

double weighted_sum(const std::vector<double>& row, const std::vector<double>& weights) {
  return std::inner_product(row.begin(), row.end(), weights.begin(), 0.0);
}

/// The whole seconds of idle time, as the dump counts them, that keys of this `weight` exceed.
double idle_exceeded_by(const Bins& bins, double weight) {
  for (std::size_t bin = bins.size(); bin-- > 0; weight -= bins[bin].keys)
    if (bins[bin].keys > weight) return std::lerp(start_of_bin(bin + 1), start_of_bin(bin), weight / bins[bin].keys);
  return 0;
}

class IdleFitter {
 public:
  IdleFitter(std::span<const KeyGroup> groups, const Observation& seen, const TrafficSplit& split,
             const sim::Config& config, const sim::MemoryModel& model)
      : seen_{seen}, split_{split}, samples_{static_cast<double>(config.maxmemory_samples)} {
    for (const KeyGroup& group : groups) {
      Part& part = parts_.emplace_back(&group, Population{.family = group.family(model)});
      set_mix(part.population, split.reads, split.overwrites, split.deletes);
      if (group.has_ttl) part.population.ttls = {{usual_longest_ttl(group.left_at_touch)}};
      part.is_lasting = outlasts_run(seen, config.maxmemory_policy, part.population.ttls[0].value);
      part.takes_new_keys = !part.is_lasting || group.has_ttl || seen.lasting_keys_grow();
      part.population.family.preload = part.is_lasting;
      if (seen.evicts() && !part.is_lasting) evictable_in_[group.database] += group.keys;
    }
    find_threshold();
    for (std::size_t part = 0; part < parts_.size(); ++part) add_unknowns(part);
  }

  IdleFit fit() {
    solve();
    const auto has_ttl = [](const Part& part) { return part.group->has_ttl; };
    for (int round = 0; round < 3; ++round) {
      if (round < 2 && turnover() < 300) find_phase();
      if (std::ranges::none_of(parts_, has_ttl)) break;
      for (Part& part : parts_)
        if (has_ttl(part) && !part.is_lasting) update_ttls(part);
      solve();
    }
    IdleFit found{
        .explanation = {.workload = workload(), .turnover = turnover()}, .curve = curve_, .worst_gap = worst_gap_};
    for (const Population& population : found.explanation.workload)
      if (population.family.preload && !seen_.evicts()) found.explanation.piling_up += population.one_off_rate;
    return found;
  }

 private:
  /// Each eviction samples every database alike and takes one key, so one in that many samples is past the threshold.
  void find_threshold() {
    Bins shares;
    for (const Part& part : parts_) {
      if (!seen_.evicts() || part.is_lasting) continue;
      for (const Bins* bins : {&part.group->idle, &part.group->dead_idle})
        for (std::size_t bin = 0; bin < bins->size(); ++bin)
          shares.add(bin, {(*bins)[bin].keys / evictable_in_[part.group->database]});
    }
    threshold_ = idle_exceeded_by(shares, 1 / samples_);
  }

  /// The dump counts idle time in ticks of a one-second clock, the last of which came `phase_` before it was saved.
  [[nodiscard]] double true_idle(double ticks) const { return std::max(0.0, ticks - 1 + phase_); }

  [[nodiscard]] EvictionRisk risk_of(const Part& part) const {
    if (!seen_.evicts() || part.is_lasting) return {};
    return {true_idle(threshold_), samples_ * seen_.evictions / evictable_in_.at(part.group->database)};
  }

  [[nodiscard]] static double longest_idle(const Part& part) {
    return std::max(1.0, idle_exceeded_by(part.group->idle, 0.002 * part.group->keys));
  }

  [[nodiscard]] double turnover() const {
    Bins idle;
    double keys = 0;
    for (const Part& part : parts_)
      if (!seen_.evicts() || !part.is_lasting) idle.add(part.group->idle), keys += part.group->keys;
    return std::max(1.0, idle_exceeded_by(idle, (seen_.evicts() ? 0.05 : 0.25) * keys));
  }

  void add_unknowns(std::size_t index) {
    const Part& part = parts_[index];
    const double reach = longest_idle(part);
    double busy_keys = 1;
    for (const Part& each : parts_)
      busy_keys += each.group->idle.size() > 1 ? each.group->idle[0].keys + each.group->idle[1].keys : 0;
    // Hotter keys than this are all within the first second alike.
    const double hottest = std::max(10.0, 30 * split_.keyed_requests() / busy_keys);
    // Close steps where the idle times can tell rates apart.
    for (double rate = (part.is_lasting ? 0.5 : 0.01) / reach; rate < 3 * hottest;) {
      unknowns_.push_back({index, Unknown::Kind::keyed, rate});
      rate *= rate * reach > 0.1 && rate * reach < 30 ? 1.3 : 2.5;
    }
    if (part.is_lasting && part.takes_new_keys) unknowns_.push_back({index, Unknown::Kind::read_once});
    if (split_.unread_writes > 0 && part.takes_new_keys) unknowns_.push_back({index, Unknown::Kind::never_read});
  }

  /// One life for each of the part's TTLs.
  [[nodiscard]] std::vector<std::pair<Residence, double>> lives_of(const Unknown& unknown) const {
    const Part& part = parts_[unknown.part];
    const bool is_keyed = unknown.kind == Unknown::Kind::keyed;
    const RequestMix mix = is_keyed                                   ? part.population.mix
                           : unknown.kind == Unknown::Kind::read_once ? RequestMix{1, 0}
                                                                      : RequestMix{0, 1};
    // New keys that last have piled up since the oldest of them came.
    if (part.is_lasting) return {{{unknown.rate, mix, is_keyed ? endless : longest_idle(part), {}}, 1}};
    std::vector<std::pair<Residence, double>> lives;
    for (const Choice& ttl : part.population.ttls)
      lives.push_back({{unknown.rate, mix, ttl.value, risk_of(part)}, ttl.weight});
    return lives;
  }

  /// Returns the sum of squared errors.
  double solve() {
    const std::size_t count = unknowns_.size();
    std::vector<double> requests(count);
    std::vector<double> misses(count);
    std::vector<double> unread(count);
    std::vector<std::vector<std::vector<double>>> idle(parts_.size());  // By part, bin and unknown.
    for (std::size_t part = 0; part < parts_.size(); ++part)
      idle[part].assign(parts_[part].group->idle.size() + 1, requests);
    for (std::size_t i = 0; i < count; ++i) {
      const Unknown& unknown = unknowns_[i];
      (unknown.kind == Unknown::Kind::never_read ? unread : requests)[i] = unknown.rate;
      auto& bins = idle[unknown.part];
      for (const auto& [life, weight] : lives_of(unknown)) {
        misses[i] += weight * life.misses();
        for (std::size_t bin = 0; bin < bins.size(); ++bin)
          bins[bin][i] +=
              weight * life.idle_between(true_idle(start_of_bin(bin)),
                                         bin + 1 < bins.size() ? true_idle(start_of_bin(bin + 1)) : endless);
      }
    }

    Equations equations;
    const auto add_rate = [&](std::vector<double> row, double rate, double share) {
      equations.add(std::move(row), rate, share * rate + std::sqrt((1 + rate * seen_.seconds)) / seen_.seconds);
    };
    add_rate(requests, split_.keyed_requests(), 0.001);
    add_rate(misses, split_.fills, 0.003);
    add_rate(unread, split_.unread_writes, 0.01);
    for (std::size_t part = 0; part < parts_.size(); ++part) add_idle_equations(equations, part, idle[part]);
    weights_ = non_negative_least_squares(equations.rows, equations.targets);
    trace_curve(idle);

    double error = 0;
    for (std::size_t row = 0; row < equations.rows.size(); ++row)
      error += std::pow(weighted_sum(equations.rows[row], weights_) - equations.targets[row], 2);
    return error;
  }

  void add_idle_equations(Equations& equations, std::size_t index, const std::vector<std::vector<double>>& rows) const {
    const Part& part = parts_[index];
    const Bins& bins = part.group->idle;
    const double blurred_from = 0.8 * risk_of(part).safe_for;
    std::vector<double> all(unknowns_.size());
    double keys = 0;
    for (std::size_t bin = 0; bin < rows.size(); ++bin) {
      const double count = bin < bins.size() ? bins[bin].keys : 0;
      // Traffic is never quite steady, and around the threshold the model of the pool is rough.
      const bool is_blurred = true_idle(start_of_bin(bin + 1)) > blurred_from;
      equations.add(rows[bin], count,
                    std::sqrt(count + 4) + (is_blurred ? 0.1 * count + 0.002 * part.group->keys : 0.01 * count));
      std::ranges::transform(all, rows[bin], all.begin(), std::plus{});
      keys += count;
    }
    equations.add(all, keys, 1 + (part.is_lasting ? 0.001 : 0.005) * keys);

    // Nothing shows which family's hottest keys take the most requests. This shares them out by recently used keys.
    std::vector<double> requests(unknowns_.size());
    for (std::size_t i = 0; i < requests.size(); ++i)
      requests[i] = unknowns_[i].part == index && unknowns_[i].rate > 1 ? unknowns_[i].rate : 0;
    const double recent = 1 + (bins.empty() ? 0 : bins[0].keys);
    equations.add(requests, 0, split_.keyed_requests() * std::sqrt(recent / seen_.keys) * 30);
  }

  void trace_curve(const std::vector<std::vector<std::vector<double>>>& idle) {
    curve_.clear();
    IdlePoint point;
    double gap = 0;
    const std::size_t bins = std::ranges::max(idle, {}, [](const auto& rows) { return rows.size(); }).size();
    for (std::size_t bin = 0; bin < bins; ++bin) {
      for (std::size_t part = 0; part < parts_.size(); ++part) {
        if (bin < idle[part].size()) point.fitted += weighted_sum(idle[part][bin], weights_);
        if (bin + 1 < idle[part].size()) point.observed += parts_[part].group->idle[bin].keys;
      }
      point.seconds = true_idle(start_of_bin(bin + 1));
      gap = std::max(gap, std::abs(point.fitted - point.observed));
      curve_.push_back(point);
    }
    worst_gap_ = gap / std::max(1.0, point.observed);
  }

  void find_phase() {
    std::pair<double, double> best{endless, phase_};
    for (const double phase : {0.02, 0.15, 0.3, 0.45, 0.6, 0.75, 0.9, 1.05}) {
      phase_ = phase;
      best = std::min(best, {solve(), phase});
    }
    phase_ = best.second;
    solve();
  }

  void update_ttls(Part& part) const {
    Workload traffic = populations_of(&part - parts_.data());
    part.population.ttls = recovered_ttls(part.group->left_at_touch, traffic, risk_of(part));
  }

  [[nodiscard]] Workload populations_of(std::size_t index) const {
    const Part& part = parts_[index];
    Workload populations{part.population};
    for (std::size_t i = 0; i < unknowns_.size(); ++i) {
      const Unknown& unknown = unknowns_[i];
      if (unknown.part != index) continue;
      if (unknown.kind == Unknown::Kind::keyed) {
        if (weights_[i] > 0) populations[0].classes.push_back({weights_[i], unknown.rate});
        continue;
      }
      Population& stream = populations.emplace_back(
          one_off_stream(part.population, weights_[i] * once, unknown.kind == Unknown::Kind::read_once));
      if (part.is_lasting) stream.family.keys = std::llround(stream.one_off_rate * longest_idle(part));
      stream.family.preload = stream.family.keys > 0;
    }
    return populations;
  }

  [[nodiscard]] Workload workload() const {
    Workload all;
    for (std::size_t part = 0; part < parts_.size(); ++part)
      std::ranges::move(populations_of(part), std::back_inserter(all));
    all.push_back(absent_keys(split_.absent_reads));
    return all;
  }

  const Observation& seen_;
  const TrafficSplit& split_;
  double samples_;
  std::vector<Part> parts_;
  std::map<int, double> evictable_in_;  ///< By database.
  double threshold_ = 0;
  double phase_ = 0.5;
  std::vector<Unknown> unknowns_;
  std::vector<double> weights_;
  std::vector<IdlePoint> curve_;
  double worst_gap_ = 0;
};

}  // namespace

IdleFit fit_idle_times(std::span<const KeyGroup> groups, const Observation& seen, const TrafficSplit& split,
                       const sim::Config& config, const sim::MemoryModel& model) {
  return IdleFitter{groups, seen, split, config, model}.fit();
}

}  // namespace evictsim::scenarios::fitting
