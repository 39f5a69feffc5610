#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "sim/settings.hpp"
#include "sim/units.hpp"

namespace evictsim::sim {

/// CONFIG SET. `config` is the whole configuration from then on.
struct ChangeSettings {
  Config config;
};

/// FLUSHALL, or FLUSHDB of one database.
struct Flush {
  std::optional<std::uint8_t> database;
};

/// A client that walks every database with SCAN, which deletes the dead keys that it passes.
struct ScanSweep {
  std::int64_t keys_per_call = 1000;
  Duration pause = 10ms;  ///< Between calls.
  bool repeats = false;   ///< Starts again at the end.
};

/// Clients hold this much in buffers from now on; zero releases it.
struct ClientBuffers {
  Bytes held;
};

/// BGSAVE: a stall, then a child during whose life nothing is touched and tables resize late.
struct Fork {
  Duration lasts = 10s;
};

enum class Persistence : std::uint8_t { none, rdb, aof };

/// The server stops, stays down, then loads what it saved as it stopped. Until it is up, reads miss and writes fail.
struct Restart {
  Persistence from = Persistence::rdb;
  Duration downtime{};
};

/// The replica becomes the primary, without the writes still on their way to it.
struct Failover {};

/// An event happens on every primary of a cluster.
struct Event {
  Instant at;
  std::variant<ChangeSettings, Flush, ScanSweep, ClientBuffers, Fork, Restart, Failover> action;
};

}  // namespace evictsim::sim
