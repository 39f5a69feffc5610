#pragma once

#include <cstdint>
#include <deque>

#include "sim/keyspace.hpp"
#include "sim/setup.hpp"
#include "sim/stamps.hpp"

namespace evictsim::sim {

/// A copy of the primary's keys that trails it by the lag. It never expires or evicts a key itself, and its stamps know
/// only of writes and of its own reads.
class Replica {
 public:
  Replica(const Setup& setup, const Config& config, const Keyspace& primary, const Stamps& stamps);
  Replica(const Replica&) = delete;
  Replica& operator=(const Replica&) = delete;
  ~Replica() = default;

  void configure(const Config& config);

  void send_write(Instant now, std::uint8_t database, const Entry& entry, Deadline deadline);
  void send_delete(Instant now, std::uint8_t database, Hash hash);
  void send_flush(Instant now, std::uint8_t database);

  /// Whether a read at `now` hits. A dead key stays, but is hidden.
  bool read(Instant now, std::uint8_t database, Hash hash, bool touches);

  /// The keys as they are at `now`.
  Keyspace& keyspace_at(Instant now);

 private:
  enum class Action : std::uint8_t { write, erase, flush };
  struct Message {
    Instant arrives;
    Entry entry;
    Deadline deadline;
    Action action;
    std::uint8_t database;
  };

  void send(Instant now, Message message);
  void apply(const Message& message);

  Duration lag_;
  bool gets_deadlines_;
  Cpu cpu_{CostTable{}};
  Keyspace keyspace_;
  Stamps stamps_;
  std::deque<Message> on_the_way_;
};

}  // namespace evictsim::sim
