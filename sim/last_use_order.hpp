#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/keyspace.hpp"
#include "sim/stamps.hpp"

namespace evictsim::sim {

/// Keys in the order of their last use. A use only gives its key the next ticket; the keys are lined up, a stretch of
/// tickets at a time, when their turn to be evicted is near.
class LastUseOrder {
 public:
  explicit LastUseOrder(Keyspace& keyspace);

  /// Takes in the keys that are already there.
  void adopt_all(const Stamps& stamps);
  [[nodiscard]] bool empty() const { return last_uses_.size() == 0; }

  /// Fetches what use() and forget() will need.
  void prefetch(KeyAddress key) const { last_uses_.prefetch<2>(identity(key)); }
  void use(KeyAddress key);
  void forget(KeyAddress key);
  /// The key that has gone unused the longest, which the caller must then forget.
  std::optional<KeyAddress> pop();

 private:
  struct Use {
    Hash hash = no_hash;  ///< See identity().
    std::uint64_t ticket_and_database = 0;

    [[nodiscard]] std::uint64_t ticket() const { return ticket_and_database / max_databases; }
    [[nodiscard]] KeyAddress key() const {
      const std::size_t database = ticket_and_database % max_databases;
      return {identity({hash, database}), database};
    }
  };

  /// Tells apart the same key in two databases. It is its own inverse.
  static Hash identity(KeyAddress key) { return key.hash ^ (scramble(key.database) & ~Hash{1}); }
  void line_up();

  Keyspace& keyspace_;
  OrderedTable<Use> last_uses_;
  std::uint64_t issued_ = 0;
  std::uint64_t lined_up_ = 0;  // The tickets before this one are in the queue, or have been through it.
  std::vector<Use> queue_;      // Some of its keys have been used again since.
  std::size_t passed_ = 0;
};

}  // namespace evictsim::sim
