#pragma once

#include <memory>
#include <optional>
#include <span>

#include "sim/outcome.hpp"
#include "sim/request.hpp"
#include "sim/setup.hpp"

namespace evictsim::sim {

class Recorder;

/// One deployment, a server or a cluster, on its own virtual clock. This is the engine's whole interface.
class Simulation {
 public:
  explicit Simulation(Setup setup);
  Simulation(Simulation&& other) noexcept;
  Simulation& operator=(Simulation&& other) noexcept;
  ~Simulation();

  /// A warm start, before the first request. As in a server's own loading, nothing is evicted meanwhile. Keys that are
  /// already dead stay, as they were resident in the server that saved them.
  void load(std::span<const StoredKey> keys);

  /// Serves requests in time order. Under the belady policy, `next_uses` holds for each request the position in the
  /// whole run of the next read of its key, or `never_used`.
  /// Throws std::length_error past max_series_rows.
  void serve(std::span<const Request> batch, std::span<const std::uint32_t> next_uses = {});

  /// Lets time pass up to `time`, and reads the server as INFO would, with counters from time zero.
  [[nodiscard]] Reading read(Instant time);

  /// A quick look at the totals and the families: their first times and, after the warm-up, their key counters.
  [[nodiscard]] Outcome so_far() const;

  /// A resident key, dead or alive, without touching it.
  [[nodiscard]] std::optional<KeyState> inspect(KeyId key, std::uint8_t database = 0) const;

  /// Lets time pass up to `end`, and sums up. Call it once, last.
  [[nodiscard]] Outcome finish(Instant end);

 private:
  std::unique_ptr<Recorder> recorder_;
};

}  // namespace evictsim::sim
