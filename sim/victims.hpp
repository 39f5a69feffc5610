#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

#include "sim/eviction_pool.hpp"
#include "sim/instruction_set.hpp"
#include "sim/store.hpp"

namespace evictsim::sim {

struct Victim {
  Hash hash = no_hash;
  Database* database = nullptr;
  std::uint32_t index = 0;    ///< In the main table, when it was chosen.
  std::uint32_t samples = 0;  ///< The keys that were looked at to find it.
};

/// Whom the policy evicts next.
///
/// While a large table evicts steadily, up to 32 victims are chosen at a time, so that the processor can overlap
/// their samples. They are at most one key in 1,024, and few are touched while they wait, as in the server's pool.
class Victims {
 public:
  Victims(Store& store, std::uint64_t seed);

  /// Takes up the store's settings.
  void configure();
  void forget_candidates();

  /// Null if there is no candidate. The key may have been deleted since it was sampled, or have lost its TTL.
  const Victim* next() {
    while (next_ == end_) [[unlikely]]
      if (!choose()) return nullptr;
    return &chosen_[next_++];
  }
  /// The server then tries the next best in its pool before it samples again (performEvictions), so we do too.
  void pass_over() { passed_over_ = next_ == end_; }

 private:
  static constexpr std::size_t max_rounds = 32;

  /// Adds to `chosen_`, or not if the samples were empty. False if eviction has to give up.
  bool choose();
  template <KeySet Keys>
  void choose_ranking(Ranking ranking);
  template <KeySet Keys, class Ranker>
  EVICTSIM_HOT_LOOP bool choose_best();
  template <KeySet Keys>
  EVICTSIM_HOT_LOOP bool choose_at_random();
  bool choose_exactly();
  bool choose_nothing() { return false; }

  /// Lists the databases that have candidates, and sets how many victims to choose at once.
  template <KeySet Keys>
  void plan_rounds();
  /// Fills `sampled_`, by database and then by round. Returns the number of keys drawn.
  template <KeySet Keys, class Ranker>
  std::size_t sample_sources(std::size_t size);
  /// evictionPoolPopulate, and the pick that follows it. Fills `winners_`.
  template <KeySet Keys, class Ranker, std::size_t Size>
  [[gnu::noinline]] EVICTSIM_HOT_LOOP void play_rounds(std::size_t size);
  /// Makes victims of `keys`, and has the processor fetch what evicting them will need.
  template <KeySet Keys>
  void locate(std::span<const KeyAddress> keys, std::size_t samples);

  Store& store_;
  bool (Victims::*choose_)() = nullptr;
  std::size_t next_ = 0;
  std::size_t end_ = 0;
  bool passed_over_ = false;
  std::array<Victim, max_rounds> chosen_{};

  std::size_t rounds_ = 1;
  std::int64_t commands_at_choice_ = 0;
  std::int64_t deletions_at_choice_ = 0;
  std::vector<Database*> sources_;
  std::uint8_t last_database_ = 0;
  std::tuple<std::vector<Entry*>, std::vector<TtlEntry*>> sampled_;
  std::array<EvictionPool::Ticket, max_rounds> winners_{};
  std::array<KeyAddress, max_rounds> keys_{};
  EvictionPool pool_;
  QuickRandom random_;
};

}  // namespace evictsim::sim
