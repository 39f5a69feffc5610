#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "sim/request.hpp"

namespace evictsim::workloads {

/// Where a read gets the size of its refill.
enum class SizeSource : std::uint8_t { paired, recorded, dump, guessed, none };

/// What the recording has shown of one key.
struct alignas(64) KeyMemory {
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

/// What the recording has shown of one family.
struct FamilyMemory {
  static constexpr std::size_t max_examples = 32;

  struct Example {
    std::uint64_t key = 0;
    sim::ValueShape value;
    Duration ttl{};
  };

  /// Nearly every read of a live key is followed by a write: a session that is read, changed and saved.
  [[nodiscard]] bool rewrites() const { return live_reads >= 20 && live_reads_written * 5 > live_reads * 4; }

  void add(const Example& example) {
    const auto same = std::ranges::find(examples, example.key, &Example::key);
    if (same != examples.end()) {
      *same = example;
    } else if (examples.size() < max_examples) {
      examples.push_back(example);
    } else {
      examples[example.key % max_examples] = example;
    }
  }

  std::vector<Example> examples;
  std::int64_t live_reads = 0;
  std::int64_t live_reads_written = 0;
};

/// Remembers about the last 100,000 distinct keys, in 8 MB. A key has a few places to choose from, and takes that of
/// the one among them that was recalled longest ago.
class RecentKeys {
 public:
  RecentKeys() { memories_.reserve(sets * ways); }

  /// Two steps that bring what `recall` will need into the processor's cache, some time apart.
  /// GCC would drop a call that only prefetches.
  [[gnu::always_inline]] void prefetch_set(std::uint64_t id) const {
    __builtin_prefetch(&sets_[id % sets].ids);
    __builtin_prefetch(&sets_[id % sets].places);
  }
  [[gnu::always_inline]] void prefetch_memory(std::uint64_t id) const {
    const Set& set = sets_[id % sets];
    if (const std::uint32_t place = set.places[set.way_for(id)]; place > 0) __builtin_prefetch(&memories_[place - 1]);
  }

  /// The key's memory, valid until the next call, and whether it is blank. Ids must be evenly spread.
  std::pair<KeyMemory&, bool> recall(std::uint64_t id) {
    Set& set = sets_[id % sets];
    const std::size_t way = set.way_for(id);
    const bool is_new = set.ids[way] != id || set.places[way] == 0;
    if (is_new) {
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

  struct alignas(64) Set {
    /// The key's own, or else the one recalled longest ago. Either is as likely, so this has no branch.
    [[nodiscard]] std::size_t way_for(std::uint64_t id) const {
      std::uint64_t best = UINT64_MAX;
#pragma GCC unroll 8
      for (std::size_t way = 0; way < ways; ++way)
        best = std::min(best, (recalled[way] + std::uint64_t{1}) * ways * std::uint64_t{ids[way] != id} + way);
      return best % ways;
    }

    std::array<std::uint64_t, ways> ids{};
    std::array<std::uint32_t, ways> places{};    ///< In `memories_`, from 1. Zero if unused.
    std::array<std::uint32_t, ways> recalled{};  ///< When it wraps, a few keys are forgotten early.
  };

  std::vector<Set> sets_ = std::vector<Set>(sets);
  std::vector<KeyMemory> memories_;
  std::uint32_t recalls_ = 0;
};

}  // namespace evictsim::workloads
