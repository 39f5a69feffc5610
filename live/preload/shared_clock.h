#pragma once

#include <stdint.h>

/// The page through which this program drives the clock of a server that it started. Times are nanoseconds.
/// The two sides take turns, a request and then its reply, so the page needs no lock.
struct SharedClock {
  int64_t now;           ///< Unix time, as the server sees it.
  int64_t idle_until;    ///< The server lets idle time pass up to here before it reads another request.
  int64_t work;          ///< The main thread's CPU time so far.
  int64_t longest_turn;  ///< The most work between two waits of the event loop.
  bool frozen;           ///< Work does not move the clock.
  bool holds_child;      ///< A forked child does nothing until it is killed.
  int32_t child;         ///< The process ID of the held child.
  bool attached;         ///< The event loop has waited on this clock.
};

/// The environment variable that holds the page's file descriptor.
#define SHARED_CLOCK_VARIABLE "EVICTSIM_CLOCK_FD"
