#include "sim/operations.hpp"

#include <vector>

#include "sim/scan.hpp"

namespace evictsim::sim {
namespace {

/// Calls `visit` for each key of `own` that `other` lacks.
void for_each_missing(Keyspace& own, const Keyspace& other, auto visit) {
  own.for_each([&](const Database& database, const Entry& entry) {
    if (database.number >= other.databases().size() ||
        other.databases()[database.number].keys.slots().find(entry.hash) == nullptr)
      visit(database, entry);
  });
}

void drop_dead_keys(Store& store, Database& database) {
  std::vector<Hash> dead;
  database.ttls.slots().for_each([&](const TtlEntry& ttl) {
    if (store.is_dead(ttl.deadline())) dead.push_back(ttl.hash);
  });
  for (const Hash hash : dead) store.drop(database, *database.keys.slots().find(hash));
}

}  // namespace

void flush(Store& store, const Flush& event) {
  const Instant start = store.cpu.now();
  for (Database& database : store.keyspace.databases()) {
    if (event.database && *event.database != database.number) continue;
    const std::int64_t keys = database.keys.size();
    std::int64_t parts = 0;
    database.keys.slots().for_each([&](const Entry& entry) {
      if (is_collection(entry.encoding())) parts += store.keyspace.model().collections().parts_to_free(entry);
    });
    const Bytes before = store.keyspace.heap().used;
    store.drop_all(database);
    if (store.config.lazyfree_lazy_user_flush) {
      const Duration time = store.cpu.price(Work::free_key) * keys + store.cpu.price(Work::free_element) * parts;
      store.free_later(before - store.keyspace.heap().used, time * store.setup.sampling);
    } else {
      store.cpu.spend(Work::free_key, keys);
      store.cpu.spend(Work::free_element, parts);
    }
  }
  store.cpu.idle_until(start + (store.cpu.now() - start) * store.setup.sampling);
  store.tally.note_stall(start, store.cpu.now(), Cause::freeing);
}

bool scan_once(Store& store, const ScanSweep& sweep, ScanPosition& position) {
  std::vector<Database>& databases = store.keyspace.databases();
  Database& database = databases[position.database];
  std::vector<Hash> mortal;
  const ScanProgress goal{.keys = sweep.keys_per_call, .buckets = 10 * sweep.keys_per_call};
  store.cpu.spend(Work::command);
  if (database.keys.empty()) {
    position.cursor = 0;
  } else {
    const ScanProgress seen = scan(database.keys, position.cursor, goal, [&](const Entry& entry) {
      if (entry.has_ttl()) mortal.push_back(entry.hash);
    });
    store.cpu.spend(Work::expiry_bucket, seen.buckets);
    store.cpu.spend(Work::expiry_examine, seen.keys);
  }
  for (const Hash hash : mortal) store.lookup(database, hash);
  if (position.cursor != 0) return true;
  position.database = (position.database + 1) % databases.size();
  return position.database != 0;
}

void restart(Store& store, const Restart& event) {
  Keyspace& keyspace = store.keyspace;
  const Stamps when_saved = store.stamps;
  store.cpu.idle_until(store.cpu.now() + event.downtime);
  store.overhead.client_buffers = store.overhead.being_freed = {};
  store.update_overhead();
  for (Database& database : keyspace.databases()) {
    if (event.from == Persistence::none) store.drop_all(database);
    // An AOF is a history of commands, whose later ones may need a key that is now dead, so it drops none.
    if (event.from == Persistence::rdb) drop_dead_keys(store, database);
  }

  const Instant loading = store.cpu.now();
  keyspace.for_each([&](const Database& /*database*/, const Entry& entry) {
    store.cpu.spend(Work::load_key,
                    is_collection(entry.encoding()) ? keyspace.model().collections().parts_to_free(entry) : 1);
  });
  store.cpu.idle_until(loading + (store.cpu.now() - loading) * store.setup.sampling);
  store.stamps.set_clock(store.cpu.now());

  // An RDB holds idle times only under the policies that use them, and adds nothing for the downtime.
  const bool keeps_stamps = event.from == Persistence::rdb && store.config.maxmemory_policy.uses_stamps();
  keyspace.for_each([&](Database& database, Entry& entry) {
    Entry loaded = keyspace.model().loaded(entry, shape_of(entry));
    store.stamps.stamp_new(loaded);
    if (keeps_stamps) store.stamps.restore(loaded, when_saved.idle(entry), when_saved.counter(entry));
    keyspace.change(database, entry, loaded, database.deadline_of(entry));
    store.tell(database, entry.hash, &entry, KeyEvent::loaded);
  });
  keyspace.lay_out_as_loaded();
  store.start_over();
}

void fail_over(Store& store) {
  if (store.replica() == nullptr) return;
  // Writes that were on their way are lost, and so are deletions.
  Keyspace& promoted = store.replica()->keyspace_at(store.cpu.now());
  for_each_missing(store.keyspace, promoted, [&](const Database& database, const Entry& entry) {
    ++store.family_of(entry).counters.dropped_keys;
    store.tell(database, entry.hash, &entry, KeyEvent::dropped);
  });
  for_each_missing(promoted, store.keyspace, [&](const Database& database, const Entry& entry) {
    ++store.family_of(entry).counters.created_keys;
    store.tell(database, entry.hash, &entry, KeyEvent::loaded);
  });
  store.keyspace.take_over(promoted);
  store.overhead.client_buffers = store.overhead.being_freed = {};
  store.update_overhead();
  store.start_over();
}

}  // namespace evictsim::sim
