#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "sim/request.hpp"

namespace evictsim::workloads {

/// Turns round a table that starts with its newest row, as log searches export them. It holds the rows for as long as
/// their times mostly fall, which in any other table is not past the first few.
class Reversal {
 public:
  static constexpr std::size_t max_requests = 30'000'000;

  struct Rows {
    std::vector<sim::Request> requests;
    std::int64_t earliest_line = 0;
    std::vector<std::uint32_t> pairs;  ///< At each start two requests that came from one row, and keep their order.
  };

  [[nodiscard]] bool is_holding() const { return is_holding_; }
  [[nodiscard]] bool is_past_limit() const { return held_ > max_requests; }

  /// Takes the next requests of the file.
  void add(Rows rows);
  void note_end();

  /// Whether it has stopped holding, and has some left to give.
  [[nodiscard]] bool has_next() const { return !is_holding_ && !blocks_.empty(); }
  [[nodiscard]] Rows next();

 private:
  std::deque<Rows> blocks_;
  std::size_t held_ = 0;
  std::int64_t rises_ = 0;
  std::int64_t falls_ = 0;
  bool is_holding_ = true;
  bool is_backwards_ = false;
};

}  // namespace evictsim::workloads
