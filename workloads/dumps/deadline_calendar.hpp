#pragma once

#include <cstdint>
#include <vector>

#include "sim/units.hpp"

namespace evictsim::workloads {

/// A short stretch in which far more keys fall due than around it.
struct DeadlineCliff {
  Instant at;
  Duration lasts{};
  std::int64_t keys = 0;
};

/// How many keys fall due when: by the second for two days, and by the minute for a year.
class DeadlineCalendar {
 public:
  void add(Instant deadline);

  /// Those of at least `least_keys`, the largest first.
  [[nodiscard]] std::vector<DeadlineCliff> cliffs(std::int64_t least_keys) const;

 private:
  std::vector<std::int64_t> by_second_;
  std::vector<std::int64_t> by_minute_;
};

}  // namespace evictsim::workloads
