#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "sim/random.hpp"
#include "sim/request.hpp"

namespace evictsim::workloads {

/// Where a read gets the size of its refill.
enum class SizeSource : std::uint8_t { paired, recorded, dump, guessed, none };

/// What the recording has shown of one key.
struct KeyMemory {
  enum class State : std::uint8_t { unknown, absent, present, draining };

  [[nodiscard]] bool is_live(Instant at) const { return state >= State::present && at <= deadline; }

  Instant deadline = never;
  Instant touched = Instant::min();
  Duration ttl = -1ns;     ///< Negative if unknown.
  std::int64_t read = -1;  ///< The position of the read that a write would refill.
  sim::ValueShape value;
  State state = State::unknown;
  SizeSource source = SizeSource::guessed;
  bool was_live_at_read = false;
};

/// Remembers about the last 100,000 distinct keys, in 8 MB. A key has a few places to choose from, and takes that of
/// the one among them that was recalled longest ago.
class RecentKeys {
 public:
  RecentKeys() { memories_.reserve(sets * ways); }

  /// The key's memory, valid until the next call, and whether it is blank.
  std::pair<KeyMemory&, bool> recall(std::uint64_t id) {
    const std::size_t number = sim::scramble(id) % sets;
    Set& set = sets_[number];
    std::size_t way = std::ranges::find(set.ids, id) - set.ids.begin();
    const bool is_new = way == ways || set.places[way] == 0;
    if (is_new) {
      way = std::ranges::min_element(set.recalled) - set.recalled.begin();
      set.ids[way] = id;
      if (set.places[way] == 0) {
        memories_.emplace_back();
        set.places[way] = static_cast<std::uint32_t>(memories_.size());
      }
      memories_[set.places[way] - 1] = {};
    }
    set.recalled[way] = ++recalls_;
    return {memories_[set.places[way] - 1], is_new};
  }

 private:
  static constexpr std::size_t ways = 8;
  static constexpr std::size_t sets = 1 << 14;

  struct Set {
    std::array<std::uint64_t, ways> ids{};
    std::array<std::uint32_t, ways> places{};    ///< In `memories_`, from 1. Zero if unused.
    std::array<std::uint32_t, ways> recalled{};  ///< When it wraps, a few keys are forgotten early.
  };

  std::vector<Set> sets_ = std::vector<Set>(sets);
  std::vector<KeyMemory> memories_;
  std::uint32_t recalls_ = 0;
};

}  // namespace evictsim::workloads
