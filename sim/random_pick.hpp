#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "sim/bucket_sampling.hpp"
#include "sim/chain_sampling.hpp"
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
  const Hash last = array.last_in_bucket_of(start);
  auto walk = table.slots().walk_from(start & ~array.within);
  // Most chains have two keys at most, and which of those is picked takes no branch.
  Slot* picked = &walk.next();
  if (picked->hash == no_hash) [[unlikely]]
    return {picked, false};
  const bool found = picked->hash <= last;
  Slot* const second = &walk.next();
  const std::uint64_t bits = spare_bits(start);
  picked +=
      (second - picked) * unpredictable(std::ptrdiff_t{second->hash <= last} & static_cast<std::ptrdiff_t>(bits >> 63));
  if (second->hash == no_hash || walk.peek().hash > last) [[likely]]
    return {picked, found};
  std::array<Slot*, 2> room{picked};
  offer_rest_of_chain(walk, std::span{room}.template first<1>(), last, 2, bits * 2);
  return {room[0], true};
}

}  // namespace evictsim::sim
