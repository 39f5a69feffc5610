#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "sim/request.hpp"

namespace evictsim::workloads {

/// Sorts requests that are slightly out of order, by holding the latest ones back. Those in order are never copied.
class TimeOrder {
 public:
  static constexpr std::size_t window = 100'000;

  /// If `spreads`, requests that share a whole second are spaced evenly over it.
  explicit TimeOrder(bool spreads) : spreads_{spreads} {}

  /// Takes requests that are in order among themselves, and leaves an empty vector to reuse.
  /// Any that are earlier than `passed()` are moved to that time.
  void add(std::vector<sim::Request>& requests);

  [[nodiscard]] bool is_full() const { return held_ >= window; }
  /// The earliest requests, valid until the next call of anything. Empty if none is held.
  [[nodiscard]] std::span<sim::Request> take();

  [[nodiscard]] Instant passed() const { return passed_; }
  [[nodiscard]] std::int64_t moved() const { return moved_; }

 private:
  void merge(std::vector<sim::Request>& requests);
  void spread(std::span<sim::Request> requests);
  [[nodiscard]] std::int64_t count_held(Instant time) const;

  bool spreads_;
  std::deque<std::vector<sim::Request>> blocks_;
  std::vector<sim::Request> taken_;
  std::vector<sim::Request> displaced_;
  std::size_t held_ = 0;
  Instant passed_ = Instant::min();
  std::int64_t moved_ = 0;

  Instant second_ = Instant::min();
  Instant last_spread_ = Instant::min();
  std::int64_t spread_in_second_ = 0;
  Duration step_{};
};

}  // namespace evictsim::workloads
