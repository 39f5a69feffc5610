#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/allocator.hpp"
#include "sim/bucket_chain.hpp"
#include "sim/cpu.hpp"
#include "sim/entry.hpp"
#include "sim/heap.hpp"
#include "sim/ordered_table.hpp"
#include "sim/table_rules.hpp"
#include "sim/versions.hpp"

namespace evictsim::sim {

/// What all the tables of a server answer to, and report to.
struct TableHost {
  const Version* version;
  TableKind kind = version->table;
  Allocator allocator;
  Bytes chain_node = allocated(allocator, table_rules::chain_node);
  Bytes overflow_bucket = allocated(allocator, table_rules::cache_line_bucket);
  Cpu* cpu;
  Heap heap;
  Bytes arguments;  ///< Of the command being run, but for its value. They count against a table's growth.
  bool child_running = false;
  Bytes last_growth;
};

/// A bucket array. Bucket i holds the hashes whose top bits are i, so `within` masks the bits that vary inside one.
struct BucketArray {
  std::int64_t buckets = 0;
  Hash within = no_hash;
  std::vector<BucketChain> chains;  ///< Kept for bucketed tables only.

  /// Never `no_hash`, so that the end of a walk lies in no bucket.
  [[nodiscard]] Hash last_in_bucket_of(Hash hash) const { return (hash | within) & ~Hash{1}; }
  [[nodiscard]] std::size_t index_of(Hash hash) const { return scale_to(hash, static_cast<std::uint64_t>(buckets)); }
};

/// One of the server's hash tables: the keys, the bucket arrays that the server would have for them, and its
/// incremental rehash. A rehash moves through the hashes in order; a key counts as moved once the front has passed it.
template <class Slot>
class HashTable {
 public:
  void allow_spare_slots(std::size_t slots) { slots_.allow_spare_slots(slots); }

  [[nodiscard]] const OrderedTable<Slot>& slots() const { return slots_; }
  [[nodiscard]] std::int64_t size() const { return static_cast<std::int64_t>(slots_.size()); }
  [[nodiscard]] bool empty() const { return slots_.size() == 0; }
  [[nodiscard]] bool rehashing() const { return next_.buckets != 0; }
  [[nodiscard]] std::int64_t buckets() const { return current_.buckets + next_.buckets; }
  [[nodiscard]] auto& array_of(this auto& self, Hash hash) { return hash < self.front_ ? self.next_ : self.current_; }
  /// SCAN steps through the smaller array.
  [[nodiscard]] const BucketArray& scanned_array() const {
    return rehashing() && next_.buckets < current_.buckets ? next_ : current_;
  }
  /// Where `slot` comes in its chain, which runs from the newest key.
  [[nodiscard]] std::uint32_t order_of(const Slot& slot) const {
    return (latest_arrival() - slot.arrival()) & arrival_mask;
  }

  /// The rehash step that the server takes on every find, insert, delete and random pick.
  void step(TableHost& host) {
    if (rehashing()) [[unlikely]]
      step_unless_paused(host);
  }

  /// Fetches what a command for `hash` will read. In a compact table an insertion looks from the start of its bucket.
  template <int Lines>
  void prefetch(Hash hash) const {
    slots_.template prefetch<Lines>(hash & ~looks_back_);
    if (!current_.chains.empty()) __builtin_prefetch(&current_.chains[current_.index_of(hash)]);
  }

  /// A command's lookup.
  Slot* find(Hash hash, std::size_t guess, TableHost& host) {
    step(host);
    return slots_.find_from(hash, guess);
  }

  Slot& insert(Slot slot, TableHost& host) {
    step(host);
    // A full cache can stay for ever at a size at which its table would grow, if only there were room.
    if (size() >= grow_at_ && (size() >= insist_at_ || host.heap.has_room_for(doubled_array_))) [[unlikely]]
      consider_growth(host);
    if (host.kind == TableKind::bucketed) {
      slot.set_place(take_place(array_of(slot.hash), slot.hash, host));
      slot.set_mark(rehashing() && slot.hash >= front_);
    } else {
      move_to_head(slot, host);
      if (host.kind == TableKind::chained_compact) slot.set_mark(needs_node(slot.hash, host));
    }
    return slots_.insert(slot);
  }

  void erase(Slot& slot, TableHost& host) {
    if (host.kind == TableKind::bucketed)
      give_up_place(slot, host);
    else if (host.kind == TableKind::chained_compact)
      charge(host.chain_node * -int{slot.mark()}, host);
    slots_.erase(slot);
    if (size() <= shrink_at_ && host.version->eager_resize) [[unlikely]]
      consider_shrinking(host);
  }

  void move_to_head(Slot& slot, const TableHost& host) {
    if (host.kind == TableKind::bucketed) return;
    ++arrivals_;
    slot.set_arrival(latest_arrival());
  }

  /// Cron's look at the table's size.
  void resize_if_due(TableHost& host);
  /// Moves up to `buckets` non-empty buckets.
  void rehash(std::int64_t buckets, TableHost& host);
  /// Lays the keys out as a server that loaded them would: in an array sized for them, with no rehash under way.
  void presize(TableHost& host);
  /// After presize(), for a server that lets the table grow while it loads: the last doubling may have been refused, or
  /// be unfinished. `own` bytes of data came with this table's keys and `later` ones after them.
  void grow_as_loaded(double steps_per_key, Bytes own, Bytes later, TableHost& host);
  void clear(TableHost& host);

  /// The start of a random sample. Starts are drawn a few samples early, so that their slots are in cache by then.
  template <int Lines>
  Hash draw_start(QuickRandom& random) {
    const Hash drawn = random();
    slots_.template prefetch<Lines>(drawn & ~current_.within);
    return std::exchange(upcoming_[++draws_ % upcoming_.size()], drawn);
  }

 private:
  static constexpr std::size_t starts_ahead = 4;  // Any more, and a server with many databases loses them again.

  [[nodiscard]] std::uint32_t latest_arrival() const {
    return static_cast<std::uint32_t>(arrivals_ / 16) & arrival_mask;
  }

  void lay_out(std::int64_t buckets, TableHost& host);
  void step_unless_paused(TableHost& host);
  void consider_growth(TableHost& host);
  void consider_shrinking(TableHost& host);
  void start_rehash(std::int64_t buckets, TableHost& host);
  void finish_rehash(TableHost& host);
  void move_bucket(Hash first, Hash last, TableHost& host);
  void set_node(Slot& slot, bool has_node, TableHost& host);

  bool needs_node(Hash hash, TableHost& host) {
    const BucketArray& array = array_of(hash);
    const bool occupied = slots_.has_any(hash & ~array.within, array.last_in_bucket_of(hash));
    charge(host.chain_node * int{occupied}, host);
    return occupied;
  }

  std::uint32_t take_place(BucketArray& array, Hash hash, TableHost& host) {
    BucketChain& chain = array.chains[array.index_of(hash)];
    const std::int64_t before = chain.overflow_buckets();
    const std::uint32_t place = chain.take();
    charge(host.overflow_bucket * (chain.overflow_buckets() - before), host);
    return place;
  }

  void give_up_place(const Slot& slot, TableHost& host) {
    BucketArray& array = array_of(slot.hash);
    BucketChain& chain = array.chains[array.index_of(slot.hash)];
    const std::int64_t before = chain.overflow_buckets();
    if (!chain.vacate_in_last_bucket(slot.place())) {
      const BucketChain::Moves moves = chain.fill_hole(slot.place());
      auto walk = slots_.walk_from(slot.hash & ~array.within);
      for (std::int64_t left = chain.keys() + 1; left > 0; --left) {
        Slot& other = walk.next();
        other.set_place(moves.new_place(other.place()));
      }
    }
    charge(host.overflow_bucket * (chain.overflow_buckets() - before), host);
  }

  void charge(Bytes change, TableHost& host) {
    bytes_ += change;
    host.heap.add_to_tables(change);
  }

  OrderedTable<Slot> slots_;
  BucketArray current_;
  BucketArray next_;
  Hash front_ = 0;
  Hash looks_back_ = 0;
  std::int64_t grow_at_ = 0;
  std::int64_t insist_at_ = 0;  // Below this, maxmemory holds growth back.
  Bytes doubled_array_;
  std::int64_t shrink_at_ = -1;
  std::uint64_t arrivals_ = 0;
  std::uint32_t last_before_rehash_ = 0;  // An arrival.
  std::vector<Slot*> moving_;             // The keys of the bucket being moved.
  // Any first starts will do, as the hashes differ from seed to seed.
  std::array<Hash, starts_ahead> upcoming_ = [] {
    std::array<Hash, starts_ahead> starts{};
    for (std::size_t i = 0; i < starts.size(); ++i) starts[i] = seed_for(i, "start");
    return starts;
  }();
  std::size_t draws_ = 0;
  Bytes bytes_;
};

extern template class HashTable<Entry>;
extern template class HashTable<TtlEntry>;

}  // namespace evictsim::sim
