#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <span>
#include <vector>

#include "scenarios/studies/fit/bins.hpp"
#include "scenarios/studies/fit/population.hpp"

namespace evictsim::scenarios::fitting {

/// Times how long each request's key then goes unused, by family, on a sample of the keys that keeps memory bounded.
class ReuseGaps {
 public:
  void add(std::span<const sim::Request> requests);
  /// Counts each key's last request as unused until `end`.
  void finish(Instant end);

  /// Sets the popularity that gives a family's gaps: Zipf's law if that will do, else classes of keys.
  /// Returns the requests a second that are for keys unseen in the last `span`.
  double fit(Population& population, std::size_t family, double requests, double span) const;

 private:
  struct LastUse {
    Instant at;
    std::uint16_t family = 0;
  };

  [[nodiscard]] bool is_sampled(std::uint64_t hash) const { return (hash & (sampling_ - 1)) == 0; }
  void count(const LastUse& use, Instant until);

  boost::unordered_flat_map<std::uint64_t, LastUse> last_uses_;
  std::uint64_t sampling_ = 1;
  std::vector<Bins> gaps_;    ///< By family, in microseconds.
  std::vector<double> keys_;  ///< By family.
};

}  // namespace evictsim::scenarios::fitting
