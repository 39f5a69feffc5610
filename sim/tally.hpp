#pragma once

#include <optional>
#include <vector>

#include "sim/latency_meter.hpp"
#include "sim/outcome.hpp"

namespace evictsim::sim {

struct FamilyTally {
  KeyCounters counters;
  SecondsHistogram eviction_idle;
  std::optional<Instant> first_live_eviction;
  std::optional<Instant> first_eviction;
  Histogram expiry_delay;
  std::optional<Instant> first_rejected_write;
  ByTtl<ByTag<std::int64_t>> tagged_misses;

  void count_miss(const Request& read) {
    ++counters.keyspace_misses;
    if (read.tag != SampleTag::none) [[unlikely]]
      ++tagged_misses[std::size_t{read.tagged_with_ttl}][read.tag];
  }
};

/// What one server has counted. Counters, first times and admissions run from time zero; the rest starts again when the
/// warm-up ends.
struct Tally {
  std::vector<FamilyTally> families;
  ServerCounters server;
  Bytes peak_memory;  ///< Since it was last collected.
  Highlights highlights;
  std::vector<StoryLine> story;
  LatencyMeter latency;
  Admissions admissions;

  void note_stall(Instant from, Instant to, Cause cause) {
    if (to - from > highlights.worst_stall.length) highlights.worst_stall = {from, to - from, cause};
  }

  /// In a sample, work that is cut to the sample's size stands for a stall that is `length` long, and for its wait.
  void note_unsampled_stall(Instant from, Duration length, Cause cause) {
    note_stall(from, from + length, cause);
    latency.add(length);
  }

  void end_warmup() {
    for (FamilyTally& family : families) {
      family.eviction_idle = {};
      family.expiry_delay = {};
      family.tagged_misses = {};
    }
    latency = {};
    highlights = {};
  }
};

}  // namespace evictsim::sim
