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
  [[nodiscard]] bool empty() const { return last_uses_.size() == 0; }

  /// Fetches what use() and forget() will need.
  void prefetch(KeyAddress key) const { last_uses_.prefetch<3>(identity(key)); }
  void use(KeyAddress key);
  void forget(KeyAddress key);
  /// The key that has gone unused the longest.
  std::optional<KeyAddress> oldest();

 private:
  struct Use {
    Hash hash = no_hash;       ///< See identity().
    std::uint64_t ticket = 0;  ///< Counted from the first that was ever issued.
  };

  /// Tells apart the same key in two databases.
  static Hash identity(KeyAddress key) { return key.hash ^ (scramble(key.database) & ~Hash{1}); }
  void void_ticket(const Use& use) { queue_[use.ticket - dropped_].hash = no_hash; }
  void shorten_queue();

  Keyspace& keyspace_;
  std::vector<KeyAddress> queue_;  // A void ticket has `no_hash`.
  std::uint64_t dropped_ = 0;      // The tickets that came before the queue's first.
  std::size_t passed_ = 0;         // Those at its front that are known to be void.
  std::size_t most_tickets_ = 0;
  OrderedTable<Use> last_uses_;
};

}  // namespace evictsim::sim
