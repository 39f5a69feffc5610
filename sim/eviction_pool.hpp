#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "sim/ordered_table.hpp"

namespace evictsim::sim {

struct KeyAddress {
  Hash hash = no_hash;
  std::uint8_t database = 0;
};

/// The 16 best candidates for eviction seen so far, each with the score that it had when it was sampled.
/// Candidates never move: their ranking is a permutation held in the nibbles of one word.
class EvictionPool {
 public:
  using Score = std::int64_t;

  EvictionPool() { scores_.fill(vacant); }

  [[nodiscard]] bool empty() const { return scores_[highest()] == vacant; }
  /// An offer must beat this. Any score beats a vacant place.
  [[nodiscard]] Score lowest_score() const { return scores_[ranking_ & nibble]; }

  /// `score` is above lowest_score() and not negative. The newcomer ranks below its equals.
  void admit(Score score, KeyAddress key) {
    std::uint64_t below = 0;
#pragma GCC unroll 16
    for (const Score held : scores_) below += static_cast<std::uint64_t>(held - score) >> 63;
    const std::uint64_t place = ranking_ & nibble;
    const std::uint64_t shift = 4 * (below - 1);
    const std::uint64_t lower = (std::uint64_t{1} << shift) - 1;
    ranking_ = (ranking_ & ~(lower << 4 | nibble)) | place << shift | (ranking_ >> 4 & lower);
    scores_[place] = score;
    keys_[place] = key;
  }

  KeyAddress take_best() {
    const std::uint64_t place = highest();
    ranking_ = std::rotl(ranking_, 4);
    scores_[place] = vacant;
    return keys_[place];
  }

 private:
  static constexpr Score vacant = -1;
  static constexpr std::uint64_t nibble = 15;

  [[nodiscard]] std::uint64_t highest() const { return ranking_ >> 60; }

  std::uint64_t ranking_ = 0xfedcba9876543210;  // Nibble i is the place of the i-th lowest score.
  std::array<Score, 16> scores_{};
  std::array<KeyAddress, 16> keys_{};
};

}  // namespace evictsim::sim
