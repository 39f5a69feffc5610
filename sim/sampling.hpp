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
inline constexpr int sample_lines = sizeof(Slot) / 3;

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

/// `sample` is full, and `walk` is just past it: gives the rest of the last chain its chance.
template <class Slot, std::size_t Size>
void finish_chain(const HashTable<Slot>& table, typename OrderedTable<Slot>::Walk& walk, std::span<Slot*, Size> sample,
                  const BucketArray& array, ChainSampling chains, std::uint64_t bits) {
  const Hash last = array.last_in_bucket_of(sample.back()->hash);
  if (chains == ChainSampling::fair) [[likely]] {
    std::uint64_t seen = sample.size();
    walk.template visit_up_to<1>(
        last, [&](Slot& slot, bool in_chain) { offer_surplus(sample, &slot, ++seen, bits, in_chain); });
    return;
  }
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
      finish_chain(table, walk, sample, array, chains, spare_bits(start));
      return sample;
    }
  }
  return sample.first(stored);
}

/// hashtableSampleEntries: whole buckets, each picked at random, until there are enough keys, of which a random few
/// stay.
template <class Slot, std::size_t Size>
[[gnu::noinline, gnu::flatten]] void sample_buckets(HashTable<Slot>& table, std::span<Slot*, Size> sample, Hash start,
                                                    QuickRandom& random) {
  const BucketArray& array = table.scanned_array();
  for (std::size_t seen = 0;; start = table.template draw_start<sample_lines<Slot>>(random)) {
    const Hash last = array.last_in_bucket_of(start);
    std::uint64_t bits = spare_bits(start);
    std::array<Slot*, last_place + 1> by_place;
    std::uint64_t taken = 0;
    auto walk = table.slots().walk_from(start & ~array.within);
    for (Slot* slot = &walk.next(); slot->hash <= last; slot = &walk.next()) {
      // During a rehash the keys come from buckets of both arrays, whose places say nothing of each other.
      const std::uint32_t place = table.rehashing() ? std::countr_one(taken) & last_place : slot->place();
      by_place[place] = slot;
      taken |= std::uint64_t{1} << place;
    }
    for (; taken != 0; taken &= taken - 1, ++seen) {
      // Until the sample is full a key takes the next place; after that, a random one or the spare.
      const std::size_t drawn = std::min(scale_to(bits, seen + 1), sample.size());
      const std::size_t filling = -std::size_t{seen < sample.size()};
      *(sample.data() + ((seen & filling) | (drawn & ~filling))) = by_place[std::countr_zero(taken)];
      bits *= 2 * seen + 3;
    }
    if (seen >= sample.size()) return;
  }
}

/// Fills as much of `room` as eviction's sampling would, from `start`.
template <class Slot>
[[gnu::noinline, gnu::flatten]] std::span<Slot*> sample_keys(HashTable<Slot>& table, std::span<Slot*> room, Hash start,
                                                             TableHost& host, QuickRandom& random) {
  const std::span<Slot*> sample = room.first(std::min(room.size(), table.slots().size()));
  if (host.kind == TableKind::bucketed) {
    table.step(host);
    sample_buckets(table, sample, start, random);
    return sample;
  }
  for (std::size_t step = 0; step < sample.size() && table.rehashing(); ++step) table.step(host);
  return sample_chains(table, sample, start, host.version->chain_sampling, random);
}

/// sample_keys() in the usual case, and for a size known when compiling: the first keys that follow `start`, if no
/// gap between them would make the walk jump. Otherwise false, with nothing changed.
template <class Slot, std::size_t Size>
bool sample_at_once(HashTable<Slot>& table, std::span<Slot*, Size> sample, Hash start, const TableHost& host,
                    QuickRandom& random) {
  constexpr auto patience = static_cast<Hash>(patience_for(Size));
  if (table.slots().size() < 64 || table.rehashing()) return false;
  if (host.kind == TableKind::bucketed) {
    sample_buckets(table, sample, start, random);
    return true;
  }
  const BucketArray& array = table.scanned_array();
  auto walk = table.slots().walk_from(start & ~array.within);
  if (!walk.has_at_hand(Size + 1)) return false;
  Hash passed = (start & ~array.within) - 1;
  const Hash widest_stride = patience * (array.within + 1);
#pragma GCC unroll 5
  for (Slot*& slot : sample) {
    slot = &walk.next_at_hand();
    const Hash reached = slot->hash | array.within;
    if (reached - std::exchange(passed, reached) > widest_stride) [[unlikely]]
      return false;
  }
  finish_chain(table, walk, sample, array, host.version->chain_sampling, spare_bits(start));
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
    std::array<Slot*, table_rules::bucket_slots + 1> room{};
    const Hash start = table.template draw_start<sample_lines<Slot>>(random);
    const std::span<Slot*> sample =
        sample_keys(table, std::span<Slot*>{room}.first(room.size() - 1), start, host, random);
    return {sample[scale_to(random(), sample.size())], true};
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
