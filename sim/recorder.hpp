#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/cluster.hpp"
#include "sim/outcome.hpp"

namespace evictsim::sim {

/// Watches a cluster as a dashboard would. It stops the requests at each row of the series, at the end of the warm-up
/// and at the end of each second that had any, so that the servers need count nothing by time.
class Recorder {
 public:
  explicit Recorder(Setup setup);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder() = default;

  [[nodiscard]] Cluster& cluster() { return cluster_; }

  void serve(std::span<const Request> batch, std::span<const std::uint32_t> next_uses);
  [[nodiscard]] Reading read(Instant time);
  [[nodiscard]] Outcome so_far();
  [[nodiscard]] Outcome finish(Instant end);

 private:
  /// Something whose misses per second are timed, and whose warm-up is left out: a family, a node, or everything.
  struct Part {
    std::int64_t misses = 0;
    std::int64_t misses_before_second = 0;
    std::int64_t misses_before_window = 0;
    Peaks peaks;
    Reading at_warmup;

    /// Returns the misses per second of the window.
    std::int64_t close_window(std::int64_t seconds);
    void leave_out_warmup(Summary& summary) const;
  };

  [[nodiscard]] Instant next_stop() const { return std::min({second_ends_, next_row_, warmup_ends_}); }
  void stop_until(Instant time);
  void for_each_part(const auto& visit);
  /// Ends the second under way, even if it is not over, and brings the misses of every part up to date.
  void end_second();
  void time_misses();
  void close_window();
  void gather_peaks();
  void add_row();
  void widen_interval();
  void end_warmup();
  [[nodiscard]] Reading read_cluster(Instant time);

  Setup setup_;
  Cluster cluster_;
  Duration second_;  // What stands for one.
  Duration interval_;
  Instant next_row_;
  Instant second_ends_ = never;
  Instant last_second_ended_;
  Instant window_starts_ = never;
  Instant warmup_ends_;
  std::uint32_t served_ = 0;  // The requests that came with a next use.
  std::vector<Reading> series_;
  Peaks row_peaks_;
  Part whole_;
  std::vector<Part> nodes_;
  std::vector<Part> families_;
  std::int64_t misses_in_last_second_ = 0;  // Of the sampled keys.
};

}  // namespace evictsim::sim
