#pragma once

#include <algorithm>

#include "sim/costs.hpp"
#include "sim/units.hpp"

namespace evictsim::sim {

/// The server's one thread. Work moves its clock, so whatever comes next has to wait.
class Cpu {
 public:
  explicit Cpu(const CostTable& costs) : costs_{costs} {}

  [[nodiscard]] Instant now() const { return now_; }
  [[nodiscard]] const WorkCounts& work() const { return work_; }
  [[nodiscard]] Duration price(Work work) const { return costs_[work]; }

  void spend(Work work, std::int64_t units = 1) {
    work_[work] += units;
    now_ += costs_[work] * units;
  }
  void idle_until(Instant time) { now_ = std::max(now_, time); }
  /// Takes back the time since `time`, for work that the run counts but does not wait for.
  void rewind_to(Instant time) { now_ = time; }

 private:
  Instant now_;
  WorkCounts work_{};
  CostTable costs_;
};

}  // namespace evictsim::sim
