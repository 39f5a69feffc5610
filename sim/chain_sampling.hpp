#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "sim/hash_table.hpp"
#include "sim/reservoir.hpp"

/// How the server samples a chained table that is not empty. A key's chance depends on its neighbours, and evictions
/// thin neighbourhoods out, so uniform picks would give other hit rates.
namespace evictsim::sim {

/// The cache lines that most default samples span. Fetching more would crowd out other loads.
template <class Slot>
inline constexpr int chain_sample_lines = sizeof(Slot) / 4 + 1;

/// `sample` is full, and `walk` is past the `seen` keys so far: gives those up to hash `last` their chance.
template <class Slot, std::size_t Size>
void offer_rest_of_chain(typename OrderedTable<Slot>::Walk walk, std::span<Slot*, Size> sample, Hash last,
                         std::uint64_t seen, std::uint64_t bits) {
  for (Slot* slot = &walk.next(); slot->hash <= last; slot = &walk.next()) offer_surplus(sample, slot, ++seen, bits);
}

/// Likewise, where a chain is cut off instead: its newest keys are the ones that were reached.
template <class Slot, std::size_t Size>
void keep_newest(const HashTable<Slot>& table, typename OrderedTable<Slot>::Walk walk, std::span<Slot*, Size> sample,
                 const BucketArray& array) {
  const Hash last = array.last_in_bucket_of(sample.back()->hash);
  for (Slot* spare = &walk.next(); spare->hash <= last; spare = &walk.next())
    for (Slot*& kept : sample)
      if (kept->hash >= (last & ~array.within) && table.order_of(*spare) < table.order_of(*kept))
        std::swap(spare, kept);
}

/// A walk jumps elsewhere after this many empty buckets in a row.
constexpr std::int64_t patience_for(std::size_t sample_size) {
  return std::max<std::int64_t>(5, static_cast<std::int64_t>(sample_size) + 1);
}

/// dictGetSomeKeys: consecutive buckets from a random one, for at most ten steps a key. Returns the part of `sample`
/// that it filled.
template <class Slot>
std::span<Slot*> sample_chains(HashTable<Slot>& table, std::span<Slot*> sample, Hash start, ChainSampling chains,
                               QuickRandom& random) {
  const std::int64_t patience = patience_for(sample.size());
  std::size_t stored = 0;
  for (std::int64_t steps = 10 * std::ssize(sample); steps > 0;) {
    const BucketArray& array = table.array_of(start);
    auto walk = table.slots().walk_from(start & ~array.within);
    for (auto visited = static_cast<std::int64_t>(array.index_of(start)) - 1;;) {
      Slot& slot = walk.next();
      const std::int64_t stride = static_cast<std::int64_t>(array.index_of(slot.hash)) - visited;
      steps -= std::min(stride, patience);
      if (stride > patience || steps < 0 || slot.hash == no_hash) [[unlikely]] {
        start =
            stride < patience ? 0 : table.template draw_start<chain_sample_lines<Slot>>(random);  // Wraps, or jumps.
        break;
      }
      visited += stride;
      sample[stored] = &slot;
      if (++stored < sample.size()) continue;
      if (chains == ChainSampling::fair)
        offer_rest_of_chain(walk, sample, array.last_in_bucket_of(slot.hash), stored, spare_bits(start));
      else
        keep_newest(table, walk, sample, array);
      return sample;
    }
  }
  return sample.first(stored);
}

/// sample_chains() in the usual case, and for a size known when compiling: the first keys that follow `start`, if no
/// gap between them would make the walk jump. Otherwise false. The table must not be rehashing.
template <ChainSampling Chains, class Slot, std::size_t Size>
bool sample_at_once(const HashTable<Slot>& table, const BucketArray& array, std::span<Slot*, Size> sample, Hash start) {
  const Hash within = array.within;
  auto walk = table.slots().walk_from(start & ~within);
  if (!walk.has_at_hand(Size + 3)) [[unlikely]]
    return false;
  Hash reached = (start & ~within) - 1;
  const Hash widest_stride = patience_for(Size) * (within + 1);
#pragma GCC unroll 5
  for (Slot*& slot : sample) {
    slot = &walk.next_at_hand();
    const Hash passed = std::exchange(reached, slot->hash | within);
    if (reached - passed > widest_stride) [[unlikely]]
      return false;
  }
  if constexpr (Chains == ChainSampling::newest_first) {
    keep_newest(table, walk, sample, array);
  } else {
    // A surplus key or two are common, so those get their chance with no branch.
    std::uint64_t bits = spare_bits(start);
#pragma GCC unroll 2
    for (std::size_t seen = Size + 1; seen <= Size + 2; ++seen) {
      Slot& surplus = walk.next_at_hand();
      offer_surplus(sample, &surplus, seen, bits, surplus.hash < reached);
    }
    if (auto ahead = walk; ahead.next_at_hand().hash < reached) [[unlikely]]
      offer_rest_of_chain(walk, sample, reached - 1, Size + 2, bits);
  }
  return true;
}

}  // namespace evictsim::sim
