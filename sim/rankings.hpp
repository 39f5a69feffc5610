#pragma once

#include "sim/eviction_pool.hpp"
#include "sim/keyspace.hpp"
#include "sim/stamps.hpp"

/// How the pooled policies score a sampled key of either table. The highest score is evicted first.
namespace evictsim::sim {

inline Entry* entry_of(const Database& /*database*/, Entry* entry) { return entry; }
inline Entry* entry_of(const Database& database, const TtlEntry* ttl) { return database.keys.slots().find(ttl->hash); }

/// LRU, and LRM, whose stamps only writes refresh.
struct ByIdleTime {
  static constexpr bool reads_entry = true;
  const Stamps& stamps;

  [[nodiscard]] EvictionPool::Score score(const Database& database, auto& slot) const {
    return stamps.idle_seconds(*entry_of(database, &slot));
  }
};

struct ByFrequency {
  static constexpr bool reads_entry = true;
  const Stamps& stamps;

  [[nodiscard]] EvictionPool::Score score(const Database& database, auto& slot) const {
    return 255 - stamps.counter(*entry_of(database, &slot));
  }
};

/// LFU in a server whose sampling restamps. Keys that are sampled more than once a period then never decay.
struct ByRestampedFrequency {
  static constexpr bool reads_entry = true;
  const Stamps& stamps;

  [[nodiscard]] EvictionPool::Score score(const Database& database, auto& slot) const {
    Entry& entry = *entry_of(database, &slot);
    stamps.restamp_counter(entry);
    return ByFrequency{stamps}.score(database, entry);
  }
};

struct ByDeadline {
  static constexpr bool reads_entry = false;
  const Stamps& stamps;

  static EvictionPool::Score score(const Database& /*database*/, const TtlEntry& ttl) {
    return (no_deadline - ttl.deadline()).count();
  }
};

}  // namespace evictsim::sim
