#include "sim/commands.hpp"

#include <cmath>
#include <limits>
#include <utility>

#include "sim/operations.hpp"

namespace evictsim::sim {

Commands::Commands(Store& store, Evictor& evictor, std::uint64_t seed)
    : store_{store}, evictor_{evictor}, random_{seed} {
  const Setup& setup = store.setup;
  const MemoryModel& model = store.keyspace.model();
  name_bytes_ = model.argument_bytes(std::string_view{"SET"}.size());
  ttl_bytes_ =
      model.argument_bytes(std::string_view{"PX"}.size()) + model.argument_bytes(std::string_view{"60000"}.size());
  if (setup.replication.replicas > 0)
    replica_share_ = static_cast<std::uint64_t>(std::ldexp(std::min(setup.replication.read_share, 1 - 1e-15), 64));
  // A miss on a replica says nothing about the primary, so that fill has to look for the key as a late one does.
  fills_are_delayed_ = replica_share_ != 0 || std::ranges::any_of(setup.fill_delays, [](Duration d) { return d > 0s; });
  configure();
}

void Commands::configure() {
  const std::int64_t max_keys = store_.config.max_keys;
  key_limit_ = max_keys == 0 ? std::numeric_limits<std::int64_t>::max()
                             : std::max<std::int64_t>(1, max_keys / store_.setup.sampling);
}

void Commands::forget_first_uses() {
  used_ = {};
  admin_used_ = {};
  store_.overhead.histograms = 0;
  store_.update_overhead();
}

void Commands::note_use(AdminCommand command) {
  if (!std::exchange(admin_used_[std::to_underlying(command)], true)) add_histogram();
}

void Commands::add_histogram() {
  ++store_.overhead.histograms;
  store_.update_overhead();
}

void Commands::note_first_use(Command command, ValueType type) {
  // GET, HGET and LRANGE are three commands, but DEL is one for every type.
  auto& by_type = used_[std::to_underlying(command)];
  if (command == Command::peek || command >= Command::del)
    by_type.fill(true);
  else if (is_collection(type))
    by_type[std::to_underlying(type)] = true;
  else
    std::fill_n(by_type.begin(), std::to_underlying(ValueType::hash), true);
  add_histogram();
}

Bytes Commands::value_arguments(const Request& request) const {
  const MemoryModel& model = store_.keyspace.model();
  const ValueShape& value = request.value;
  // A big argument takes over the client's read buffer, which is replaced by another as large.
  const Bytes each = model.argument_bytes(value.value_bytes) * (value.value_bytes >= big_argument ? 2 : 1);
  if (!is_collection(value.type)) return each;
  const Bytes field = value.type == ValueType::hash ? model.argument_bytes(value.field_bytes) : Bytes{};
  return (each + field) * std::min(value.elements, elements_per_command);
}

void Commands::refuse(const Request& request, Database& database, Hash hash) {
  FamilyTally& family = store_.tally.families[request.family];
  ++family.counters.rejected_writes;
  if (!family.first_rejected_write) family.first_rejected_write = store_.cpu.now();
  if (store_.setup.sampling > 1 && database.keys.slots().find(hash) == nullptr) note_admission(request, hash, false);
  store_.tell(database, hash, nullptr, KeyEvent::refused);
}

void Commands::note_admission(const Request& request, Hash hash, bool is_admitted) {
  // A key that has just been found dead takes back its own room, which says nothing of another's chance.
  if (std::exchange(store_.last_found_dead, no_hash) != hash)
    store_.tally.admissions.note(store_.cpu.now(), request, is_admitted);
}

bool Commands::may_create(const Request& request, Database& database, Hash hash, Deadline deadline) {
  if (store_.is_dead(deadline) && !store_.version.stores_past_deadline) return false;
  while (store_.keyspace.size() >= key_limit_) {
    if (evictor_.evict_one()) continue;
    refuse(request, database, hash);
    return false;
  }
  return true;
}

[[gnu::flatten]] void Commands::run_other(const Request& request, Database& database, Hash hash, std::size_t guess,
                                          Instant sent) {
  if (is_read(request.command))
    read<Watch::kept>(request, request.command, database, hash, guess);
  else
    write(request, database, hash);
  answer(request, sent);
}

void Commands::write(const Request& request, Database& database, Hash hash) {
  if (brings_value(request.command)) {
    if (admit_write(request, request.command, database, hash)) store_value(request, database, hash);
    return;
  }
  admit(request.command, request.value.type, arguments_of(request));
  if (request.command == Command::flush_db) return flush(store_, {.database = request.database});
  if (request.command == Command::flush_all) return flush(store_, {});
  const Found found = store_.lookup(database, hash);
  if (found.entry == nullptr) return;
  if (request.command == Command::del || request.command == Command::unlink)
    return store_.erase(database, *found.entry,
                        request.command == Command::unlink || store_.config.lazyfree_lazy_user_del);
  store_.touch(database, *found.entry);
  if (request.command <= Command::trim)
    shorten(request, database, found);
  else
    set_deadline(request, database, found);
}

void Commands::store_value(const Request& request, Database& database, Hash hash) {
  const Found found = store_.lookup(database, hash);
  if (found.entry == nullptr) {
    if (request.condition != Condition::if_present) create(request, database, hash);
    return;
  }
  Entry& entry = *found.entry;
  store_.touch(database, entry);
  if (request.condition == Condition::if_absent) return;
  if (request.command == Command::set) {
    if (request.condition == Condition::if_present && store_.version.set_xx_touches_twice)
      store_.touch(database, entry);
    return overwrite(request, database, found);
  }
  Entry changed = entry;
  const MemoryModel& model = store_.keyspace.model();
  if (request.command == Command::append) {
    if (!model.append(changed, request.value, random_())) return;
  } else if (is_collection(entry.encoding())) {
    model.collections().use_members(changed, 1, 0, random_());
  } else if (request.value.type == ValueType::string && request.value.value_bytes > entry.size) {
    model.append(changed, {.value_bytes = request.value.value_bytes - entry.size}, 0);
  }
  pay_for_write(request);
  store_.change(database, entry, changed, found.deadline, KeyEvent::written);
}

void Commands::overwrite(const Request& request, Database& database, Found found) {
  const Deadline deadline = request.keep_ttl ? found.deadline : deadline_of(request);
  if (store_.is_dead(deadline) && !request.keep_ttl && !store_.version.stores_past_deadline)
    return store_.erase(database, *found.entry, store_.config.lazyfree_lazy_expire, store_.version.past_set_counts);
  Entry changed = store_.keyspace.model().written(*found.entry, request.value);
  if (is_collection(changed.encoding())) stamp_as_new(changed, deadline);  // Only DEL clears the way for one.
  store_.discard_value(*found.entry);
  pay_for_write(request);
  store_.change(database, *found.entry, changed, deadline, KeyEvent::written);
}

void Commands::shorten(const Request& request, Database& database, Found found) {
  Entry changed = *found.entry;
  if (!is_collection(changed.encoding())) return;
  const std::uint32_t held = changed.collection().elements;
  const std::uint32_t named = std::min(held, request.value.elements);
  const std::uint32_t removed = request.command == Command::pop ? named : held - named;
  if (removed == held) return store_.erase(database, *found.entry, store_.config.lazyfree_lazy_server_del);
  store_.keyspace.model().collections().use_members(changed, removed, removed, random_());
  ++counters_of(request).writes;
  store_.cpu.spend(Work::write);
  store_.change(database, *found.entry, changed, found.deadline, KeyEvent::written);
}

void Commands::set_deadline(const Request& request, Database& database, Found found) {
  const Deadline deadline = request.command == Command::persist ? no_deadline : end_of_ttl(request);
  if (deadline <= to_deadline(store_.cpu.now()))
    store_.erase(database, *found.entry, store_.config.lazyfree_lazy_expire, store_.version.past_expire_counts);
  else if (deadline != no_deadline || found.deadline != no_deadline)
    store_.change(database, *found.entry, *found.entry, deadline, KeyEvent::ttl_changed);
}

bool Commands::read_from_replica(const Request& request, const Database& database, Hash hash) {
  store_.note_untouched_read(database, hash);
  FamilyTally& family = store_.tally.families[request.family];
  const bool hit = store_.replica()->read(store_.cpu.now(), request.database, hash, touches(request.command));
  if (hit)
    ++family.counters.keyspace_hits;
  else
    family.count_miss(request);
  return hit;
}

void Commands::schedule_fill(const Request& request, Database& database, Hash hash) {
  const std::vector<Duration>& delays = store_.setup.fill_delays;
  const Duration delay = request.family < delays.size() ? delays[request.family] : Duration::zero();
  if (delay == Duration::zero()) return fill(request, database, hash, store_.cpu.now());
  if (vacant_.empty()) {
    vacant_.push_back(delayed_.size());
    delayed_.emplace_back();
  }
  delayed_[vacant_.back()] = {request, store_.next_use};
  store_.timers.set(store_.cpu.now() + delay, Task::fill, vacant_.back());
  vacant_.pop_back();
}

void Commands::run_delayed_fill(std::size_t number, Instant sent) {
  const auto [request, next_use] = delayed_[number];
  vacant_.push_back(number);
  store_.next_use = next_use;
  fill(request, store_.keyspace.databases()[request.database], store_.hash_of(request.key), sent);
}

void Commands::fill(const Request& request, Database& database, Hash hash, Instant sent) {
  if (admit_write(request, Command::set, database, hash)) {
    KeyCounters& counters = counters_of(request);
    const Found found = store_.lookup(database, hash);
    if (found.entry != nullptr) {
      ++counters.fills;
      ++counters.duplicate_fills;
      store_.touch(database, *found.entry);
      overwrite(request, database, found);
    } else if (create(request, database, hash)) {
      ++counters.fills;
    }
  }
  answer(request, sent);
}

}  // namespace evictsim::sim
