#pragma once

#include <algorithm>
#include <cstdint>

#include "sim/hash_table.hpp"

namespace evictsim::sim {

struct ScanProgress {
  std::int64_t keys = 0;
  std::int64_t buckets = 0;
};

/// Visits whole buckets in SCAN order from `cursor` until `goal`'s keys or buckets are reached, or the table ends, when
/// the cursor is zero again. `visit` must leave the table alone.
template <class Slot>
ScanProgress scan(const HashTable<Slot>& table, Hash& cursor, ScanProgress goal, auto&& visit) {
  const BucketArray& array = table.scanned_array();
  const auto first = static_cast<std::int64_t>(array.index_of(cursor));
  cursor &= ~array.within;
  Hash last = no_hash - 1;
  if (first + goal.buckets < array.buckets) last = cursor + static_cast<Hash>(goal.buckets) * (array.within + 1) - 1;
  std::int64_t keys = 0;
  auto walk = table.slots().walk_from(cursor);
  for (const Slot* slot = &walk.next(); slot->hash <= last; slot = &walk.next()) {
    visit(*slot);
    if (++keys == goal.keys) last = std::min(last, slot->hash | array.within);
  }
  cursor = (last | 1) + 1;
  return {.keys = keys, .buckets = static_cast<std::int64_t>(array.index_of(last)) - first + 1};
}

}  // namespace evictsim::sim
