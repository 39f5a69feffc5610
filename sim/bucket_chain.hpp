#pragma once

#include <bit>
#include <cstdint>

#include "sim/entry.hpp"
#include "sim/instruction_set.hpp"
#include "sim/table_rules.hpp"

namespace evictsim::sim {

/// Which places are taken in one bucket of a bucketed table, and in the overflow buckets linked to it. Samples list
/// keys by place, and of equally good victims the first listed goes, so places decide whom a tie evicts.
/// Places count on through the chain. A linked bucket has six, all taken; the last bucket has seven.
class BucketChain {
 public:
  /// The keys that a removal shifts: one into the hole, and the only one left in a bucket that is then freed.
  class Moves {
   public:
    [[nodiscard]] std::uint32_t new_place(std::uint32_t place) const {
      return place + (unpredictable(-std::uint32_t{place == filler_}) & (hole_ - filler_)) +
             (unpredictable(-std::uint32_t{place == straggler_}) & (freed_link_ - straggler_));
    }

   private:
    friend BucketChain;
    std::uint32_t filler_ = 0, hole_ = 0, straggler_ = 0, freed_link_ = 0;
  };

  [[nodiscard]] std::int64_t overflow_buckets() const { return links_; }
  [[nodiscard]] std::int64_t keys() const { return linked_places() + std::popcount(last_); }
  /// Whether the chain was ever too long for its keys to keep their places.
  [[nodiscard]] bool lost_track() const { return lost_track_; }
  /// A bit for each place that is taken, unless it lost track.
  [[nodiscard]] std::uint64_t taken() const { return ((std::uint64_t{last_} + 1) << linked_places()) - 1; }

  /// findBucketForInsert: the first free place.
  std::uint32_t take() {
    // A full bucket's last key moves to a new one, to make way for the link.
    const int is_full = unpredictable(int{last_ == all_taken});
    links_ = static_cast<std::uint16_t>(links_ + is_full);
    last_ = static_cast<std::uint8_t>(last_ >> (places_beside_link * is_full));
    const std::uint32_t place = linked_places() + std::countr_one(last_);
    last_ |= static_cast<std::uint8_t>(last_ + 1);
    lost_track_ |= place >= last_place;
    return place;
  }

  /// Frees `place` if it is in the last bucket, where a hole stays, as does the bucket itself, however empty.
  bool vacate_in_last_bucket(std::uint32_t place) {
    if (last_ == 0) [[unlikely]] {
      --links_;
      last_ = all_taken >> 1;
    }
    if (place < linked_places()) return false;
    last_ &= static_cast<std::uint8_t>(lost_track_ ? last_ - 1U : ~(1U << (place - linked_places())));
    return true;
  }

  /// Frees any other place (fillBucketHole).
  Moves fill_hole(std::uint32_t place) {
    Moves moves;
    moves.hole_ = place;
    moves.filler_ = linked_places() + std::countr_zero(last_);
    const unsigned left = last_ & (last_ - 1U);
    const unsigned is_freed = unpredictable(unsigned{(left & (left - 1)) == 0});
    moves.straggler_ = linked_places() + std::countr_zero(left);
    moves.freed_link_ = moves.straggler_ - (-is_freed & std::countr_zero(left));
    links_ = static_cast<std::uint16_t>(links_ - is_freed);
    const unsigned earlier = all_taken >> unsigned{left == 0};
    last_ = static_cast<std::uint8_t>(left ^ (-is_freed & (left ^ earlier)));
    return moves;
  }

 private:
  static constexpr std::uint32_t places_beside_link = table_rules::bucket_slots - 1;
  static constexpr std::uint8_t all_taken = (1 << table_rules::bucket_slots) - 1;

  [[nodiscard]] std::uint32_t linked_places() const { return links_ * places_beside_link; }

  std::uint16_t links_ = 0;
  std::uint8_t last_ = 0;  // A bit for each place that is taken in the last bucket.
  bool lost_track_ = false;
};

}  // namespace evictsim::sim
