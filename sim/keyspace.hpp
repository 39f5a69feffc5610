#pragma once

#include <cstdint>
#include <vector>

#include "sim/death_calendar.hpp"
#include "sim/entry.hpp"
#include "sim/hash_table.hpp"
#include "sim/memory_model.hpp"

namespace evictsim::sim {

struct Database {
  HashTable<Entry> keys;
  HashTable<TtlEntry> ttls;
  std::uint8_t number = 0;
  Deadline earliest_deadline = no_deadline;  ///< No key's is earlier; there may be none so early any more.

  [[nodiscard]] Deadline deadline_of(const Entry& entry) const {
    return entry.has_ttl() ? ttls.slots().find(entry.hash)->deadline() : no_deadline;
  }
};

/// The databases of a primary or a replica, and the memory that they take.
class Keyspace {
 public:
  /// `spare_slots` is this keyspace's share of what OrderedTable may spend on speed.
  Keyspace(const Version& version, Allocator allocator, const Config& config, Cpu& cpu, std::size_t spare_slots);

  [[nodiscard]] TableHost& host() { return host_; }
  [[nodiscard]] Heap& heap() { return host_.heap; }
  [[nodiscard]] const MemoryModel& model() const { return model_; }
  [[nodiscard]] std::vector<Database>& databases() { return databases_; }
  [[nodiscard]] const std::vector<Database>& databases() const { return databases_; }
  [[nodiscard]] std::int64_t size() const { return size_; }

  /// Databases exist from their first use. Those of a primary never move.
  void open_database(std::uint8_t number);
  void configure(const Config& config);
  /// Takes the keys and tables of `other`. The databases stay where they are.
  void take_over(Keyspace& other);

  /// Dead keys are found too.
  Entry* find(Database& database, Hash hash) { return find(database, hash, database.keys.slots().position(hash)); }
  Entry* find(Database& database, Hash hash, std::size_t guess) {
    database.ttls.step(host_);
    return database.keys.find(hash, guess, host_);
  }

  Entry& insert(Database& database, Entry entry, Deadline deadline) {
    entry.set_has_ttl(deadline != no_deadline);
    const Bytes bytes = model_.bytes_of(entry);
    host_.heap.used += bytes;
    Entry& stored = database.keys.insert(entry, host_);
    ++size_;
    if (entry.has_ttl()) add_ttl(database, entry.hash, deadline, bytes);
    return stored;
  }

  /// `ttl` is the key's entry in the TTL table, or null if it has none.
  void erase(Database& database, Entry& entry, TtlEntry* ttl) {
    const Bytes bytes = model_.bytes_of(entry);
    host_.heap.used -= bytes;
    --size_;
    if (ttl != nullptr) {
      calendar_.add(ttl->deadline(), {-1, bytes * -1});
      database.ttls.erase(*ttl, host_);
    }
    database.keys.erase(entry, host_);
  }
  void erase(Database& database, Entry& entry) {
    erase(database, entry, entry.has_ttl() ? database.ttls.slots().find(entry.hash) : nullptr);
  }

  /// Fetches what erase() will need.
  void prefetch_removal(KeyAddress key) const {
    databases_[key.database].keys.slots().prefetch<2>(key.hash);
    databases_[key.database].ttls.slots().prefetch<2>(key.hash);
  }

  /// Gives `entry` the value and stamp of `changed`, and `deadline`.
  void change(Database& database, Entry& entry, Entry changed, Deadline deadline);
  void clear(Database& database);
  /// Gives the tables the shape that they have in a server that has just loaded these keys.
  void lay_out_as_loaded();

  void for_each(auto&& visit) {
    for (Database& database : databases_) database.keys.slots().for_each([&](Entry& entry) { visit(database, entry); });
  }

  /// Cheap if successive calls are one `interval` apart.
  [[nodiscard]] DeadKeys dead_at(Instant time, Duration interval);

 private:
  void add_ttl(Database& database, Hash hash, Deadline deadline, Bytes bytes) {
    TtlEntry ttl{.hash = hash};
    ttl.set_deadline(deadline);
    database.ttls.insert(ttl, host_);
    database.earliest_deadline = std::min(database.earliest_deadline, deadline);
    calendar_.add(deadline, {1, bytes});
  }

  TableHost host_;
  std::vector<Database> databases_;
  std::int64_t size_ = 0;
  DeathCalendar calendar_;
  std::size_t spare_slots_;
  std::int64_t list_block_setting_;
  MemoryModel model_;
};

}  // namespace evictsim::sim
