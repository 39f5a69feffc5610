#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/keyspace.hpp"

namespace evictsim::sim {

/// Keys by the position of their next read among the requests. A ticket holds until that position is reached, and from
/// then on ranks below all that hold, so a key's earlier tickets never have to be found.
class NextUseOrder {
 public:
  explicit NextUseOrder(const Keyspace& keyspace) : keyspace_{keyspace} {}

  void add(KeyAddress key, std::uint32_t next_use);
  /// The requests before `position` have all been served.
  void pass(std::uint32_t position) { passed_ = position; }
  /// The key whose next read is furthest off, unless that is before `least`. It may have been removed since.
  std::optional<KeyAddress> pop(std::uint32_t least);

 private:
  struct Ticket {
    Hash hash = no_hash;
    std::uint32_t next_use = 0;
    std::uint32_t database = 0;

    [[nodiscard]] KeyAddress key() const { return {hash, database}; }
    friend bool operator<(const Ticket& a, const Ticket& b) { return a.next_use < b.next_use; }
  };

  /// Drops the tickets that no longer hold, and parts the rest into near and far.
  void sort_out();
  void keep_one_ticket_a_key();

  const Keyspace& keyspace_;
  std::vector<Ticket> near_;        // In no order: most keys are read again long before their turn could come.
  std::vector<Ticket> far_;         // A heap.
  std::optional<Ticket> newcomer_;  // The furthest ticket is often the newest, so a far one waits outside the heap.
  std::uint32_t least_far_ = 0;
  std::uint32_t passed_ = 0;
  std::size_t most_tickets_ = 0;
};

}  // namespace evictsim::sim
