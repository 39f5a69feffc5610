#pragma once

#include <optional>
#include <vector>

#include "sim/latency_meter.hpp"
#include "sim/outcome.hpp"

namespace evictsim::sim {

struct FamilyTally {
  KeyCounters counters;
  Histogram eviction_idle;
  Histogram expiry_delay;
  std::optional<Instant> first_eviction;
  std::optional<Instant> first_live_eviction;
  std::optional<Instant> first_rejected_write;
};

/// What one server has counted. Counters and first times run from time zero; the rest starts again when the warm-up
/// ends.
struct Tally {
  std::vector<FamilyTally> families;
  ServerCounters server;
  Bytes peak_memory;  ///< Since it was last collected.
  Highlights highlights;
  std::vector<StoryLine> story;
  LatencyMeter latency;

  void note_stall(Instant from, Instant to, Cause cause) {
    if (to - from > highlights.worst_stall.length) highlights.worst_stall = {from, to - from, cause};
  }

  /// In a sample, work that is cut to the sample's size stands for a stall that is `length` long, and for its wait.
  void note_unsampled_stall(Instant from, Duration length, Cause cause) {
    note_stall(from, from + length, cause);
    latency.add(length);
  }

  void end_warmup() {
    for (FamilyTally& family : families) family.eviction_idle = family.expiry_delay = {};
    latency = {};
    highlights = {};
  }
};

}  // namespace evictsim::sim
