#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "scenarios/metrics.hpp"
#include "scenarios/studies/measurement.hpp"

namespace evictsim::scenarios {

/// A bound on a metric, such as `hit_rate>=95%` or `session.evicted_keys=0`.
struct Requirement {
  std::string text;
  std::string family;  ///< Empty for the totals.
  const Metric* metric = nullptr;
  bool is_floor = false;
  bool is_strict = false;
  double bound = 0;
  double growth = 1;  ///< The bound has been divided by this.

  /// Throws workloads::InputError.
  [[nodiscard]] static Requirement parse(const std::string& text);

  [[nodiscard]] Quantity value_in(const Measurement& run) const { return run.get(metric->name, family); }
  /// A figure of something that never happened, such as the age of evicted keys with no eviction, meets any bound.
  [[nodiscard]] bool is_met(const Measurement& run) const;
  /// How far the run is on the right side of the bound, in proportion to it; negative on the wrong side.
  [[nodiscard]] double slack(const Measurement& run) const;
  [[nodiscard]] bool is_on_hits() const { return metric->name.ends_with("hit_rate") && is_floor && bound > 0; }
  [[nodiscard]] bool allows_none() const {
    return metric->unit == Unit::count && metric->kind == MetricKind::counter && !is_floor && bound == 0;
  }
  /// A thinner sample has too few misses to time a peak by the second, and too few requests to queue behind a stall.
  [[nodiscard]] double coarsest_sampling() const;
};

/// Whether a refused write fails a run when no requirement speaks of rejected_writes.
enum class Refusals : std::uint8_t { fail, pass };

/// Something that fails a run whatever is required.
struct BrokenRule {
  std::string what;  ///< "refuses writes"
  Quantity since;
  double count = 0;  ///< Of the keys or writes that it lost after the warm-up.

  [[nodiscard]] std::string phrase() const;
};

/// A failure that the rest of a run cannot undo.
struct Loss {
  std::string phrase;
  double count = 0;  ///< As in BrokenRule.
};

/// What a run must do to pass: meet the user's requirements, keep every protected family whole, and refuse no write.
class Criteria {
 public:
  Criteria() = default;
  Criteria(const Scenario& scenario, const std::vector<std::string>& requirements, Refusals refusals = Refusals::fail);

  [[nodiscard]] const std::vector<Requirement>& requirements() const { return requirements_; }

  /// Throws workloads::InputError if a family that is named is not in the run, or is a glob that matches nothing.
  void check_families(const Measurement& run) const;

  /// For a single run: every requirement holds and, if there are any, no protected family loses anything.
  [[nodiscard]] bool are_met_by(const Measurement& run) const;
  /// Each as a phrase: "refuses writes from 12 s". Checks the families first.
  [[nodiscard]] std::vector<std::string> failures(const Measurement& run) const;
  /// The smallest of any requirement, less one for each other rule that is broken.
  [[nodiscard]] double slack(const Measurement& run) const;
  /// Whether a run can fail for good before its end, by losing something of which it must lose none.
  [[nodiscard]] bool forbids_losses() const;
  [[nodiscard]] std::vector<Loss> losses(const Measurement& run) const;

  [[nodiscard]] bool bounds_hit_rate() const { return std::ranges::any_of(requirements_, &Requirement::is_on_hits); }

  /// The largest sampling at which every requirement can still be judged.
  [[nodiscard]] double coarsest_sampling() const;
  /// Whether a single key's loss fails a row. A sample of one key in N can miss 3N of them.
  [[nodiscard]] bool counts_every_key() const;
  /// For a workload that is to be this many times the one simulated.
  void divide_amounts(double growth);
  [[nodiscard]] std::vector<BrokenRule> broken_rules(const Measurement& run) const;

 private:
  std::vector<Requirement> requirements_;
  std::vector<std::string> protected_;
  std::vector<std::string> synthetic_;
  bool allows_refusals_ = false;
  bool has_own_warmup_ = false;
};

}  // namespace evictsim::scenarios
