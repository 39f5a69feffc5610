#include "sim/hash_table.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace evictsim::sim {
namespace {

constexpr std::int64_t never_grow = std::numeric_limits<std::int64_t>::max();

Bytes array_bytes(std::int64_t buckets, const TableHost& host) {
  return table_rules::array_bytes(host.kind, host.allocator, buckets);
}

}  // namespace

template <class Slot>
void HashTable<Slot>::step_unless_paused(TableHost& host) {
  // During a fork a rehash goes on only between arrays of very different sizes, to spare the copying of pages.
  const auto [smaller, larger] = std::minmax(current_.buckets, next_.buckets);
  if (!host.child_running || larger >= 4 * smaller) rehash(1, host);
}

template <class Slot>
void HashTable<Slot>::consider_growth(TableHost& host) {
  const Version& version = *host.version;
  const std::int64_t buckets = table_rules::buckets_for(version.table, size() + 1);
  if (current_.buckets != 0) {
    if (host.child_running && !table_rules::grows_during_fork(version, size(), current_.buckets)) return;
    const Bytes array = array_bytes(buckets, host);
    if (size() < insist_at_ && !host.heap.has_room_for(array + host.arguments)) return;
    host.last_growth = array;
  }
  start_rehash(buckets, host);
}

template <class Slot>
void HashTable<Slot>::consider_shrinking(TableHost& host) {
  const Version& version = *host.version;
  if (size() > table_rules::shrink_threshold(version, current_.buckets, host.child_running)) return;
  const std::int64_t buckets = table_rules::buckets_for(version.table, size());
  const bool guarded = version.eager_resize && version.table != TableKind::bucketed;
  if (!guarded || host.heap.has_room_for(array_bytes(buckets, host))) start_rehash(buckets, host);
}

template <class Slot>
void HashTable<Slot>::resize_if_due(TableHost& host) {
  slots_.pack_if_sparse();
  if (size() <= shrink_at_)
    consider_shrinking(host);
  else if (host.version->eager_resize && !empty() && size() >= grow_at_)
    consider_growth(host);
}

template <class Slot>
void HashTable<Slot>::start_rehash(std::int64_t buckets, TableHost& host) {
  next_ = {.buckets = buckets, .within = no_hash >> std::countr_zero(static_cast<std::uint64_t>(buckets))};
  if (host.kind == TableKind::bucketed) next_.chains.resize(static_cast<std::size_t>(buckets));
  charge(array_bytes(buckets, host), host);
  last_before_rehash_ = latest_arrival();
  grow_at_ = never_grow;
  shrink_at_ = -1;
  if (empty()) finish_rehash(host);
}

template <class Slot>
void HashTable<Slot>::finish_rehash(TableHost& host) {
  charge(Bytes{} - array_bytes(current_.buckets, host), host);
  for (const BucketChain& emptied : current_.chains) charge(host.overflow_bucket * -emptied.overflow_buckets(), host);
  current_ = std::exchange(next_, {});
  front_ = 0;
  looks_back_ = host.kind == TableKind::chained_compact ? current_.within : 0;
  grow_at_ = table_rules::capacity(host.kind, current_.buckets);
  insist_at_ = table_rules::grows_past_maxmemory_at(*host.version, current_.buckets);
  doubled_array_ = array_bytes(2 * current_.buckets, host);
  shrink_at_ = table_rules::shrink_threshold(*host.version, current_.buckets, false);
}

template <class Slot>
void HashTable<Slot>::rehash(std::int64_t buckets, TableHost& host) {
  constexpr std::int64_t empty_buckets_per_step = 10;  // dictRehash gives up after these.
  std::int64_t patience = buckets * empty_buckets_per_step;
  auto walk = slots_.walk_from(front_);
  Hash hash = walk.next().hash;
  for (; buckets > 0 && hash != no_hash; --buckets) {
    const auto empties = static_cast<std::int64_t>(current_.index_of(hash) - current_.index_of(front_));
    if (empties >= patience) {
      front_ += static_cast<Hash>(patience) * (current_.within + 1);
      host.cpu->spend(Work::rehash_bucket, patience / empty_buckets_per_step);
      return;
    }
    patience -= empties;
    const Hash last = current_.last_in_bucket_of(hash);
    move_bucket(hash, last, host);
    host.cpu->spend(Work::rehash_bucket);
    front_ = std::min(last, no_hash - 2) + 2;
    while (hash <= last) hash = walk.next().hash;
  }
  if (hash == no_hash) finish_rehash(host);
}

template <class Slot>
void HashTable<Slot>::move_bucket(Hash first, Hash last, TableHost& host) {
  // When shrinking, keys moved earlier may already be in the new bucket.
  auto walk = slots_.walk_from(first & ~next_.within);
  Hash previous = no_hash;
  moving_.clear();
  for (Slot* slot = &walk.next(); slot->hash <= last; previous = slot->hash, slot = &walk.next()) {
    if (slot->hash < first) continue;
    if (host.kind == TableKind::bucketed) {
      moving_.push_back(slot);
      continue;
    }
    // Each key goes to the head of its new chain, which reverses their order. The reversed ages go in the youngest
    // quarter of their range, so that they have room to grow before they would pass for newer than a fresh key's.
    if (!host.version->rehashes_own_bucket || !arrived_later(slot->arrival(), last_before_rehash_))
      slot->set_arrival((latest_arrival() - (arrival_mask - order_of(*slot)) / 4) & arrival_mask);
    if (host.kind == TableKind::chained_compact)
      set_node(*slot, previous != no_hash && (previous ^ slot->hash) <= next_.within, host);
  }
  // A cache-line bucket is emptied from its first place, behind the keys that went straight to the new array.
  std::ranges::sort(moving_, {}, [](const Slot* slot) { return std::tuple{!slot->mark(), slot->place(), slot->hash}; });
  for (Slot* slot : moving_) {
    slot->set_place(take_place(next_, slot->hash, host));
    slot->set_mark(false);
  }
  if (!current_.chains.empty())
    charge(host.overflow_bucket * -std::exchange(current_.chains[current_.index_of(first)], {}).overflow_buckets(),
           host);
}

template <class Slot>
void HashTable<Slot>::set_node(Slot& slot, bool has_node, TableHost& host) {
  charge(host.chain_node * (int{has_node} - int{slot.mark()}), host);
  slot.set_mark(has_node);
}

template <class Slot>
void HashTable<Slot>::lay_out(std::int64_t buckets, TableHost& host) {
  charge(Bytes{} - bytes_, host);
  current_ = next_ = {};
  front_ = 0;
  grow_at_ = insist_at_ = 0;
  shrink_at_ = -1;
  if (empty()) return;
  slots_.for_each([](Slot& slot) { slot.set_mark(false); });
  start_rehash(buckets, host);
  move_bucket(0, no_hash - 1, host);
  finish_rehash(host);
}

template <class Slot>
void HashTable<Slot>::presize(TableHost& host) {
  lay_out(table_rules::buckets_for(host.kind, size()), host);
}

template <class Slot>
void HashTable<Slot>::grow_as_loaded(double steps_per_key, Bytes own, Bytes later, TableHost& host) {
  const std::int64_t buckets = current_.buckets;
  if (buckets <= table_rules::buckets_for(host.kind, 0)) return;
  lay_out(buckets / 2, host);
  const Bytes yet_to_load = later + own / size() * (size() - grow_at_);
  const std::int64_t doubled_at = host.heap.has_room_for(doubled_array_ - yet_to_load) ? grow_at_ : insist_at_;
  if (size() <= doubled_at) return;
  start_rehash(buckets, host);
  host.cpu->for_free([&] { rehash(std::llround(steps_per_key * static_cast<double>(size() - doubled_at)), host); });
}

template <class Slot>
void HashTable<Slot>::clear(TableHost& host) {
  slots_.clear();
  presize(host);
}

template class HashTable<Entry>;
template class HashTable<TtlEntry>;

}  // namespace evictsim::sim
