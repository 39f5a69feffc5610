#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/keyspace.hpp"
#include "sim/stamps.hpp"

namespace evictsim::sim {

/// Keys in the order of their last use. A use adds a ticket to a queue and voids the key's earlier one, so nothing is
/// ever searched for in the queue.
class LastUseOrder {
 public:
  explicit LastUseOrder(Keyspace& keyspace);

  /// Takes in the keys that are already there.
  void adopt_all(const Stamps& stamps);
  [[nodiscard]] bool empty() const { return current_.size() == 0; }

  /// Fetches what use() and forget() will need.
  void prefetch(KeyAddress key) const { current_.prefetch<3>(identity(key)); }
  void use(KeyAddress key);
  void forget(KeyAddress key);
  /// The key that has gone unused the longest, which must then be forgotten.
  std::optional<KeyAddress> pop();

 private:
  struct Ticket {
    Hash hash = no_hash;  ///< See identity().
    std::uint32_t number = 0;
    std::uint8_t database = 0;

    [[nodiscard]] KeyAddress key() const { return {identity({hash, database}), database}; }
  };

  /// Tells apart the same key in two databases. It is its own inverse.
  static Hash identity(KeyAddress key) { return key.hash ^ (scramble(key.database) & ~Hash{1}); }
  [[nodiscard]] bool is_void(const Ticket& ticket) const;
  void drop_void_tickets();

  Keyspace& keyspace_;
  std::vector<Ticket> queue_;
  std::size_t taken_ = 0;  // From the front of the queue.
  std::size_t most_tickets_ = 0;
  OrderedTable<Ticket> current_;
  std::uint32_t issued_ = 0;  // Void tickets are dropped long before it wraps round.
};

}  // namespace evictsim::sim
