#pragma once

#include <cstdint>

#include "scenarios/studies/fit/trial.hpp"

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

  /// Takes in a trial of explain(). Returns false if that was close enough, and nothing was changed.
  bool correct(const Trial& trial);

 private:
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

  // What the formulas are asked for, so that a trial gives what was observed.
  double fills_;
  double expiries_;
  double passing_keys_;
  double ttl_share_ = 1;
  double key_memory_;
};

}  // namespace evictsim::scenarios::fitting
