#pragma once

#include <cstddef>

#include "sim/events.hpp"
#include "sim/store.hpp"

/// What operators and maintenance do to a server's keys.
namespace evictsim::sim {

void flush(Store& store, const Flush& event);

struct ScanPosition {
  std::size_t database = 0;
  Hash cursor = 0;
};

/// One SCAN call. False once it has passed the last key of the last database, when `position` is at the start again.
bool scan_once(Store& store, const ScanSweep& sweep, ScanPosition& position);

/// Stops the server and starts it again. The clock ends at the moment that it is ready.
void restart(Store& store, const Restart& event);

/// Makes the replica's keys the primary's. Nothing happens without a replica.
void fail_over(Store& store);

}  // namespace evictsim::sim
