#pragma once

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

/// Lists whole buckets in SCAN order from that of `start`, until there are `wanted` keys or more, and returns how many.
/// `list` needs `spare_places` beyond those wanted.
template <class Slot>
std::size_t list_buckets(const HashTable<Slot>& table, std::size_t wanted, Hash start, Slot** list) {
  const BucketArray& array = table.scanned_array();
  auto walk = table.slots().walk_from(start & ~array.within);
  std::size_t seen = 0;
  for (std::size_t index = array.index_of(start); seen < wanted; ++index) {
    if (index == array.chains.size()) [[unlikely]] {
      index = 0;
      walk = table.slots().walk_from(0);
    }
    const BucketChain chain = array.chains[index];
    if (table.rehashing() || chain.lost_track()) [[unlikely]] {
      // During a rehash the keys come from buckets of both arrays, whose places say nothing of each other.
      const Hash last = array.last_in_bucket_of(index * (array.within + 1));
      for (; walk.peek().hash <= last && seen < wanted + last_place; ++seen) list[seen] = &walk.next();
      continue;
    }
    const std::uint64_t taken = chain.taken();
    for (std::int64_t left = chain.keys(); left > 0; --left) {
      Slot& slot = walk.next();
      list[seen + std::popcount(taken & ((std::uint64_t{1} << slot.place()) - 1))] = &slot;
    }
    seen += chain.keys();
  }
  return seen;
}

/// hashtableSampleEntries: a random few of those. `sample` must be followed by `spare_places`.
template <class Slot, std::size_t Size>
void sample_buckets(const HashTable<Slot>& table, std::span<Slot*, Size> sample, Hash start, QuickRandom& random) {
  const std::size_t seen = list_buckets(table, sample.size(), start, sample.data());
  std::size_t offered = sample.size();
  const auto offer = [&](std::uint64_t& bits) {
    offer_surplus(sample, *(sample.data() + offered), offered + 1, bits, offered < seen);
    ++offered;
  };
  // A few surplus keys are common, so those get their chance with no branch.
  do {
    std::uint64_t bits = random();
#pragma GCC unroll 5
    for (int eager = 0; eager < 5; ++eager) offer(bits);
  } while (offered < seen);
}

}  // namespace evictsim::sim
