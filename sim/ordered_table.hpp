#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <tuple>
#include <utility>
#include <vector>

#include "sim/instruction_set.hpp"
#include "sim/page_block.hpp"
#include "sim/random.hpp"

namespace evictsim::sim {

/// A key's identity inside one server. It is always even, which leaves `no_hash` free.
using Hash = std::uint64_t;
inline constexpr Hash no_hash = ~Hash{0};

/// Open addressing that keeps its slots sorted by `hash`. A server's bucket is then a range of hashes at any table
/// size, and SCAN order is slot order, so one array serves for lookups, eviction samples and expiry sweeps.
/// Inserting or erasing moves other slots.
template <class Slot>
class OrderedTable {
 public:
  /// Yields slots in hash order, then one whose hash is `no_hash`.
  class Walk {
   public:
    Walk(const OrderedTable& table, std::size_t index)
        : table_{&table}, from_{table.slots() + index}, ahead_{table.window(index)} {}

    Slot& peek() {
      while (ahead_ == 0) [[unlikely]] {
        from_ += window_slots;
        ahead_ = table_->window(static_cast<std::size_t>(from_ - table_->slots()));
      }
      return from_[static_cast<unsigned>(std::countr_zero(ahead_))];
    }

    Slot& next() {
      Slot& slot = peek();
      ahead_ &= ahead_ - 1;
      return slot;
    }

    /// Whether next_at_hand() may be called `count` times. It is next() with no test for the end of the window.
    [[nodiscard]] bool has_at_hand(std::size_t count) const {
      return std::cmp_greater_equal(std::popcount(ahead_), count);
    }
    Slot& next_at_hand() {
      return from_[static_cast<unsigned>(__builtin_ctzll(std::exchange(ahead_, ahead_ & (ahead_ - 1))))];
    }

    /// Calls `visit(slot, true)` for the slots up to hash `last`. How many those are is hard to predict, so the first
    /// `Eager` are visited without a branch, with false for one that lies beyond.
    template <int Eager>
    void visit_up_to(Hash last, auto&& visit) {
#pragma GCC unroll 4
      for (int i = 0; i < Eager; ++i) {
        Slot& slot = peek();
        visit(slot, slot.hash <= last);
        ahead_ &= ahead_ - std::uint64_t{slot.hash != no_hash};
      }
      for (Slot* slot = &next(); slot->hash <= last; slot = &next()) visit(*slot, true);
    }

   private:
    const OrderedTable* table_;
    Slot* from_;
    std::uint64_t ahead_;  // A bit for each slot from there on that is occupied and not yet passed.
  };

  OrderedTable() { clear(); }

  /// Short probes need a low load. This bounds the memory spent on that, beyond three slots for two keys.
  void allow_spare_slots(std::size_t slots) { spare_slots_ = slots; }

  [[nodiscard]] std::size_t size() const { return size_; }

  /// Where `hash` is or belongs. Empty slots compare above every hash, so the first probes need no branch.
  [[nodiscard]] std::size_t position(Hash hash) const {
    std::size_t index = home(hash);
    const Slot* first = slots() + index;
    index += std::size_t{first[0].hash < hash} + std::size_t{first[1].hash < hash} + std::size_t{first[2].hash < hash};
    while (slots()[index].hash < hash) [[unlikely]]
      ++index;
    return index;
  }

  [[nodiscard]] Slot* find(Hash hash) const {
    Slot* slot = slots() + position(hash);
    return slot->hash == hash ? slot : nullptr;
  }

  /// find(), for a key that was at `index` not long ago. A guess that the processor can run ahead on beats a search.
  [[nodiscard]] Slot* find_again(Hash hash, std::size_t index) const {
    if (index < end_ && slots()[index].hash == hash) [[likely]]
      return slots() + index;
    return find(hash);
  }
  [[nodiscard]] std::size_t index_of(const Slot& slot) const { return static_cast<std::size_t>(&slot - slots()); }

  /// find(), given what position() was a little earlier, so that hit or miss is known after one load. For an absent key
  /// it notes the place, as insert()'s first guess.
  [[nodiscard]] Slot* find_from(Hash hash, std::size_t guess) {
    guess = std::min(guess, end_);
    if (slots()[guess].hash == hash) return slots() + guess;
    likely_place_ = guess;
    if (belongs_at(guess, hash)) [[likely]]
      return nullptr;
    return find(hash);
  }

  [[nodiscard]] Walk walk_from(Hash hash) const { return {*this, position(hash)}; }

  /// Whether a hash lies from `first` to `last`. Unlike a walk, it does not fetch a slot that is too far off to hold
  /// one.
  [[nodiscard]] bool has_any(Hash first, Hash last) const {
    const std::size_t index = position(first);
    const auto next = static_cast<std::size_t>(&Walk{*this, index}.peek() - slots());
    return slots()[std::min(next, std::max(index, home(last)))].hash <= last;
  }

  void for_each(auto&& visit) const {
    Walk walk{*this, 0};
    for (Slot* slot = &walk.next(); slot->hash != no_hash; slot = &walk.next()) visit(*slot);
  }

  /// A slot picked uniformly by `bits`; its hash is `no_hash` if it is empty.
  [[nodiscard]] Slot& at_random(std::uint64_t bits) const { return slots()[scale_to(bits, end_)]; }

  /// `slot.hash` must be absent.
  Slot& insert(const Slot& slot) {
    std::size_t index = likely_place_;
    if (!belongs_at(index, slot.hash)) [[unlikely]]
      index = position(slot.hash);
    std::size_t run = static_cast<unsigned>(std::countr_one(window(index)));
    if (run == window_slots || size_ >= size_limit_ || index + run + probe_width >= end_) [[unlikely]]
      std::tie(index, run) = make_way_for(slot.hash);
    mark(index + run);
    Slot* const place = slots() + index;
    Slot* gap = place + run;
    // Most runs are short, but how short is hard to predict, so the first steps may copy a slot onto itself.
    const auto step = [&] { gap = &pull(*gap, gap[-unpredictable(std::ptrdiff_t{gap != place})]); };
    step();
    step();
    while (gap != place) step();
    ++size_;
    return *place = slot;
  }

  void erase(Slot& slot) {
    std::size_t index = index_of(slot);
    Slot* gap = &slot;
    const auto next_is_displaced = [&] {
      return std::size_t{home(gap[1].hash) <= index} & std::size_t{gap[1].hash != no_hash};
    };
    const auto step = [&](std::size_t moves) {
      gap = &pull(*gap, gap[moves]);
      index += moves;
    };
    step(next_is_displaced());
    while (next_is_displaced() != 0) step(1);
    gap->hash = no_hash;
    unmark(index);
    --size_;
  }

  void clear() {
    size_ = 0;
    lay_out(0, 1);
    block_ = PageBlock{bytes()};
    fill(0, end_ + 1);
  }

  /// Walks cross the gaps between keys, so a table that has emptied evenly is worth packing.
  void pack_if_sparse() {
    if (size_ * 16 + 1024 >= capacity_ || size_ >= size_when_measured_ / 2) return;
    size_when_measured_ = size_;
    if (densest_region() * region_count() * 8 < capacity_) resize();
  }

  template <int Lines>
  void prefetch(Hash hash) const {
    const std::size_t index = home(hash);
    const auto* first = reinterpret_cast<const char*>(slots() + index);
#pragma GCC unroll 16
    for (int line = 0; line < Lines; ++line) __builtin_prefetch(first + 64 * line);
    __builtin_prefetch(occupied_.data() + index / 8);
    __asm__ volatile("");  // GCC drops calls to a function that does nothing but prefetch.
  }

 private:
  static constexpr std::size_t window_slots = 56;  // What one unaligned load of the bitmap always covers.
  static constexpr std::size_t probe_width = 4;
  static constexpr std::size_t fill_ahead = 64;
  static constexpr std::size_t max_regions = 64;

  [[nodiscard]] Slot* slots() const { return static_cast<Slot*>(block_.data()); }
  [[nodiscard]] std::size_t bytes() const { return (end_ + 1) * sizeof(Slot); }
  [[nodiscard]] std::size_t home(Hash hash) const { return scale_to(hash, capacity_); }

  /// Fills `gap` from `source`, which is then the gap.
  static Slot& pull(Slot& gap, Slot& source) {
    gap = source;
    return source;
  }

  [[nodiscard]] bool belongs_at(std::size_t index, Hash hash) const {
    const std::size_t first = home(hash);
    const bool displaced = index > first;
    const Hash before = slots()[index - std::size_t{displaced}].hash;
    return (int{index >= first} & int{slots()[index].hash > hash} & (int{!displaced} | int{before < hash})) != 0;
  }

  // The bitmap is of an enum, not of a character type, whose stores would make the compiler reload everything.
  enum Marks : std::uint8_t {};
  static std::uint64_t window_in(const std::vector<Marks>& marks, std::size_t index) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, marks.data() + index / 8, sizeof bits);
    return (bits >> (index % 8)) & ((std::uint64_t{1} << window_slots) - 1);
  }
  [[nodiscard]] std::uint64_t window(std::size_t index) const { return window_in(occupied_, index); }
  void mark(std::size_t index) { occupied_[index / 8] = Marks(occupied_[index / 8] | (1U << (index % 8))); }
  void unmark(std::size_t index) { occupied_[index / 8] = Marks(occupied_[index / 8] & ~(1U << (index % 8))); }

  /// The place for `hash`, and how many slots must move up for it, after resizing if that is due.
  [[gnu::noinline]] std::pair<std::size_t, std::size_t> make_way_for(Hash hash) {
    for (;; resize()) {
      const std::size_t index = position(hash);
      std::size_t run = 0;
      while (slots()[index + run].hash != no_hash) ++run;
      // An expiry sweep leaves some ranges of hashes denser than others. Resize once their long runs have cost as much.
      crowding_ += run;
      if (size_ < size_limit_ && index + run + probe_width < end_ && crowding_ <= 4 * size_) return {index, run};
    }
  }

  /// Sized for the densest of `regions` equal ranges of hashes, which holds `densest` keys.
  void lay_out(std::size_t densest, std::size_t regions) {
    const std::size_t keys = densest * regions + 4;
    const std::size_t spare = std::min(keys * 3 / 2, spare_slots_);
    capacity_ = keys + keys / 2 + spare;
    size_limit_ = keys + keys / 8 + spare * 3 / 10;
    end_ = capacity_ + densest + 2 * probe_width;  // No run spills further than a region's keys.
    occupied_.assign(end_ / 8 + 2 * sizeof(std::uint64_t), Marks{});
    mark(end_);  // Walks end here.
    size_when_measured_ = size_;
    crowding_ = likely_place_ = 0;
  }

  void fill(std::size_t from, std::size_t to) {
    for (; from < to; ++from) slots()[from] = {};
  }

  [[nodiscard]] std::size_t region_count() const { return std::clamp<std::size_t>(size_ / 2048, 1, max_regions); }

  [[nodiscard]] std::size_t densest_region() const {
    const std::size_t regions = region_count();
    std::size_t densest = 0;
    std::size_t counted_to = 0;
    for (std::size_t region = 1; region <= regions; ++region) {
      const std::size_t stop = region == regions ? end_ : position(no_hash / regions * region);
      densest = std::max(densest, count_between(counted_to, stop));
      counted_to = stop;
    }
    return densest;
  }

  [[gnu::noinline]] void resize() {
    const std::size_t densest = densest_region();
    const std::size_t old_capacity = capacity_;
    unmark(end_);
    const std::vector<Marks> old_marks = std::move(occupied_);
    lay_out(densest, region_count());
    // No key moves up by more than the table grows, so none is overwritten before it has moved.
    const std::size_t head_start = std::max(capacity_, old_capacity) - old_capacity + fill_ahead + 2;
    move_keys_from(static_cast<const Slot*>(block_.shift_up(head_start * sizeof(Slot), bytes())), old_marks);
    block_.truncate(bytes());
  }

  [[nodiscard]] std::size_t count_between(std::size_t from, std::size_t to) const {
    std::size_t count = 0;
    for (; from < to; from += window_slots)
      count += std::popcount(window(from) & ((std::uint64_t{1} << std::min(to - from, window_slots)) - 1));
    return count;
  }

  void move_keys_from(const Slot* old, const std::vector<Marks>& old_marks) {
    std::size_t filled = 0;
    std::size_t next_free = 0;
    for (std::size_t first = 0; first / 8 + sizeof(std::uint64_t) <= old_marks.size(); first += window_slots) {
      for (std::uint64_t left = window_in(old_marks, first); left != 0; left &= left - 1) {
        const Slot& slot = old[first + std::countr_zero(left)];
        const std::size_t index = std::max(home(slot.hash), next_free);
        if (index >= filled) {
          const std::size_t from = std::exchange(filled, std::min(index + fill_ahead, end_));
          fill(from, filled);
        }
        slots()[index] = slot;
        mark(index);
        next_free = index + 1;
      }
    }
    fill(filled, end_ + 1);
  }

  PageBlock block_;
  std::vector<Marks> occupied_;
  std::size_t capacity_ = 0;  // Slots that are home to a hash. Those from here to end_ take the spill.
  std::size_t end_ = 0;
  std::size_t size_ = 0;
  std::size_t size_limit_ = 0;
  std::size_t likely_place_ = 0;
  std::size_t size_when_measured_ = 0;
  std::size_t crowding_ = 0;
  std::size_t spare_slots_ = 0;
};

}  // namespace evictsim::sim
