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

/// A recording holds a refill only where the recorded cache missed, which says nothing of another cache. This drops
/// each refill, and has every read say what the client would write after a miss.
[[nodiscard]] std::unique_ptr<TraceReader> pair_fills(std::unique_ptr<TraceReader> recording, Fills fills,
                                                      const TraceOptions& options, const DumpEvidence& dump);

}  // namespace evictsim::workloads
