#pragma once

#include <memory>

#include "workloads/traces/formats.hpp"

namespace evictsim::workloads {

/// The dump that a recording follows, as far as it tells which keys existed.
struct DumpEvidence {
  const DumpSizes* sizes = nullptr;
  Instant time_zero;   ///< The dump's, on the recording's clock.
  Duration gap = 24h;  ///< From the dump to the first request.
};

/// Only pairing knows what a key holds, so a reader marks the read, deletion or pop whose value the next request
/// writes. The server ignores the flag on those commands.
inline void mark_as_source_of_copy(sim::Request& request) { request.keep_ttl = true; }
[[nodiscard]] inline bool is_source_of_copy(const sim::Request& request) {
  return request.keep_ttl && (request.command == sim::Command::get || request.command == sim::Command::del ||
                              request.command == sim::Command::pop);
}

/// Likewise the read of a GETSET, which no refill follows.
inline void mark_as_part_of_write(sim::Request& read) { read.condition = sim::Condition::if_present; }
[[nodiscard]] inline bool is_part_of_write(const sim::Request& request) {
  return request.command == sim::Command::get && request.condition == sim::Condition::if_present;
}

/// A recording holds a refill only where the recorded cache missed, which says nothing of another cache. This drops
/// each refill, and has every read say what the client would write after a miss.
[[nodiscard]] std::unique_ptr<TraceReader> pair_fills(std::unique_ptr<TraceReader> recording, Fills fills,
                                                      const TraceOptions& options, const DumpEvidence& dump);

}  // namespace evictsim::workloads
