#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "sim/cpu.hpp"
#include "sim/keyspace.hpp"
#include "sim/replica.hpp"
#include "sim/setup.hpp"
#include "sim/stamps.hpp"
#include "sim/tally.hpp"
#include "sim/timers.hpp"

namespace evictsim::sim {

class ExactOrder;

/// A resident key. `entry` is null if there is none, and holds until the next insertion or removal.
struct Found {
  Entry* entry = nullptr;
  Deadline deadline = no_deadline;
};

/// Servers seed their hash function at random, so a key's bucket differs from run to run.
struct KeyHasher {
  std::uint64_t salt;
  Hash operator()(KeyId key) const { return scramble(std::to_underlying(key) ^ salt) & ~Hash{1}; }
};

/// `none` promises that a store is not watched and that a request is timed, which spares the usual one many tests.
enum class Watch : bool { none, kept };

/// Memory that is neither keys nor tables.
struct Overhead {
  Bytes fixed;  ///< Start-up, clients and the replication backlog.
  Bytes client_buffers;
  std::int64_t histograms = 0;
  Bytes being_freed;
  Bytes swept_early;  ///< See Expirer::share_out().
};

/// A primary's state, and the few ways in which commands, expiry, eviction and events change a key. Each change is
/// priced, counted and passed on to the replica here, so that no caller has to.
class Store {
 public:
  Store(const Setup& run, int node);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  [[nodiscard]] bool is_dead(Deadline deadline) const { return cpu.now() >= moment_of_death(deadline); }
  [[nodiscard]] FamilyTally& family_of(const Entry& entry) { return tally.families[entry.family()]; }
  /// The keys that commands have removed.
  [[nodiscard]] std::int64_t deletions() const { return deletions_; }
  [[nodiscard]] KeyState state_of(const Database& database, const Entry& entry) const;

  void configure(const Config& changed);
  void update_overhead();
  /// What update_overhead() last counted, for all the keys that a sample stands for.
  [[nodiscard]] Bytes unsampled_overhead() const;

  /// lookupKey: a dead key is deleted, and is then not there.
  Found lookup(Database& database, Hash hash) { return lookup(database, hash, database.keys.slots().position(hash)); }
  /// `guess` is where the key was or belonged a little earlier.
  Found lookup(Database& database, Hash hash, std::size_t guess) {
    Entry* entry = keyspace.find(database, hash, guess);
    if (entry == nullptr || !entry->has_ttl()) return {entry};
    TtlEntry* ttl = database.ttls.slots().find(hash);
    if (!is_dead(ttl->deadline())) return {entry, ttl->deadline()};
    expire_lazily(database, *entry, *ttl);
    return {};
  }

  template <Watch Watching = Watch::kept>
  void touch(Database& database, Entry& entry) {
    stamps.touch(entry);
    if (Watching == Watch::kept && exact_order_) [[unlikely]]
      note_use(database, entry);
  }

  /// A read that leaves the key's stamp alone has still used up its next use.
  void note_untouched_read(const Database& database, Hash hash);

  template <Watch Watching = Watch::kept>
  void create(Database& database, Entry entry, Deadline deadline, KeyEvent event = KeyEvent::created) {
    ++family_of(entry).counters.created_keys;
    const Entry& stored = keyspace.insert(database, entry, deadline);
    note_growth();
    if (Watching == Watch::kept && watched_) [[unlikely]]
      announce_write(database, stored, event);
  }
  void change(Database& database, Entry& entry, Entry changed, Deadline deadline, KeyEvent event);
  /// Frees the value of a key that is about to get another.
  void discard_value(const Entry& entry) {
    if (is_collection(entry.encoding())) [[unlikely]]
      free_collection(entry, config.lazyfree_lazy_server_del);
  }

  void evict(Database& database, Entry& entry) {
    TtlEntry* ttl = entry.has_ttl() ? database.ttls.slots().find(entry.hash) : nullptr;
    FamilyTally& family = family_of(entry);
    const bool dead = ttl != nullptr && is_dead(ttl->deadline());
    ++(dead ? family.counters.evicted_dead : family.counters.evicted_live);
    family.eviction_idle.add(stamps.idle(entry));
    if (!family.first_live_eviction) [[unlikely]] {
      family.first_eviction = family.first_eviction.value_or(cpu.now());
      if (!dead) family.first_live_eviction = cpu.now();
    }
    cpu.spend(Work::eviction_delete);
    remove(database, entry, ttl, KeyEvent::evicted, config.lazyfree_lazy_eviction);
  }
  void expire(Database& database, Entry& entry, TtlEntry& ttl, KeyEvent how) {
    FamilyTally& family = family_of(entry);
    ++(how == KeyEvent::expired_lazily ? family.counters.expired_lazy : family.counters.expired_active);
    family.expiry_delay.add(cpu.now() - ttl.deadline());
    cpu.spend(Work::expiry_delete);
    remove(database, entry, &ttl, how, config.lazyfree_lazy_expire);
  }
  void erase(Database& database, Entry& entry, bool lazily, bool counts_as_expired = false);
  /// Loses a key, or a database's, with no command to say so, and at no cost in time.
  void drop(Database& database, Entry& entry);
  void drop_all(Database& database);

  /// Adds to the story, if this is the key being followed.
  void tell(const Database& database, Hash hash, const Entry* entry, KeyEvent event) {
    if (hash == followed_) [[unlikely]]
      add_to_story(database, entry, event);
  }

  /// Hands `bytes` to the background thread, which needs `time` for them.
  void free_later(Bytes bytes, Duration time);
  /// Takes in what that thread has freed by now. False if it has finished.
  bool collect_freed();

  /// By a replica, a yardstick or a story.
  [[nodiscard]] bool is_watched() const { return watched_; }
  [[nodiscard]] Replica* replica() { return replica_.get(); }
  /// Null unless the policy is a yardstick.
  [[nodiscard]] ExactOrder* exact_order() { return exact_order_.get(); }
  /// After the keys were replaced wholesale: a replica syncs afresh, and a yardstick takes stock.
  void start_over();

  Cpu cpu;
  Keyspace keyspace;
  Tally tally;
  Timers timers;
  const Setup& setup;
  const Version& version;
  Config config;
  Overhead overhead;
  std::uint32_t next_use = 0;  ///< Of the key being served, for the belady yardstick.
  Stamps stamps;
  Hash last_found_dead = no_hash;
  KeyHasher hash_of;

 private:
  void remove(Database& database, Entry& entry, TtlEntry* ttl, KeyEvent event, bool lazily) {
    if (watched_) [[unlikely]]
      announce_removal(database, entry, event);
    if (is_collection(entry.encoding())) [[unlikely]]
      free_collection(entry, lazily);
    cpu.spend(Work::free_string, std::int64_t{keyspace.model().has_own_block(entry)});
    database.keys.step(keyspace.host());
    keyspace.erase(database, entry, ttl);
  }
  void expire_lazily(Database& database, Entry& entry, TtlEntry& ttl);
  void note_growth() { tally.peak_memory = std::max(tally.peak_memory, keyspace.heap().used); }
  void note_use(const Database& database, const Entry& entry);
  void announce_write(const Database& database, const Entry& entry, KeyEvent event);
  void announce_removal(const Database& database, const Entry& entry, KeyEvent event);
  void add_to_story(const Database& database, const Entry* entry, KeyEvent event);
  void free_collection(const Entry& entry, bool lazily);
  void choose_exact_order();

  Hash followed_;
  bool watched_ = false;
  std::unique_ptr<ExactOrder> exact_order_;
  std::unique_ptr<Replica> replica_;
  std::int64_t deletions_ = 0;
  Instant freed_up_to_;
  Instant freeing_ends_;
};

}  // namespace evictsim::sim
