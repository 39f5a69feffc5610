#pragma once

#include <cstdint>
#include <vector>

#include "sim/admissions.hpp"

namespace evictsim::scenarios {

/// What has been tried since a key was last deleted. It is back unless every one of those writes was refused.
struct Wait {
  Instant since;        ///< The first write.
  Instant known_until;  ///< From then on it may be gone for another reason, such as its TTL.
  std::uint32_t writes = 0;
  sim::Admissions::SizeClass size{};  ///< Of the latest.

  [[nodiscard]] bool has_ttl() const { return known_until != never; }
  /// Takes in the key's next request.
  void follow(const sim::Request& request);
};

/// A fair draw of one group's reads of waiting keys, from which their misses on any server can be worked out.
class WaitingReads {
 public:
  /// Whether the read is kept.
  bool offer(Instant at, const Wait& wait);
  [[nodiscard]] std::size_t size() const { return reads_.size(); }
  /// Keeps half as many, from now on too. Returns how many it dropped.
  std::size_t halve();

  struct Misses {
    double reads = 0;
    double misses = 0;
  };
  /// Of the reads offered from `from` until `to`. Those of which the admissions say nothing miss at `usual_share`.
  [[nodiscard]] Misses misses(const sim::Admissions& admissions, Instant from, Instant to, double usual_share) const;

 private:
  struct Read {
    Instant at;
    Instant since;
    std::uint32_t writes = 0;
    sim::Admissions::SizeClass size{};
    std::uint8_t halvings_survived = 0;
  };

  std::vector<Read> reads_;
  std::uint64_t offered_ = 0;
  int halvings_ = 0;
};

}  // namespace evictsim::scenarios
