#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "sim/bucket_sampling.hpp"
#include "sim/hash_table.hpp"
#include "sim/reservoir.hpp"

namespace evictsim::sim {

template <class Slot>
struct Pick {
  Slot* slot;
  bool found;
};

/// One try of dictGetRandomKey: a random bucket, and a random key in it if it has any.
template <class Slot>
Pick<Slot> try_random_key(HashTable<Slot>& table, TableHost& host, QuickRandom& random) {
  if (host.kind == TableKind::bucketed) return {pick_from_buckets(table, random), true};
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

}  // namespace evictsim::sim
