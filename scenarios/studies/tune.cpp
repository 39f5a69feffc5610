#include "scenarios/studies/tune.hpp"

#include <algorithm>
#include <iterator>

#include "scenarios/studies/knobs.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::scenarios {
namespace {

constexpr std::size_t most_changes = 4;
constexpr int first_fresh_seed = 1000;

/// Adds one change at a time to the best row so far.
class Search {
 public:
  Search(const Study& study, Laboratory& laboratory, Tuning& tuning)
      : study_{study}, laboratory_{laboratory}, tuning_{tuning}, plan_{tuning.plan} {
    plan_.seeds = 1;
  }

  void decide() {
    // These wait on nothing, so they run side by side.
    laboratory_.measure(opening_trials());
    tuning_.tried = measure(plan_, {Changes{}});
    tuning_.current = confirm({});
    tuning_.chosen = tuning_.current.passes() ? tuning_.current : meet_criteria();
    if (study_.requirements.empty() && tuning_.chosen.passes()) tuning_.chosen = improve(tuning_.chosen);
    // The alternatives are worth showing even when none is needed.
    if (tuning_.tried.size() == 1) explore(Row{tuning_.tried.front()});
    tuning_.plan.sampling_error = sampling_error_in(laboratory_.measure(error_trials(tuning_.plan, {})));
  }

  /// Each round depends on the one before, which no shard has whole. So a shard rehearses the search on a thin sample,
  /// to learn which runs it is likely to ask for. With too few keys for that, it knows only the first round's.
  [[nodiscard]] std::vector<StudyTrial> likely_trials() {
    constexpr double pilot_requests = 1e5;
    constexpr double least_keys = 1000;
    constexpr std::int64_t least_saving = 4;
    constexpr std::int64_t most_saving = 64;
    std::vector<StudyTrial> trials = opening_trials();
    const Measurement thin = pilot(laboratory_, {Changes{}}, pilot_requests, least_keys).front();
    const std::int64_t sampling =
        std::min({power_of_two_within(thin.most_keys / least_keys), most_saving * plan_.sampling,
                  coarsest_sampling(laboratory_.scenario(), {Changes{}})});
    if (sampling < least_saving * plan_.sampling) {
      trials.append_range(trials_for(laboratory_.scenario(), plan_, neighbours_of({.workloads = {thin}})));
      return trials;
    }
    Tuning rehearsed{.plan = tuning_.plan, .criteria = tuning_.criteria};
    rehearsed.plan.sampling = sampling;
    Search rehearsal{study_, laboratory_, rehearsed};
    rehearsal.decide();
    for (const StudyTrial& trial : rehearsal.asked_) trials.emplace_back(trial).sampling = plan_.sampling;
    return trials;
  }

 private:
  static constexpr double least_gain = 0.002;

  [[nodiscard]] std::vector<StudyTrial> opening_trials() const {
    std::vector<StudyTrial> trials = error_trials(tuning_.plan, {});
    trials.append_range(trials_for(laboratory_.scenario(), plan_, {Changes{}}));
    trials.append_range(trials_for(laboratory_.scenario(), tuning_.plan, {Changes{}}, first_fresh_seed));
    return trials;
  }

  std::vector<Row> measure(const Plan& plan, const std::vector<Changes>& rows, int first_seed = 0) {
    asked_.append_range(trials_for(laboratory_.scenario(), plan, rows, first_seed));
    return measure_rows(laboratory_, plan, tuning_.criteria, rows, first_seed);
  }

  /// The least disruptive first.
  [[nodiscard]] std::vector<Changes> neighbours_of(const Row& row) const {
    std::vector<Turn> turns = turns_from(row, study_, laboratory_.scenario());
    std::ranges::stable_sort(turns, {}, &Turn::disruption);
    std::vector<Changes> rows;
    for (const Turn& turn : turns) {
      Changes changes = row.changes;
      changes.push_back(turn.change);
      if (turn.change.name.ends_with(".ttl_jitter") && !study_.jitter_direction.empty())
        changes.push_back(
            {turn.change.name.substr(0, turn.change.name.rfind('.')) + ".jitter_direction", study_.jitter_direction});
      if (is_possible(changes)) rows.push_back(std::move(changes));
    }
    return rows;
  }

  /// The smallest change that passes, on the search's seed and then on fresh ones.
  [[nodiscard]] Row meet_criteria() {
    constexpr int most_confirmations = 4;
    Row best = tuning_.tried.front();
    for (std::size_t depth = 0; depth < most_changes; ++depth) {
      const std::vector<Row> rows = explore(best);
      std::vector<const Row*> passing;
      for (const Row& row : rows)
        if (row.passes()) passing.push_back(&row);
      // A small change that costs many hits is no bargain beside a larger one that costs none.
      const auto fewest =
          std::ranges::min_element(passing, {}, [](const Row* row) { return row->mean()["keyspace_misses"]; });
      if (const Row* thriftiest = passing.empty() ? nullptr : *fewest; thriftiest != nullptr)
        std::ranges::stable_partition(passing, [&](const Row* row) {
          return effect_on(concerns.front(), *row, *thriftiest) != Effect::worse ||
                 (effect_on(concerns.front(), *row, best) != Effect::worse && !is_policy_change(*row));
        });
      std::ranges::stable_partition(passing, [&](const Row* row) { return !row->endangers_locks(best); });
      passing.resize(std::min<std::size_t>(passing.size(), most_confirmations));
      for (const Row* row : passing)
        if (Row confirmed = confirm(row->changes); confirmed.passes()) return confirmed;
      const auto closest = std::ranges::max_element(rows, {}, &Row::slack);
      if (closest == rows.end() || closest->slack <= best.slack) break;
      best = *closest;
    }
    Row closest = confirm(best.changes);
    return closest.passes() || closest.slack > tuning_.current.slack + least_gain ? closest : tuning_.current;
  }

  /// Every change that does more good than harm, one after the other, starting from a row that passes.
  [[nodiscard]] Row improve(Row confirmed) {
    for (std::size_t depth = 0; depth < most_changes; ++depth) {
      const Row best = measure(plan_, {confirmed.changes}).front();
      const std::vector<Row> rows = explore(best);
      const Row* choice = nullptr;
      for (const Row& row : rows) {
        // Another policy alters which keys die, which only fewer misses can justify.
        if (is_policy_change(row) && effect_on(concerns.front(), row, best) != Effect::better) continue;
        if (row.endangers_locks(best)) continue;
        // A more disruptive change must do clearly better than a lesser one.
        const double gain = net_gain(row, best);
        if (row.passes() && gain > (choice == nullptr ? 0 : net_gain(*choice, best) + 1)) choice = &row;
      }
      if (choice == nullptr) break;
      Row next = confirm(choice->changes);
      if (!next.passes() || next.endangers_locks(confirmed) || net_gain(next, confirmed) <= 0) break;
      confirmed = std::move(next);
    }
    return confirmed;
  }

  std::vector<Row> explore(const Row& from) {
    std::vector<Row> rows = measure(plan_, neighbours_of(from));
    for (const Row& row : rows)
      if (!std::ranges::contains(tuning_.tried, row.changes, &Row::changes)) tuning_.tried.push_back(row);
    return rows;
  }

  [[nodiscard]] Row confirm(const Changes& changes) {
    return measure(tuning_.plan, {changes}, first_fresh_seed).front();
  }

  static bool is_policy_change(const Row& row) { return row.changes.back().name == "maxmemory-policy"; }

  /// Jitter by a time suits some families and is longer than the TTL of others.
  [[nodiscard]] bool is_possible(const Changes& changes) const {
    try {
      (void)with_changes(laboratory_.scenario(), changes);
      return true;
    } catch (const workloads::InputError&) {
      return false;
    }
  }

  const Study& study_;
  Laboratory& laboratory_;
  Tuning& tuning_;
  Plan plan_;  ///< With one seed.
  std::vector<StudyTrial> asked_;
};

}  // namespace

std::optional<Tuning> tune(const Study& study, Laboratory& laboratory) {
  constexpr double runs_per_seed = 20;
  Tuning tuning{.criteria = {study.scenario, study.requirements}};
  tuning.plan = plan_study(laboratory, study, tuning.criteria, {Changes{}}, runs_per_seed);
  Search search{study, laboratory, tuning};
  if (laboratory.shard()) {
    laboratory.measure_own_part(search.likely_trials());
    return std::nullopt;
  }
  search.decide();
  return tuning;
}

}  // namespace evictsim::scenarios
