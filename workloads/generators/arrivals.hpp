#pragma once

#include <cstdint>
#include <vector>

#include "workloads/generators/family.hpp"
#include "workloads/generators/random_stream.hpp"

namespace evictsim::workloads {

inline constexpr double max_rate = 1e9;

/// A time during which a family's rate holds still.
struct SteadyRate {
  double per_second = 0;
  Instant until = never;
};

/// About how many requests the family's traffic makes before `end`.
[[nodiscard]] double expected_requests(const Family& family, Instant end);

/// When one family's requests arrive. The times do not depend on how they are asked for.
class ArrivalClock {
 public:
  /// Only one request in `sampling` is made. The family must outlive the clock.
  ArrivalClock(const Family& family, std::int64_t sampling, std::uint64_t seed);

  [[nodiscard]] const SteadyRate& rate() const { return rate_; }

  /// Appends a copy of `pattern` for each arrival before `end`, which is no later than rate().until.
  void advance(Instant end, const sim::Request& pattern, std::vector<sim::Request>& requests);

 private:
  void change_rate(Instant time);

  const Family* family_;
  double share_;
  RandomStream random_;
  SteadyRate rate_;
  Instant since_;
  double next_ = 0;  ///< The next arrival, in mean gaps after `since_`.
};

}  // namespace evictsim::workloads
