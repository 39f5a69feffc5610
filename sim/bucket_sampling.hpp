#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "sim/hash_table.hpp"
#include "sim/reservoir.hpp"
#include "sim/samples.hpp"

/// How the server samples a bucketed table that is not empty.
namespace evictsim::sim {

/// The cache lines that a default sample spans.
template <class Slot>
inline constexpr int bucket_sample_lines = sizeof(Slot) / 2;

/// Lists the keys of bucket `index`, at which `walk` stands, in the order of their places. Returns how many it listed,
/// which is fewer than `spare_places`.
template <class Slot>
std::size_t list_bucket(const HashTable<Slot>& table, std::size_t index, typename OrderedTable<Slot>::Walk& walk,
                        Slot** list) {
  const BucketArray& array = table.scanned_array();
  const BucketChain chain = array.chains[index];
  if (table.rehashing() || chain.lost_track()) [[unlikely]] {
    // During a rehash the keys come from buckets of both arrays, whose places say nothing of each other.
    const Hash last = array.last_in_bucket_of(index * (array.within + 1));
    std::size_t count = 0;
    while (walk.peek().hash <= last)
      if (Slot& slot = walk.next(); count < last_place) list[count++] = &slot;
    return count;
  }
  const std::uint64_t taken = chain.taken();
  for (std::int64_t left = chain.keys(); left > 0; --left) {
    Slot& slot = walk.next();
    list[std::popcount(taken & ((std::uint64_t{1} << slot.place()) - 1))] = &slot;
  }
  return static_cast<std::size_t>(chain.keys());
}

/// hashtableRandomEntry: one of the keys of as many buckets, each picked at random, as it takes to see seven.
template <class Slot>
Slot* pick_from_buckets(HashTable<Slot>& table, QuickRandom& random) {
  std::array<Slot*, table_rules::bucket_slots + spare_places> list;
  const BucketArray& array = table.scanned_array();
  std::size_t seen = 0;
  while (seen < std::min<std::size_t>(table_rules::bucket_slots, table.slots().size())) {
    const Hash start = table.template draw_start<bucket_sample_lines<Slot>>(random);
    auto walk = table.slots().walk_from(start & ~array.within);
    seen += list_bucket(table, array.index_of(start), walk, list.data() + seen);
  }
  return list[scale_to(random(), seen)];
}

/// hashtableSampleEntries: whole buckets in SCAN order from that of `start`, until there are enough keys, of which a
/// random few stay. `sample` must be followed by `spare_places`.
template <class Slot, std::size_t Size>
void sample_buckets(const HashTable<Slot>& table, std::span<Slot*, Size> sample, Hash start, QuickRandom& random) {
  const BucketArray& array = table.scanned_array();
  auto walk = table.slots().walk_from(start & ~array.within);
  std::size_t seen = 0;
  for (std::size_t index = array.index_of(start); seen < sample.size(); ++index) {
    if (index == array.chains.size()) [[unlikely]] {
      index = 0;
      walk = table.slots().walk_from(0);
    }
    seen += list_bucket(table, index, walk, sample.data() + seen);
  }
  // A few surplus keys are common, so five at a time get their chance with no branch.
  std::size_t offered = sample.size();
  do {
    std::uint64_t bits = random();
#pragma GCC unroll 5
    for (int eager = 0; eager < 5; ++eager, ++offered)
      offer_surplus(sample, *(sample.data() + offered), offered + 1, bits, offered < seen);
  } while (offered < seen);
}

}  // namespace evictsim::sim
