#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "scenarios/studies/fit/residence.hpp"
#include "workloads/generators/family.hpp"

namespace evictsim::scenarios::fitting {

/// Keys that are each asked for at one rate.
struct RateClass {
  double keys = 0;
  double rate = 0;

  [[nodiscard]] double requests() const { return keys * rate; }
};

/// A family while it is being fitted.
struct Population {
  workloads::Family family;  ///< Without its keys, popularity, rate and TTL.
  std::vector<RateClass> classes;
  std::optional<double> zipf;                      ///< The law that `classes` were drawn from, if any.
  double one_off_rate = 0;                         ///< In place of classes: requests, each for a new key.
  std::vector<workloads::Choice> ttls{{endless}};  ///< The weights add up to 1.
  RequestMix mix;

  [[nodiscard]] double requests() const;
};

using Workload = std::vector<Population>;

/// What some keys add to a server in the long run.
struct Load {
  double keys = 0;
  double misses = 0;
  double expiries = 0;

  void add(const Load& other, double times);
};

/// A rate that stands for keys that are asked for only once.
inline constexpr double once = 1e-10;

[[nodiscard]] Load load_of(const Population& population, double rate, EvictionRisk risk);
[[nodiscard]] Load load_of(const Population& population, EvictionRisk risk);

/// The requests a second whose key had gone unused for longer than `gap`. An LRU cache that evicts at that age misses
/// just these.
[[nodiscard]] double rate_past(const std::vector<RateClass>& classes, double gap);

[[nodiscard]] std::vector<RateClass> zipf_classes(double keys, double exponent, double requests);

/// Sets both the population's mix and its family's, from rates.
void set_mix(Population& population, double reads, double writes, double deletes);

/// The same keys and TTLs under another name, for requests that are each for a new key.
[[nodiscard]] Population one_off_stream(const Population& like, double rate, bool is_read);

/// Reads that miss and are never filled.
[[nodiscard]] Population absent_keys(double rate);

[[nodiscard]] double rounded(double number, int digits = 4);

}  // namespace evictsim::scenarios::fitting
