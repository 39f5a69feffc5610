#pragma once

#include <bit>
#include <cstdint>

#include "sim/table_rules.hpp"

namespace evictsim::sim {

/// Which places are taken in one bucket of a bucketed table, and in the overflow buckets linked to it. Samples list
/// keys by place, and of equally good victims the first listed goes, so places decide whom a tie evicts.
/// Places count on through the chain. A linked bucket has six, all taken; the last bucket has seven.
class BucketChain {
 public:
  static constexpr std::uint32_t nowhere = ~0U;

  struct Move {
    std::uint32_t from = nowhere;
    std::uint32_t to = nowhere;
  };
  /// The keys that a removal shifts: one into the hole, and the only one left in a bucket that is then freed.
  struct Moves {
    Move filler;
    Move straggler;
  };

  [[nodiscard]] std::int64_t overflow_buckets() const { return linked_places_ / places_beside_link; }

  /// findBucketForInsert: the first free place.
  std::uint32_t take() {
    if (last_ == all_taken) {
      linked_places_ += places_beside_link;
      last_ = 1;
    }
    const std::uint32_t place = linked_places_ + std::countr_one(last_);
    last_ |= static_cast<std::uint8_t>(last_ + 1);
    return place;
  }

  /// fillBucketHole. A hole in the last bucket stays, and so does that bucket, however empty.
  Moves vacate(std::uint32_t place) {
    if (last_ == 0) free_last_bucket();
    if (place >= linked_places_) {
      // A key that was once beyond the last place that is kept has lost track of its own.
      const auto own = static_cast<std::uint8_t>(last_ & std::uint64_t{1} << (place - linked_places_));
      last_ ^= own != 0 ? own : first_taken();
      return {};
    }
    Moves moves{.filler = {linked_places_ + static_cast<std::uint32_t>(std::countr_zero(last_)), place}};
    last_ ^= first_taken();
    if (last_ != first_taken()) return moves;
    if (last_ != 0)
      moves.straggler = {linked_places_ + static_cast<std::uint32_t>(std::countr_zero(last_)), linked_places_};
    free_last_bucket();
    return moves;
  }

 private:
  static constexpr std::uint16_t places_beside_link = table_rules::bucket_slots - 1;
  static constexpr std::uint8_t all_taken = (1 << table_rules::bucket_slots) - 1;

  [[nodiscard]] std::uint8_t first_taken() const { return last_ & static_cast<std::uint8_t>(-last_); }
  void free_last_bucket() {
    linked_places_ -= places_beside_link;
    last_ = last_ == 0 ? all_taken >> 1 : all_taken;
  }

  std::uint16_t linked_places_ = 0;
  std::uint8_t last_ = 0;  // A bit for each place that is taken.
};

}  // namespace evictsim::sim
