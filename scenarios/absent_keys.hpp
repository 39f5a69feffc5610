#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "scenarios/waits.hpp"
#include "sim/random.hpp"
#include "sim/units.hpp"

namespace evictsim::scenarios {

/// Knows, in fixed memory, of keys that no server could hold: most that were never written, and of those deleted or
/// past their deadline, the ones most asked for. Keys are given by a well-mixed hash.
class AbsentKeys {
 public:
  struct End {
    std::uint64_t hash = 0;
    Instant at = never;
    int claim = 0;  ///< To its place: each use adds to it, and each other key that wants the place takes from it.
    Wait wait;
  };

  /// For a recording that has one key in `thinned`, and is about to be sampled one key in `parts`. The thinner a
  /// sample, the further down the keys that can swing it.
  AbsentKeys(std::int64_t thinned, std::int64_t parts)
      : written_(std::max<std::size_t>(all_words / thinned, 1024)),
        end_places_{std::min<std::size_t>(ends_per_part * parts, most_ends)} {}

  // GCC drops a call to a function that does nothing but prefetch.
  [[gnu::always_inline]] void prefetch(std::uint64_t hash) const {
    __builtin_prefetch(&written_[word_of(hash)]);
    if (ends_.empty()) return;
    const End& end = ends_[sim::scale_to(hash, end_places_)];
    __builtin_prefetch(&end);
    __builtin_prefetch(&end.wait.size);
  }

  [[nodiscard]] bool is_new(std::uint64_t hash) const { return (~written_[word_of(hash)] & bits_of(hash)) != 0; }

  /// Null unless the key is among those that it keeps. It holds until the next note_end().
  [[nodiscard]] End* end_of(std::uint64_t hash) {
    if (ends_.empty()) return nullptr;
    End& end = ends_[sim::scale_to(hash, end_places_)];
    if (end.hash != hash) return nullptr;
    end.claim = std::min(end.claim + 1, strongest_claim);
    return &end;
  }

  void note_written(std::uint64_t hash) { written_[word_of(hash)] |= bits_of(hash); }
  /// From when on the key is gone; `never` if it is to stay.
  void note_end(std::uint64_t hash, Instant at) {
    if (ends_.empty() && at == never) return;
    ends_.resize(end_places_);
    End& end = ends_[sim::scale_to(hash, end_places_)];
    if (end.hash == hash)
      end.at = at;
    else if (at != never && --end.claim < 0)
      end = {hash, at};
  }
  void note_deleted(std::uint64_t hash, Instant at) {
    note_end(hash, at);
    if (End* end = end_of(hash)) end->wait = {.known_until = never};
  }

 private:
  static constexpr std::size_t all_words = 1 << 19;  // Wrong about one new key in twenty after five million.
  static constexpr std::size_t ends_per_part = 1 << 13;
  static constexpr std::size_t most_ends = 1 << 20;
  static constexpr int strongest_claim = 64;

  [[nodiscard]] std::size_t word_of(std::uint64_t hash) const { return sim::scale_to(hash, written_.size()); }
  static std::uint64_t bits_of(std::uint64_t hash) {
    const auto bit = [hash](int shift) { return std::uint64_t{1} << (hash >> shift) % 64; };
    return bit(0) | bit(6) | bit(12) | bit(18);
  }

  std::vector<std::uint64_t> written_;  // A Bloom filter.
  std::size_t end_places_;
  std::vector<End> ends_;  // Empty for a trace of reads alone.
};

}  // namespace evictsim::scenarios
