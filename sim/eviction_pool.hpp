#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "sim/entry.hpp"

namespace evictsim::sim {

/// The 16 best candidates for eviction seen so far, each with the score that it had when it was sampled.
///
/// Whether an offer gets in is a coin toss to a branch predictor, so the pool is a sorting network instead. Each offer
/// becomes a rank: its score, above a ticket number that counts down, so that the earlier of equals goes first and the
/// ticket says where its key was noted. Ranks are doubles because every x86-64 has a vector minimum for those.
class EvictionPool {
  using Lanes = double __attribute__((vector_size(32)));
  struct Note {
    Hash hash = no_hash;
    std::uint32_t score_and_database = ~0U;  ///< Enough of the score to tell a tie. A blank ties with none.
  };

 public:
  using Score = std::uint64_t;  ///< At most 42 bits.
  using Ticket = std::uint32_t;
  static constexpr Ticket no_ticket = 0;

  /// Works on the pool with its ranks in registers, and puts them back at the end.
  class Contest {
   public:
    explicit Contest(EvictionPool& pool) : pool_{pool} {}
    Contest(const Contest&) = delete;
    Contest& operator=(const Contest&) = delete;
    ~Contest() {
      pool_.ranks_ = {lowest_, low_, high_, highest_};
      pool_.last_issued_ = last_issued_ % max_tickets;
      note_[-1] = {};
    }

    void offer(KeyAddress key, Score score) {
      *--note_ = {key.hash, static_cast<std::uint32_t>(score * max_databases + key.database)};
      const auto rank = std::bit_cast<double>(score * max_tickets + --last_issued_);
      const Lanes offered{rank, rank, rank, rank};
      // Each place takes the rank above it, the offer or its own, whichever is the middle one.
      const auto settle = [&offered](Lanes& own, const Lanes& above) {
        const Lanes capped = above < offered ? above : offered;
        own = own > capped ? own : capped;
      };
      const Lanes above_highest = __builtin_shufflevector(lowest_, offered, 1, 2, 3, 4);
      settle(lowest_, low_);
      settle(low_, high_);
      settle(high_, highest_);
      settle(highest_, above_highest);
    }

    /// `no_ticket` if the pool is empty.
    Ticket take_best() {
      const Lanes top = highest_;
      highest_ = high_;
      high_ = low_;
      low_ = lowest_;
      lowest_ = __builtin_shufflevector(Lanes{}, top, 0, 4, 5, 6);
      return ticket_of(top[3]);
    }

   private:
    EvictionPool& pool_;
    Lanes lowest_ = pool_.ranks_[0];
    Lanes low_ = pool_.ranks_[1];
    Lanes high_ = pool_.ranks_[2];
    Lanes highest_ = pool_.ranks_[3];
    std::uint64_t last_issued_ = normal + pool_.last_issued_;
    Note* note_ = pool_.notes_.data() + pool_.last_issued_;
  };

  /// The key of a ticket that was taken since the last call of prepare().
  ///
  /// Of equal scores the one offered first goes first, so the server's order within a bucket counts when scores are
  /// coarse: a chain starts with its newest key, which is the likeliest to be cold. Our samples run by hash instead, so
  /// equals from one chain trade tickets here. `chains` tells whether two keys share one, and which is the newer.
  KeyAddress redeem(Ticket ticket, const auto& chains) {
    Note& note = notes_[ticket];
    const auto database = static_cast<std::uint8_t>(note.score_and_database);
    const auto is_tied = [&](const Note& later) {
      return later.score_and_database == note.score_and_database && chains.share_one(database, later.hash, note.hash);
    };
    for (Note* later = &note - 1; is_tied(*later); --later) [[unlikely]]
      if (chains.is_newer(database, later->hash, note.hash)) std::swap(note, *later);
    return {note.hash, database};
  }

  /// Must come before a contest of `offers`, which are at most 100,000.
  void prepare(std::size_t offers, const auto& chains) {
    if (last_issued_ > offers) return;
    // The candidates get the highest tickets, in their present order, which frees all the others.
    std::array<Note, places> kept{};
    last_issued_ = std::max<std::size_t>(offers, 640) + 1;
    for (std::size_t place = 0; place < places; ++place) {
      const double rank = ranks_[place % 4][place / 4];
      const Ticket ticket = ticket_of(rank);
      if (ticket == no_ticket) continue;
      redeem(ticket, chains);
      kept[place] = notes_[ticket];
      ranks_[place % 4][place / 4] =
          std::bit_cast<double>(std::bit_cast<std::uint64_t>(rank) - ticket + last_issued_ + place);
    }
    notes_.resize(std::max(notes_.size(), last_issued_ + places));
    std::ranges::copy(kept, notes_.begin() + static_cast<std::ptrdiff_t>(last_issued_));
  }

 private:
  static constexpr std::size_t places = 16;
  static constexpr std::size_t max_tickets = 1 << 17;
  static constexpr std::uint64_t normal = std::uint64_t{1} << 61;  // Some processors are slow on the tiniest doubles.

  static Ticket ticket_of(double rank) { return std::bit_cast<std::uint64_t>(rank) % max_tickets; }

  /// The i-th lowest is in vector i % 4, so its neighbours are in the next vectors. A vacant place is zero.
  alignas(32) std::array<Lanes, 4> ranks_{};
  std::size_t last_issued_ = 1;
  std::vector<Note> notes_{Note{}};  // By ticket.
};

}  // namespace evictsim::sim
