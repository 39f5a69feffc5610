#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>

#include "sim/hash_table.hpp"
#include "sim/random.hpp"
#include "sim/samples.hpp"

/// How the server picks keys from a table that is not empty. A key's chance depends on its neighbours, and evictions
/// thin neighbourhoods out, so uniform picks would give other hit rates.
namespace evictsim::sim {

/// The cache lines that a default sample spans.
template <class Slot>
inline constexpr int sample_lines = sizeof(Slot) / 3;
template <class Slot>
inline constexpr int bucket_sample_lines = sizeof(Slot) / 2;

/// Only the top half of a start picks its bucket, so the bottom half is a second draw for free.
constexpr std::uint64_t spare_bits(Hash start) { return std::rotl(start, 32); }

/// Reservoir sampling: the `seen`-th key takes a random place in `sample`, or else the spare
/// place that must follow every sample, which saves a branch. `bits` are random, and stay so.
template <class Slot, std::size_t Size>
void offer_surplus(std::span<Slot*, Size> sample, Slot* slot, std::uint64_t seen, std::uint64_t& bits,
                   bool offered = true) {
  const std::uint64_t place = scale_to(bits, seen) | -std::uint64_t{!offered};
  bits *= seen;
  *(sample.data() + std::min(place, sample.size())) = slot;
}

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
        start = stride < patience ? 0 : table.template draw_start<sample_lines<Slot>>(random);  // Wraps, or jumps.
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

/// Fills as much of `room` as eviction's sampling would, from `start`.
template <class Slot>
std::span<Slot*> sample_keys(HashTable<Slot>& table, std::span<Slot*> room, Hash start, TableHost& host,
                             QuickRandom& random) {
  const std::span<Slot*> sample = room.first(std::min(room.size(), table.slots().size()));
  if (host.kind == TableKind::bucketed) {
    table.step(host);
    sample_buckets(table, sample, start, random);
    return sample;
  }
  for (std::size_t step = 0; step < sample.size() && table.rehashing(); ++step) table.step(host);
  return sample_chains(table, sample, start, host.version->chain_sampling, random);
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

template <class Slot>
struct Pick {
  Slot* slot;
  bool found;
};

/// One try of dictGetRandomKey: a random bucket, and a random key in it if it has any.
template <class Slot>
Pick<Slot> try_random_key(HashTable<Slot>& table, TableHost& host, QuickRandom& random) {
  if (host.kind == TableKind::bucketed) {
    std::array<Slot*, table_rules::bucket_slots + spare_places> list;
    const std::size_t wanted = std::min<std::size_t>(table_rules::bucket_slots, table.slots().size());
    const Hash start = table.template draw_start<bucket_sample_lines<Slot>>(random);
    const std::size_t seen = list_buckets(table, wanted, start, list.data());
    return {list[scale_to(random(), seen)], true};
  }
  if (table.size() * 32 < table.buckets()) {
    // In a table this sparse nearly every key is alone in its bucket, and hunting for one would take long.
    Slot& slot = table.slots().at_random(random());
    return {&slot, slot.hash != no_hash};
  }
  const Hash start = table.template draw_start<4>(random);
  const BucketArray& array = table.array_of(start);
  std::array<Slot*, 2> room{};
  std::uint64_t seen = 0;
  std::uint64_t bits = spare_bits(start);
  bool found = false;
  table.slots()
      .walk_from(start & ~array.within)
      .template visit_up_to<2>(array.last_in_bucket_of(start), [&](Slot& slot, bool in_chain) {
        offer_surplus(std::span{room}.template first<1>(), &slot, seen + 1, bits, in_chain || seen == 0);
        ++seen;
        found |= in_chain;
      });
  return {room[0], found};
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
