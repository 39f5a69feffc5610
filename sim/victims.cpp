#include "sim/victims.hpp"

#include "sim/exact_order.hpp"
#include "sim/random_pick.hpp"
#include "sim/rankings.hpp"
#include "sim/samples.hpp"

namespace evictsim::sim {
namespace {

template <KeySet Keys>
using Candidate = std::conditional_t<Keys == KeySet::all, Entry, TtlEntry>;

template <KeySet Keys>
HashTable<Candidate<Keys>>& candidates_in(Database& database) {
  if constexpr (Keys == KeySet::all)
    return database.keys;
  else
    return database.ttls;
}

/// What the pool needs to know to break a tie.
template <KeySet Keys>
struct Chains {
  Database* databases;
  bool are_sampled_by_hash;

  [[nodiscard]] bool share_one(std::uint8_t database, Hash a, Hash b) const {
    return are_sampled_by_hash && (a ^ b) <= candidates_in<Keys>(databases[database]).scanned_array().within;
  }
  [[nodiscard]] bool is_newer(std::uint8_t database, Hash hash, Hash than) const {
    const auto& slots = candidates_in<Keys>(databases[database]).slots();
    const auto *key = slots.find(hash), *other = slots.find(than);
    return key != nullptr && other != nullptr && arrived_later(key->arrival(), other->arrival());
  }
};

}  // namespace

Victims::Victims(Store& store, std::uint64_t seed) : store_{store}, random_{seed} { configure(); }

void Victims::configure() {
  next_ = end_;
  const Policy& policy = store_.config.maxmemory_policy;
  switch (policy.keys) {
    case KeySet::none: choose_ = &Victims::choose_nothing; break;
    case KeySet::all: choose_ranking<KeySet::all>(policy.ranking); break;
    case KeySet::with_ttl: choose_ranking<KeySet::with_ttl>(policy.ranking); break;
  }
}

void Victims::forget_candidates() {
  next_ = end_;
  pool_ = {};
}

template <KeySet Keys>
void Victims::choose_ranking(Ranking ranking) {
  switch (ranking) {
    case Ranking::idle_time:
    case Ranking::time_since_write: choose_ = &Victims::choose_best<Keys, ByIdleTime>; break;
    case Ranking::frequency:
      // With a period of one minute, which is the clock's own step, restamping changes no counter.
      choose_ = store_.version.sampling_restamps && store_.config.lfu_decay_time > 1
                    ? &Victims::choose_best<Keys, ByRestampedFrequency>
                    : &Victims::choose_best<Keys, ByFrequency>;
      break;
    case Ranking::deadline: choose_ = &Victims::choose_best<KeySet::with_ttl, ByDeadline>; break;
    case Ranking::random: choose_ = &Victims::choose_at_random<Keys>; break;
    case Ranking::exact_lru:
    case Ranking::belady: choose_ = &Victims::choose_exactly; break;
  }
}

bool Victims::choose() {
  next_ = end_ = 0;
  return (this->*choose_)();
}

template <KeySet Keys>
void Victims::plan_rounds() {
  // A victim that waits can be sampled again, which must stay rare however many keys a round samples.
  const auto samples = static_cast<std::size_t>(store_.config.maxmemory_samples);
  const std::size_t keys_per_round = std::max<std::size_t>(1024, 200 * samples);
  constexpr std::size_t most_offers = 4096;
  constexpr std::size_t commands_per_steady_round = 64;
  std::size_t fewest_keys = SIZE_MAX;
  sources_.clear();
  for (Database& database : store_.keyspace.databases()) {
    const auto& table = candidates_in<Keys>(database);
    if (table.buckets() == 0) continue;  // One that has merely run empty may get a key at any moment.
    if (!table.empty()) sources_.push_back(&database);
    // Sampling moves a rehash on, and in a sparse table it may find nothing.
    const bool is_settled = !table.rehashing() && 4 * table.size() >= table.buckets();
    fewest_keys = std::min(fewest_keys, is_settled ? table.slots().size() : 0);
  }
  std::size_t most = 1;
  if (fewest_keys >= 2 * keys_per_round)  // Spares a small table two divisions for each victim.
    most = std::min({max_rounds, fewest_keys / keys_per_round,
                     most_offers / (samples * std::max<std::size_t>(1, sources_.size()))});
  const std::int64_t commands = store_.cpu.work()[Work::command];
  const bool is_steady =
      std::cmp_less_equal(commands - std::exchange(commands_at_choice_, commands), commands_per_steady_round * rounds_);
  // A lock would be released before its turn came, and so escape. Only LRU never picks so young a key.
  const bool may_escape = std::exchange(deletions_at_choice_, store_.deletions()) != store_.deletions() &&
                          store_.config.maxmemory_policy.ranking != Ranking::idle_time;
  rounds_ = std::max<std::size_t>(1, std::min(most, is_steady && !may_escape ? 2 * rounds_ : 1));
}

template <KeySet Keys, class Ranker, std::size_t Size>
void Victims::play_rounds(std::size_t size) {
  using Slot = Candidate<Keys>;
  const Ranker ranker{store_.stamps};
  const std::span sources{sources_};
  const std::size_t between_sources = rounds_ * size;
  Slot* const* first = std::get<std::vector<Slot*>>(sampled_).data();
  EvictionPool::Contest pool{pool_};
  for (EvictionPool::Ticket& winner : std::span{winners_}.first(rounds_)) {
    Slot* const* sample = first;
    for (const Database* database : sources) {
      const std::uint8_t number = database->number;
#pragma GCC unroll 5
      for (Slot* slot : std::span<Slot* const, Size>{sample, size})
        if (Size != std::dynamic_extent || slot != nullptr) [[likely]]
          pool.offer({slot->hash, number}, ranker.score(*database, *slot));
      sample += between_sources;
    }
    winner = pool.take_best();
    first += size;
  }
}

template <KeySet Keys, class Ranker>
bool Victims::choose_best() {
  // A bucketed table's samples are in the server's order already.
  const Chains<Keys> chains{store_.keyspace.databases().data(), store_.version.table != TableKind::bucketed};
  std::size_t rounds = 1;
  std::size_t sampled = 0;
  if (std::exchange(passed_over_, false)) {
    winners_[0] = EvictionPool::Contest{pool_}.take_best();
  } else {
    plan_rounds<Keys>();
    rounds = rounds_;
    const auto size = static_cast<std::size_t>(store_.config.maxmemory_samples);
    sampled = sample_sources<Keys, Ranker>(size);
    if (sources_.empty() || (sampled == 0 && store_.version.empty_sample_refuses)) return false;
    pool_.prepare(sampled, chains);
    if (size == usual_sample_size && sampled == size * rounds * sources_.size())
      play_rounds<Keys, Ranker, usual_sample_size>(size);
    else
      play_rounds<Keys, Ranker, std::dynamic_extent>(size);
  }
  std::size_t count = 0;
  for (const EvictionPool::Ticket winner : std::span{winners_}.first(rounds))
    if (winner != EvictionPool::no_ticket) [[likely]]
      keys_[count++] = pool_.redeem(winner, chains);
  locate<Keys>(std::span{keys_}.first(count), sampled);
  return true;
}

template <KeySet Keys, class Ranker>
std::size_t Victims::sample_sources(std::size_t size) {
  auto& all = std::get<std::vector<Candidate<Keys>*>>(sampled_);
  all.resize(std::max(all.size(), sources_.size() * rounds_ * size + spare_places));
  std::size_t sampled = 0;
  std::span room{all.data(), rounds_ * size};
  for (Database* database : sources_) {
    sampled += draw_samples(candidates_in<Keys>(*database), room, size, store_.keyspace.host(), random_);
    if constexpr (Keys == KeySet::with_ttl && Ranker::reads_entry)
      for (const TtlEntry* ttl : room)
        if (ttl != nullptr) database->keys.slots().prefetch<2>(ttl->hash);
    room = {room.data() + room.size(), room.size()};
  }
  return sampled;
}

template <KeySet Keys>
bool Victims::choose_at_random() {
  plan_rounds<Keys>();
  if (sources_.empty()) return false;
  // The databases take turns.
  std::ranges::rotate(sources_, std::ranges::upper_bound(sources_, last_database_, {}, &Database::number));
  const std::span keys = std::span{keys_}.first(rounds_);
  const std::size_t stride = sources_.size();
  for (std::size_t turn = 0; turn < stride; ++turn) {
    Database& database = *sources_[turn];
    for (std::size_t place = turn; place < keys.size();) {
      const auto [slot, found] = try_random_key(candidates_in<Keys>(database), store_.keyspace.host(), random_);
      keys[place] = {slot->hash, database.number};
      if constexpr (Keys == KeySet::with_ttl)
        database.keys.slots().prefetch<2>(slot->hash * unpredictable(std::size_t{found}));
      place += stride * unpredictable(std::size_t{found});
    }
  }
  last_database_ = static_cast<std::uint8_t>(keys.back().database);
  locate<Keys>(keys, keys.size());
  return true;
}

bool Victims::choose_exactly() {
  const std::optional<KeyAddress> key = store_.exact_order()->pop();
  if (key) chosen_[end_++] = {key->hash, &store_.keyspace.databases()[key->database]};
  return key.has_value();
}

template <KeySet Keys>
void Victims::locate(std::span<const KeyAddress> keys, std::size_t samples) {
  end_ = keys.size();
  if (keys.empty()) return;
  Database* const databases = store_.keyspace.databases().data();
  candidates_in<Keys>(databases[keys.front().database]).step(store_.keyspace.host());
  if constexpr (Keys == KeySet::with_ttl)
    for (const KeyAddress& key : keys) databases[key.database].keys.slots().prefetch<2>(key.hash);
  const auto each = static_cast<std::uint32_t>(samples / keys.size());
  Victim* victim = chosen_.data();
  for (const KeyAddress& key : keys) {
    Database& database = databases[key.database];
    *victim++ = {key.hash, &database, static_cast<std::uint32_t>(database.keys.slots().position(key.hash)), each};
    if (Keys == KeySet::all && !database.ttls.empty()) database.ttls.slots().prefetch<2>(key.hash);
  }
  chosen_.front().samples += static_cast<std::uint32_t>(samples % keys.size());
}

}  // namespace evictsim::sim
