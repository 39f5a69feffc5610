#pragma once

#include <algorithm>
#include <cstdint>
#include <queue>
#include <tuple>
#include <vector>

#include "sim/units.hpp"

namespace evictsim::sim {

enum class Task : std::uint8_t { cron, evict_more, free_in_background, fill, event, end_fork };

struct Timer {
  Instant at;
  std::uint64_t order = 0;  ///< Timers that are due together run in the order they were set.
  Task task = Task::cron;
  std::size_t subject = 0;  ///< Which fill or event.
};

/// Everything that the server will do unasked. Requests never enter this queue: each compares its time with wake_at().
class Timers {
 public:
  [[nodiscard]] Instant next() const { return queue_.empty() ? never : queue_.top().at; }
  [[nodiscard]] Instant wake_at() const { return wake_at_; }

  void set(Instant at, Task task, std::size_t subject = 0) {
    queue_.push({at, ++set_so_far_, task, subject});
    wake_at_ = std::min(wake_at_, at);
  }

  Timer pop() {
    const Timer timer = queue_.top();
    queue_.pop();
    return timer;
  }

  /// Brings wake_at() up to date. Work that needs a request to turn the event loop is due from `on_request`.
  void sleep(Instant on_request) { wake_at_ = std::min(next(), on_request); }

 private:
  struct Later {
    bool operator()(const Timer& a, const Timer& b) const { return std::tie(a.at, a.order) > std::tie(b.at, b.order); }
  };
  Instant wake_at_ = never;
  std::priority_queue<Timer, std::vector<Timer>, Later> queue_;
  std::uint64_t set_so_far_ = 0;
};

}  // namespace evictsim::sim
