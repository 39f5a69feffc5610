#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/eviction_pool.hpp"
#include "sim/keyspace.hpp"
#include "sim/policies.hpp"
#include "sim/stamps.hpp"

namespace evictsim::sim {

/// The yardsticks' perfect knowledge: every key, in the order of its last use or of its next.
/// A use adds a ticket and voids the key's earlier one, so nothing is ever searched for in the queue.
class ExactOrder {
 public:
  /// Takes in the keys that are already there.
  ExactOrder(Ranking ranking, Keyspace& keyspace, const Stamps& stamps);

  /// Fetches what use() will need.
  void prefetch(KeyAddress key) const { current_.prefetch<3>(identity(key)); }
  void use(KeyAddress key, std::uint32_t next_use);
  void forget(KeyAddress key);
  std::optional<KeyAddress> pop();

 private:
  struct Ticket {
    Hash hash = no_hash;     ///< See identity().
    std::uint32_t rank = 0;  ///< The position of the next use, or the number of the last.
    std::uint8_t database = 0;

    friend bool operator<(const Ticket& a, const Ticket& b) { return a.rank < b.rank; }
  };

  /// Tells apart the same key in two databases. It is its own inverse.
  static Hash identity(KeyAddress key) { return key.hash ^ (scramble(key.database) & ~Hash{1}); }
  [[nodiscard]] bool is_void(const Ticket& ticket) const;
  Ticket take_first();
  /// Drops the void ones. There must be a key.
  void renew_tickets();

  bool by_next_use_;
  Keyspace& keyspace_;
  std::vector<Ticket> tickets_;  // A heap if by next use, else a queue.
  std::size_t taken_ = 0;        // From the front of the queue.
  std::size_t most_tickets_ = 0;
  std::uint32_t least_ticketed_ = 0;  // A key of lower rank has no ticket.
  OrderedTable<Ticket> current_;
  std::uint32_t issued_ = 0;  // Void tickets are dropped long before it wraps round.
};

}  // namespace evictsim::sim
