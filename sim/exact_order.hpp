#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <deque>
#include <optional>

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

  void use(KeyAddress key, std::uint32_t next_use);
  void forget(KeyAddress key) { current_.erase(identity(key)); }
  std::optional<KeyAddress> pop();

 private:
  struct Ticket {
    KeyAddress key;
    std::uint32_t next_use;
    std::uint64_t number;

    friend bool operator<(const Ticket& a, const Ticket& b) { return a.next_use < b.next_use; }
  };

  static std::uint64_t identity(KeyAddress key) { return key.hash ^ scramble(key.database); }
  [[nodiscard]] bool is_void(const Ticket& ticket) const;

  bool by_next_use_;
  std::deque<Ticket> tickets_;  // A heap if by next use, else a queue.
  boost::unordered_flat_map<std::uint64_t, std::uint64_t> current_;
  std::uint64_t issued_ = 0;
};

}  // namespace evictsim::sim
