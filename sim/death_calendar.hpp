#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sim/entry.hpp"
#include "sim/units.hpp"

namespace evictsim::sim {

struct DeadKeys {
  std::int64_t keys = 0;
  Bytes bytes;

  void add(const DeadKeys& more) {
    keys += more.keys;
    bytes += more.bytes;
  }
};

/// Resident keys by the series row at which they will first be dead, so that a row needs no pass over the keys.
/// It covers a limited number of rows, and is then started again.
class DeathCalendar {
 public:
  /// Empties the calendar. Its rows will be `first`, `first + interval`, and so on.
  void restart(Instant first, Duration interval) {
    rows_.assign(row_count, {});
    first_ = first;
    interval_ = interval;
    end_ = first + interval * std::min<std::int64_t>(row_count - 1, (never - first) / interval);
    current_ = 0;
  }

  [[nodiscard]] bool has_row(Instant time, Duration interval) const {
    return interval == interval_ && time >= first_ + interval * current_ && time <= end_ &&
           (time - first_) % interval == Duration::zero();
  }
  [[nodiscard]] bool covers(Deadline deadline) const { return moment_of_death(deadline) <= end_; }
  void invalidate() { *this = {}; }

  /// Negative amounts take a key off.
  void add(Deadline deadline, DeadKeys amount) {
    if (!covers(deadline)) return;
    const std::int64_t row = (moment_of_death(deadline) - first_ + interval_ - 1ns) / interval_;
    rows_[static_cast<std::size_t>(std::max(row, current_))].add(amount);
  }

  /// `time` must be a row.
  DeadKeys dead_at(Instant time) {
    for (; first_ + interval_ * current_ < time; ++current_) rows_[current_ + 1].add(rows_[current_]);
    return rows_[current_];
  }

 private:
  static constexpr std::size_t row_count = 1024;
  std::vector<DeadKeys> rows_;
  Instant first_;
  Instant end_ = Instant::min();
  Duration interval_{};
  std::int64_t current_ = 0;  // Earlier rows have been folded into this one.
};

}  // namespace evictsim::sim
