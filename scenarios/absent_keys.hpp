#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sim/random.hpp"
#include "sim/units.hpp"

namespace evictsim::scenarios {

/// Knows, in fixed memory, of keys that no server could hold: most that were never written, and of those deleted or
/// past their deadline, the ones most asked for. Keys are given by a well-mixed hash.
class AbsentKeys {
 public:
  /// For a recording that has one key in `thinned`.
  explicit AbsentKeys(std::int64_t thinned)
      : written_(std::max<std::size_t>(all_words / thinned, 1024)),
        ends_(std::max<std::size_t>(all_ends / thinned, 1024)) {}

  // GCC drops a call to a function that does nothing but prefetch.
  [[gnu::always_inline]] void prefetch(std::uint64_t hash) const {
    __builtin_prefetch(&written_[word_of(hash)]);
    if (has_ends_) __builtin_prefetch(&ends_[sim::scale_to(hash, ends_.size())]);
  }

  [[nodiscard]] bool is_new(std::uint64_t hash) const { return (~written_[word_of(hash)] & bits_of(hash)) != 0; }
  [[nodiscard]] bool is_gone(std::uint64_t hash, Instant now) {
    End& end = ends_[sim::scale_to(hash, ends_.size())];
    if (!has_ends_ || end.hash != hash) return false;
    end.claim = std::min(end.claim + 1, strongest_claim);
    return now >= end.at;
  }

  void note_written(std::uint64_t hash) { written_[word_of(hash)] |= bits_of(hash); }
  /// From when on the key is gone; `never` if it is to stay.
  void note_end(std::uint64_t hash, Instant at) {
    End& end = ends_[sim::scale_to(hash, ends_.size())];
    if (end.hash == hash)
      end.at = at;
    else if (at != never && --end.claim < 0)
      end = {hash, at}, has_ends_ = true;
  }

 private:
  struct End {
    std::uint64_t hash = 0;
    Instant at = never;
    int claim = 0;  ///< To its place: each use adds to it, and each other key that wants the place takes from it.
  };

  static constexpr std::size_t all_words = 1 << 19;  // Wrong about one new key in twenty after five million.
  static constexpr std::size_t all_ends = 1 << 15;
  static constexpr int strongest_claim = 64;

  [[nodiscard]] std::size_t word_of(std::uint64_t hash) const { return sim::scale_to(hash, written_.size()); }
  static std::uint64_t bits_of(std::uint64_t hash) {
    const auto bit = [hash](int shift) { return std::uint64_t{1} << (hash >> shift) % 64; };
    return bit(0) | bit(6) | bit(12) | bit(18);
  }

  std::vector<std::uint64_t> written_;  // A Bloom filter.
  std::vector<End> ends_;
  bool has_ends_ = false;  // Spares a trace of reads alone a look at them.
};

}  // namespace evictsim::scenarios
