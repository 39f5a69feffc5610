#pragma once

// Rates here are per second and times are seconds, as plain numbers: they go straight into exponentials.
namespace evictsim::scenarios::fitting {

/// Stands for no TTL, and keeps the formulas finite.
inline constexpr double endless = 1e13;

/// The shares of a key's requests that are cache-aside reads and overwrites. The rest delete it.
struct RequestMix {
  double reads = 1;
  double writes = 0;
};

/// Sampled LRU, seen from one key. The pool evicts whichever sampled key has been idle past a threshold, so a key is
/// safe until then, and afterwards goes at the rate at which it is sampled.
struct EvictionRisk {
  double safe_for = endless;
  double hazard = 0;
};

/// The long-run life of a key with Poisson requests, as a renewal process. A cycle starts at a write, goes on through
/// hits, and ends at the next write, a deletion, an eviction or the deadline.
class Residence {
 public:
  Residence(double rate, RequestMix mix, double ttl, EvictionRisk risk);

  /// The chance that the key is resident and alive.
  [[nodiscard]] double resident() const { return cycles_ * lifetime_; }
  /// That it is, and has been idle for between these times.
  [[nodiscard]] double idle_between(double from, double to) const { return cycles_ * time_idle_between(from, to); }
  /// That it is, and had between these times left to live when it was last touched.
  [[nodiscard]] double touched_with_left_between(double from, double to) const;

  [[nodiscard]] double misses() const;
  [[nodiscard]] double expiries() const;

 private:
  /// The integral of the chance to be still idle and not evicted, and its centre of mass.
  struct Wait {
    double time = 0;
    double centre = 0;
  };

  [[nodiscard]] Wait wait_between(double from, double to) const;
  /// The touches expected in a cycle's first `age` seconds, its write included.
  [[nodiscard]] double touches_by(double age) const;
  [[nodiscard]] double time_idle_between(double from, double to) const;

  double rate_;
  RequestMix mix_;
  double ttl_;
  EvictionRisk risk_;
  double hit_chance_ = 0;  ///< That a touch is followed by a hit.
  double mean_gap_ = 0;    ///< Before such a hit.
  double lifetime_ = 0;    ///< Of a cycle.
  double cycles_ = 0;      ///< Per second.
};

}  // namespace evictsim::scenarios::fitting
