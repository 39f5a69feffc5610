#pragma once

#include <cstdint>
#include <vector>

namespace evictsim::scenarios {

/// Knows, in fixed memory, of most keys that no server could hold: those never written, and those lately deleted.
/// It never takes a key for absent that is not. Keys are given by a well-mixed hash.
class AbsentKeys {
 public:
  [[nodiscard]] bool has(std::uint64_t hash) const {
    return (~written_[word_of(hash)] & bits_of(hash)) != 0 || deleted_[hash % deleted_places] == hash;
  }

  void note_written(std::uint64_t hash) {
    written_[word_of(hash)] |= bits_of(hash);
    if (std::uint64_t& deleted = deleted_[hash % deleted_places]; deleted == hash) deleted = ~hash;
  }
  void note_deleted(std::uint64_t hash) { deleted_[hash % deleted_places] = hash; }

 private:
  static constexpr int word_bits = 19;  // Wrong about one new key in twenty after five million.
  static constexpr std::size_t deleted_places = 4096;

  static std::size_t word_of(std::uint64_t hash) { return hash >> (64 - word_bits); }
  static std::uint64_t bits_of(std::uint64_t hash) {
    const auto bit = [hash](int shift) { return std::uint64_t{1} << (hash >> shift) % 64; };
    return bit(0) | bit(6) | bit(12) | bit(18);
  }

  std::vector<std::uint64_t> written_ = std::vector<std::uint64_t>(1 << word_bits);  // A Bloom filter.
  std::vector<std::uint64_t> deleted_ = std::vector<std::uint64_t>(deleted_places);
};

}  // namespace evictsim::scenarios
