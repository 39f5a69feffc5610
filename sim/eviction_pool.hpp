#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>

#include "sim/ordered_table.hpp"

namespace evictsim::sim {

struct KeyAddress {
  Hash hash = no_hash;
  std::uint8_t database = 0;
  std::uint32_t index = 0;  ///< In the table that it was sampled from; it may have moved since.
};

/// The 16 best candidates for eviction seen so far, each with the score that it had when it was sampled.
///
/// Whether an offer gets in is a coin toss to a branch predictor, so the pool is a sorting network instead. Each offer
/// becomes a rank: its score, above a ticket number that counts down, so that the earlier of equals goes first and the
/// ticket says where its key was noted. Ranks are doubles because every x86-64 has a vector minimum for those.
class EvictionPool {
 public:
  using Score = std::uint64_t;  ///< At most 42 bits.

  /// At most 256 slots at a time. Of equal scores the one offered first goes first, so the server's order within a
  /// bucket counts when scores are coarse: a chain starts with its newest key, which is the likeliest to be cold.
  /// `within` masks the bits of a hash that vary in a bucket, and `order_of` gives a slot's place there.
  template <class Slot, std::size_t Size>
  void offer(std::span<Slot*, Size> sample, const Slot* table, std::uint8_t database, Hash within, auto&& score_of,
             auto&& order_of) {
    if (next_ticket_ < sample.size()) [[unlikely]]
      reissue_tickets();
    Ranks ranks = ranks_;
    std::size_t ticket = next_ticket_;
    std::uint64_t best = best_;
    const Slot* previous = nullptr;
    std::uint64_t previous_kind = 0;
#pragma GCC unroll 5
    for (const Slot* slot : sample) {
      const Score score = score_of(*slot);
      const std::uint64_t kind = (slot->hash | within) - score;  // The same for equals in one bucket.
      keys_[--ticket] = {slot->hash, database, static_cast<std::uint32_t>(slot - table)};
      if (std::exchange(previous_kind, kind) == kind && previous != nullptr && order_of(*slot) < order_of(*previous))
          [[unlikely]]
        std::swap(keys_[ticket], keys_[ticket + 1]);
      else
        previous = slot;
      const std::uint64_t bits = std::bit_cast<std::uint64_t>(1.0) | score * tickets | ticket;
      best = std::max(best, bits);
      const auto rank = std::bit_cast<double>(bits);
      const Lanes offered{rank, rank, rank, rank};
      // Each place takes the rank above it, the offer or its own, whichever is the middle one.
      const Lanes above_last = __builtin_shufflevector(ranks[0], offered, 1, 2, 3, 4);
#pragma GCC unroll 4
      for (std::size_t i = 0; i < ranks.size(); ++i) {
        const Lanes above = i + 1 < ranks.size() ? ranks[i + 1] : above_last;
        const Lanes capped = above < offered ? above : offered;
        ranks[i] = ranks[i] > capped ? ranks[i] : capped;
      }
    }
    next_ticket_ = ticket;
    ranks_ = ranks;
    best_ = best;
  }

  /// Null if the pool is empty.
  const KeyAddress* take_best() {
    const Lanes top = ranks_.back();
#pragma GCC unroll 4
    for (std::size_t i = ranks_.size() - 1; i > 0; --i) ranks_[i] = ranks_[i - 1];
    ranks_[0] = __builtin_shufflevector(Lanes{}, top, 0, 4, 5, 6);
    const std::uint64_t taken = std::exchange(best_, std::bit_cast<std::uint64_t>(ranks_.back()[3]));
    return taken == 0 ? nullptr : &keys_[taken % tickets];
  }

 private:
  using Lanes = double __attribute__((vector_size(32)));
  using Ranks =
      std::array<Lanes, 4>;  // The i-th lowest rank is in vector i % 4, so its neighbours are in the next vectors.
  static constexpr std::size_t places = 16;
  static constexpr std::size_t tickets = 512;
  static constexpr double vacant = 0;

  /// Gives the candidates the highest tickets, in their present order, which frees all the others.
  [[gnu::noinline]] void reissue_tickets() {
    std::array<KeyAddress, places> kept{};
    next_ticket_ = tickets - places;
    for (std::size_t place = 0; place < places; ++place) {
      const double rank = ranks_[place % 4][place / 4];
      if (rank == vacant) continue;
      const auto bits = std::bit_cast<std::uint64_t>(rank);
      kept[place] = keys_[bits % tickets];
      ranks_[place % 4][place / 4] = std::bit_cast<double>(bits - bits % tickets + next_ticket_ + place);
    }
    std::ranges::copy(kept, keys_.end() - places);
    best_ = std::bit_cast<std::uint64_t>(ranks_.back()[3]);
  }

  alignas(32) Ranks ranks_{};
  std::uint64_t best_ = 0;  // The bits of the highest rank, which are wanted sooner than the network yields them.
  std::size_t next_ticket_ = tickets;
  std::array<KeyAddress, tickets> keys_{};
};

}  // namespace evictsim::sim
