#pragma once

#include <cstdint>
#include <optional>

#include "sim/last_use_order.hpp"
#include "sim/next_use_order.hpp"
#include "sim/policies.hpp"

namespace evictsim::sim {

/// The yardsticks' perfect knowledge: every key, in the order of its last use or of its next.
///
/// Belady is told a key's next read only when the key is used. Those that were there before go in the order of their
/// last use, after the keys that are known never to be read again.
class ExactOrder {
 public:
  ExactOrder(Ranking ranking, Keyspace& keyspace, const Stamps& stamps)
      : stamps_{stamps}, looks_ahead_{ranking == Ranking::belady}, by_last_use_{keyspace}, by_next_use_{keyspace} {
    by_last_use_.adopt_all(stamps);
  }

  [[nodiscard]] bool looks_ahead() const { return looks_ahead_; }

  void prefetch(KeyAddress key) const {
    if (!by_last_use_.empty()) by_last_use_.prefetch(key);
  }
  void use(KeyAddress key, std::uint32_t next_use) {
    if (!looks_ahead_) return by_last_use_.use(key);
    forget(key);
    by_next_use_.add(key, next_use);
  }
  void forget(KeyAddress key) {
    if (!by_last_use_.empty()) by_last_use_.forget(key);
  }
  void pass(std::uint32_t position) { by_next_use_.pass(position); }

  /// The key may have been removed since.
  std::optional<KeyAddress> pop() {
    if (looks_ahead_)
      if (const auto key = by_next_use_.pop(by_last_use_.empty() ? 0 : never_used)) return key;
    // A fill that comes after the key's next read leaves it with no ticket that holds.
    if (by_last_use_.empty()) by_last_use_.adopt_all(stamps_);
    return by_last_use_.pop();
  }

 private:
  const Stamps& stamps_;
  bool looks_ahead_;
  LastUseOrder by_last_use_;
  NextUseOrder by_next_use_;
};

}  // namespace evictsim::sim
