#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "scenarios/studies/laboratory.hpp"
#include "scenarios/studies/requirement.hpp"

namespace evictsim::scenarios {

/// What a study simulates in all without thinning them: under a minute's work.
inline constexpr double affordable_requests = 1e9;

/// How a study's runs are made. It depends on the question alone, never on the machine.
struct Plan {
  std::int64_t sampling = 1;
  Duration warmup{};
  int seeds = 1;
  double sampling_error = 0;             ///< Half the width of its 95% interval around a hit rate.
  std::int64_t speed = 1;                ///< See StudyTrial.
  const Criteria* until_lost = nullptr;  ///< Likewise.

  [[nodiscard]] StudyTrial trial(const Changes& changes, int seed = 0, std::size_t alternative = 0) const {
    return {.changes = changes,
            .sampling = sampling,
            .warmup = warmup,
            .seed = seed,
            .alternative = alternative,
            .speed = speed,
            .until_lost = until_lost};
  }
};

/// The largest sampling that every row bears, under every alternative workload.
[[nodiscard]] std::int64_t coarsest_sampling(const Scenario& scenario, const std::vector<Changes>& rows);

/// Quick, thinly sampled runs of `rows` from time zero, each of which still holds `least_keys` keys.
[[nodiscard]] std::vector<Measurement> pilot(Laboratory& laboratory, const std::vector<Changes>& rows, double requests,
                                             double least_keys);

/// The user's warm-up, or else the longest cold start of the runs, cut short of the scenario's first incident.
[[nodiscard]] Duration choose_warmup(const Scenario& scenario, const std::vector<Measurement>& runs);

/// The user's sample, or else all keys if `runs` runs like these take under a minute, and otherwise a share that takes
/// seconds, provided that it keeps enough keys resident and can judge the requirements.
[[nodiscard]] std::int64_t choose_sampling(Laboratory& laboratory, const Criteria& criteria,
                                           const std::vector<Measurement>& like, double runs);

/// For a study that makes about `runs_per_seed` runs of rows like these.
[[nodiscard]] Plan plan_study(Laboratory& laboratory, const Study& study, const Criteria& criteria,
                              const std::vector<Changes>& rows, double runs_per_seed);

/// The trial that measures Plan::sampling_error, or none if every key is simulated.
[[nodiscard]] std::vector<StudyTrial> error_trials(const Plan& plan, const Changes& changes);
[[nodiscard]] inline double sampling_error_in(const std::vector<Measurement>& error_runs) {
  return error_runs.empty() ? 0 : error_runs.front().sampling_error;
}

/// The largest power of two that is at most `limit`, and at least 1.
[[nodiscard]] std::int64_t power_of_two_within(double limit);

}  // namespace evictsim::scenarios
