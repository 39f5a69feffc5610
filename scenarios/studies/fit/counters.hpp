#pragma once

#include <cstdint>
#include <functional>

#include "scenarios/studies/fit/trial.hpp"
#include "sim/memory_model.hpp"

namespace evictsim::scenarios::fitting {

/// Kinds of popularity that one operating point cannot tell apart. The last two bound what another size would do.
enum class Shape : std::uint8_t {
  zipf,
  uniform,  ///< Hits are in proportion to the size.
  plateau,  ///< A small hot set among keys that are read once: hits do not depend on the size.
};

/// A workload of one shape that gives the counters of INFO. Formulas for LRU find it, and trials correct them for dead
/// keys, tables and the real policy.
class CounterFit {
 public:
  CounterFit(Shape shape, const Observation& seen, const Scenario& server);

  /// With its hit rate moved by `shift`.
  [[nodiscard]] Explanation explain(double shift = 0) const;

  /// Corrects the formulas in a few rounds of trials, and keeps the best.
  void refine(const std::function<Trial(const Explanation&)>& try_out);

 private:
  /// What the formulas are asked for, so that a trial gives what was observed.
  struct Aims {
    double fills = 0;
    double expiries = 0;
    double key_memory = 0;
    double passing_keys = 0;  ///< Those that are not lasting.
    double ttl_share = 1;
  };

  /// Below 1 is close enough.
  [[nodiscard]] double distance_of(const Figures& simulated) const;
  void correct(const Trial& trial);
  [[nodiscard]] std::vector<RateClass> classes_of(double keys, double requests, double spread) const;
  [[nodiscard]] Population population_named(std::string name, bool has_ttl) const;
  /// Finds the spread, and the TTL or the eviction age, of the keys that come and go. Returns that time.
  double solve(Population& cache, Population& unread, double requests, double misses) const;

  Shape shape_;
  const Observation& seen_;
  sim::Config config_;
  sim::MemoryModel model_;
  double lasting_keys_ = 0;
  double lasting_ttl_ = endless;
  double exponent_ = 0.9;

  Aims aims_;
};

}  // namespace evictsim::scenarios::fitting
