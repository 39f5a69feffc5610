#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "scenarios/statistics.hpp"
#include "scenarios/studies/plan.hpp"

namespace evictsim::scenarios {

/// One configuration, measured over the plan's seeds and under each alternative workload.
struct Row {
  Changes changes;
  std::vector<Measurement> seeds;
  std::vector<Measurement> workloads;  ///< The mean of `seeds`, then a run of each alternative.
  std::vector<std::string> failures;   ///< Under the first workload that has any.
  double slack = 0;                    ///< Under the worst workload.

  [[nodiscard]] const Measurement& mean() const { return workloads.front(); }
  [[nodiscard]] bool passes() const { return failures.empty(); }
  [[nodiscard]] Estimate estimate(std::string_view metric_name) const;
  /// Seed by seed, so that the luck of the requests cancels.
  [[nodiscard]] Estimate difference(const Row& baseline, std::string_view metric_name) const;
  /// Whether it evicts a family that looks like locks or a queue, and `baseline` does not.
  [[nodiscard]] bool endangers_locks(const Row& baseline) const {
    return mean().count_findings("locks-or-queues-evicted") > baseline.mean().count_findings("locks-or-queues-evicted");
  }
  /// The least and the most over the workloads.
  [[nodiscard]] std::pair<double, double> range(std::string_view metric_name) const;
};

/// The trials behind `rows`, with the plan's number of seeds from `first_seed`.
[[nodiscard]] std::vector<StudyTrial> trials_for(const Scenario& scenario, const Plan& plan,
                                                 const std::vector<Changes>& rows, int first_seed = 0);

[[nodiscard]] std::vector<Row> measure_rows(Laboratory& laboratory, const Plan& plan, const Criteria& criteria,
                                            const std::vector<Changes>& rows, int first_seed = 0);

/// Something that an operator wants less of, and the least change in it that is worth acting on.
struct Concern {
  std::string_view metric;
  std::string_view words;
  double least_share;  ///< Of the baseline's figure.
  std::string_view scale_metric;
  double least_amount;  ///< In the metric's unit, or if there is a `scale_metric`, as a share of that.
};

/// The weightiest first.
inline constexpr std::array concerns{
    Concern{"keyspace_misses", "misses", 0.02, "keyspace_hits", 0.0005},
    Concern{"peak_misses_per_s", "peak misses", 0.25, "", 20},
    Concern{"worst_stall_ms", "worst stall", 0.25, "", 2},
    Concern{"mean_stale_bytes", "dead bytes", 0.25, "used_memory", 0.03},
    Concern{"cpu_share", "CPU", 0.15, "", 0.01},
};

enum class Effect : std::uint8_t { none, better, worse, unclear };

/// Whether `row` differs from `baseline` by a useful amount. It is unclear if the seeds disagree too much to say, or if
/// the alternative workloads do.
[[nodiscard]] Effect effect_on(const Concern& concern, const Row& row, const Row& baseline);

/// The clear effects, each in units of its least useful change, good less bad. Misses count in full; no other concern
/// counts for more than a few units, so that a shorter stall cannot pay for a much worse hit rate.
[[nodiscard]] double net_gain(const Row& row, const Row& baseline);

}  // namespace evictsim::scenarios
