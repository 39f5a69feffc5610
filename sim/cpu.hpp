#pragma once

#include <algorithm>
#include <tuple>
#include <utility>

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
  /// Runs `action` at no cost, as for keys that are taken to be there already.
  void for_free(auto&& action) {
    const std::pair before{now_, work_};
    action();
    std::tie(now_, work_) = before;
  }

 private:
  Instant now_;
  WorkCounts work_{};
  CostTable costs_;
};

}  // namespace evictsim::sim
