#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>

#include "sim/hash_table.hpp"
#include "sim/random.hpp"

/// How the server picks keys from a table that is not empty. A key's chance depends on its neighbours, and evictions
/// thin neighbourhoods out, so uniform picks would give other hit rates.
namespace evictsim::sim {

/// The cache lines that a default sample spans.
template <class Slot>
inline constexpr int sample_lines = sizeof(Slot) / 4;

/// Reservoir sampling: the `seen`-th key takes a random place among the first `count`, or else the spare one after
/// them.
template <class Slot>
void offer_surplus(std::span<Slot*> sample, std::size_t count, Slot* slot, std::size_t seen, Random& random) {
  sample[std::min(scale_to(random(), seen), count)] = slot;
}

/// Before 7.0.12 a chain is cut off when the sample is full, and its newest keys come first.
template <class Slot>
void keep_if_newer(const HashTable<Slot>& table, std::span<Slot*> sample, Slot* slot, Hash within) {
  for (auto kept = sample.rbegin(); kept != sample.rend() && ((*kept)->hash ^ slot->hash) <= within; ++kept)
    if (table.age_of(*slot) < table.age_of(**kept)) std::swap(slot, *kept);
}

/// dictGetSomeKeys: consecutive buckets from a random one, with a jump after a run of empty ones, and a limit on steps.
/// `sample` has one place more than `count`. Returns how many keys it now holds.
template <class Slot>
std::size_t sample_chains(HashTable<Slot>& table, std::span<Slot*> sample, std::size_t count, ChainSampling chains,
                          Random& random) {
  const auto patience = static_cast<std::int64_t>(std::max<std::size_t>(5, count + 1));
  auto steps = static_cast<std::int64_t>(10 * count);
  std::size_t stored = 0;
  Hash start = table.template draw_start<sample_lines<Slot>>(random);
  for (;;) {
    const BucketArray& array = table.array_of(start);
    const int shift = std::countr_one(array.within);
    auto walk = table.slots().walk_from(start & ~array.within);
    auto visited = static_cast<std::int64_t>(start >> shift) - 1;
    Slot* slot = nullptr;
    std::int64_t stride = 0;
    for (;;) {
      slot = &walk.next();
      stride = static_cast<std::int64_t>(slot->hash >> shift) - visited;
      if (stride > std::min(patience, steps) || slot->hash == no_hash) break;
      steps -= stride;
      visited += stride;
      sample[stored] = slot;
      if (++stored < count) continue;

      const Hash last = std::min(slot->hash | array.within, no_hash - 1);
      for (slot = &walk.next(); slot->hash <= last; slot = &walk.next()) {
        if (chains == ChainSampling::fair)
          offer_surplus(sample, count, slot, ++stored, random);
        else
          keep_if_newer(table, sample.first(count), slot, array.within);
      }
      return count;
    }
    steps -= std::min(stride, patience);
    if (steps <= 0) return stored;
    const bool wraps = stride < patience;
    start = wraps ? 0 : table.template draw_start<sample_lines<Slot>>(random);
  }
}

/// hashtableSampleEntries: whole buckets in SCAN order until there are enough keys, of which a random `count` stay.
template <class Slot>
std::size_t sample_buckets(HashTable<Slot>& table, std::span<Slot*> sample, std::size_t count, Random& random) {
  const Hash within = table.scanned_array().within;
  auto walk = table.slots().walk_from(table.template draw_start<sample_lines<Slot> + 4>(random) & ~within);
  for (std::size_t stored = 0; stored < count;) {
    Slot* slot = &walk.next();
    if (slot->hash != no_hash) [[likely]]
      sample[stored++] = slot;
    else
      walk = table.slots().walk_from(0);
  }
  const Hash last = std::min(sample[count - 1]->hash | within, no_hash - 1);
  std::size_t seen = count;
  for (Slot* slot = &walk.next(); slot->hash <= last; slot = &walk.next())
    offer_surplus(sample, count, slot, ++seen, random);
  return count;
}

/// Up to `sample.size() - 1` keys, as eviction draws them.
template <class Slot>
std::span<Slot*> sample_keys(HashTable<Slot>& table, std::span<Slot*> sample, TableHost& host, Random& random) {
  const std::size_t count = std::min(sample.size() - 1, table.slots().size());
  if (host.version->table == TableKind::bucketed) return sample.first(sample_buckets(table, sample, count, random));
  for (std::size_t step = 0; step < count && table.rehashing(); ++step) table.step(host);
  return sample.first(sample_chains(table, sample, count, host.version->chain_sampling, random));
}

/// dictGetRandomKey: a random non-empty bucket, then a random key in it.
template <class Slot>
Slot& random_key(HashTable<Slot>& table, TableHost& host, Random& random) {
  table.step(host);
  if (host.version->table == TableKind::bucketed) {
    std::array<Slot*, table_rules::bucket_slots + 1> room{};
    const std::span<Slot*> sample = sample_keys(table, std::span<Slot*>{room}, host, random);
    return *sample[scale_to(random(), sample.size())];
  }
  // In a table this sparse nearly every key is alone in its bucket, and hunting for one would take long.
  while (table.size() * 32 < table.buckets())
    if (Slot* slot = table.slots().at_random(random())) return *slot;
  for (;;) {
    const Hash start = table.template draw_start<2>(random);
    const Hash within = table.array_of(start).within;
    const Hash last = std::min(start | within, no_hash - 1);
    auto walk = table.slots().walk_from(start & ~within);
    Slot* pick = &walk.next();
    if (pick->hash > last) continue;
    std::uint64_t seen = 1;
    for (Slot* slot = &walk.next(); slot->hash <= last; slot = &walk.next())
      pick = scale_to(random(), ++seen) == 0 ? slot : pick;
    return *pick;
  }
}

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
