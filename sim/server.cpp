#include "sim/server.hpp"

#include "sim/cron.hpp"
#include "sim/exact_order.hpp"

namespace evictsim::sim {

Server::Server(const Setup& setup, int node)
    : store_{setup, node},
      evictor_{store_, seed_for(setup.seed, "eviction", node)},
      commands_{store_, evictor_, seed_for(setup.seed, "commands", node)},
      expirer_{store_, seed_for(setup.seed, "expiry", node)},
      scans_(setup.events.size()) {
  store_.timers.set(time_zero, Task::cron);
  for (std::size_t number = 0; number < setup.events.size(); ++number)
    store_.timers.set(setup.events[number].at, Task::event, number);
}

void Server::make_known(std::uint16_t family, std::uint8_t database) {
  if (family >= store_.tally.families.size()) store_.tally.families.resize(family + 1U);
  store_.keyspace.open_database(database);
  known_families_ = static_cast<std::uint16_t>(store_.tally.families.size());
  known_databases_ = static_cast<std::uint16_t>(store_.keyspace.databases().size());
}

void Server::load(std::span<const StoredKey> keys) {
  const Bytes limit = std::exchange(store_.keyspace.heap().limit, no_limit);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const StoredKey& key = keys[i];
    make_known(key.family, key.database);
    Database& database = store_.keyspace.databases()[key.database];
    const Hash coming = store_.hash_of(keys[std::min(i + prefetch_distance, keys.size() - 1)].key);
    database.keys.slots().prefetch<2>(coming);
    database.ttls.slots().prefetch<1>(coming);

    Entry entry =
        store_.keyspace.model().loaded(Entry::of(store_.hash_of(key.key), key.key_bytes, key.family), key.value);
    if (store_.keyspace.find(database, entry.hash) != nullptr) continue;
    store_.stamps.restore(entry, key.idle, key.lfu_counter);
    const Deadline deadline = key.deadline ? to_deadline(*key.deadline) : no_deadline;
    store_.cpu.for_free([&] { store_.create(database, entry, deadline, KeyEvent::loaded); });
  }
  store_.keyspace.heap().limit = limit;
}

void Server::finish_loading() {
  store_.keyspace.lay_out_as_loaded();
  // Growth while loading evicts nothing, so it is no incident.
  store_.keyspace.host().last_growth = {};
  store_.tally.peak_memory = store_.keyspace.heap().used;
  store_.start_over();
}

void Server::look_ahead(const Request& request, Lookahead& notes) {
  if (request.database >= known_databases_ || request.family >= known_families_) [[unlikely]]
    make_known(request.family, request.database);
  const Hash hash = store_.hash_of(request.key);
  Database& database = store_.keyspace.databases()[request.database];
  database.keys.prefetch<3>(hash);
  if (!database.ttls.empty()) database.ttls.prefetch<3>(hash);
  notes.hash = hash;
  notes.database = &database;
}

template <Watch Watching>
void Server::run_request(const Request& request, const Lookahead& notes) {
  const Instant start = std::max(store_.cpu.now(), request.at);
  const bool must_wake = start >= store_.timers.wake_at();
  if (Watching == Watch::none && (must_wake || request.untimed || store_.is_watched())) [[unlikely]]
    return run_unusual(request, notes);
  // Requests that share a timestamp, as in a trace of whole seconds, were not sent at once, but one after another.
  const Instant sent = request.at == std::exchange(last_arrival_, request.at) ? start : request.at;
  if (must_wake && !wake_up(request, start)) [[unlikely]]
    return;
  store_.cpu.idle_until(request.at);
  if (Watching == Watch::kept && request.untimed) [[unlikely]]
    return preload(request, notes);
  commands_.run<Watching>(request, *notes.database, notes.hash, notes.position, sent);
}

void Server::run_unusual(const Request& request, const Lookahead& notes) { run_request<Watch::kept>(request, notes); }

[[gnu::flatten]] void Server::preload(const Request& request, const Lookahead& notes) {
  store_.cpu.for_free(
      [&] { commands_.run<Watch::kept>(request, *notes.database, notes.hash, notes.position, request.at); });
}

template <Watch Watching>
void Server::run_batch(std::span<const Request> batch, const std::uint32_t* next_uses) {
  Lookahead* ahead = lookahead_.data();
  const std::size_t lead = std::min(batch.size(), prefetch_distance);
  for (std::size_t i = 0; i < lead; ++i) look_ahead(batch[i], ahead[i]);
  std::fill_n(ahead + batch.size(), prefetch_distance, *ahead);
  const Request* const looks_until = batch.data() + (batch.size() - lead);
  for (const Request& request : batch) {
    // The processor does not follow so slow a stream by itself, and another core may have written it.
    __builtin_prefetch(&request + stream_distance);
    Lookahead& later = ahead[prefetch_distance];
    if (&request < looks_until) [[likely]]
      look_ahead((&request)[prefetch_distance], later);
    Lookahead& soon = ahead[probe_distance];
    soon.position = soon.database->keys.slots().position(soon.hash);
    if constexpr (Watching == Watch::kept) {
      if (next_uses != nullptr) {
        __builtin_prefetch(next_uses + stream_distance);
        store_.next_use = *next_uses++;
      }
      if (const ExactOrder* order = store_.exact_order()) order->prefetch({later.hash, later.database->number});
    }
    run_request<Watching>(request, *ahead++);
  }
}

void Server::serve(std::span<const Request> batch, std::span<const std::uint32_t> next_uses) {
  if (batch.empty()) return;
  if (lookahead_.size() < batch.size() + prefetch_distance) lookahead_.resize(batch.size() + prefetch_distance);
  if (store_.is_watched() || !next_uses.empty())
    run_batch<Watch::kept>(batch, next_uses.empty() ? nullptr : next_uses.data());
  else
    run_batch<Watch::none>(batch, nullptr);
}

bool Server::wake_up(const Request& request, Instant time) {
  advance_to(request.at < down_until_ ? request.at : time);
  if (request.at < down_until_) {
    ++store_.tally.server.unavailable_requests;
    if (is_read(request.command)) store_.tally.families[request.family].count_miss(request);
    return false;
  }
  down_until_ = Instant::min();
  store_.cpu.idle_until(time);
  expirer_.run_fast_cycle();
  store_.timers.sleep(expirer_.fast_cycle_due());
  return true;
}

void Server::advance_to(Instant time) {
  Timers& timers = store_.timers;
  while (timers.next() <= time && time >= down_until_) {
    const Timer timer = timers.pop();
    store_.cpu.idle_until(timer.at);
    run(timer, time);
    expirer_.run_fast_cycle();
  }
  timers.sleep(down_until_ == Instant::min() ? expirer_.fast_cycle_due() : Instant::min());
}

void Server::run(const Timer& timer, Instant horizon) {
  switch (timer.task) {
    case Task::cron: return run_cron(store_, expirer_, horizon);
    case Task::evict_more: return evictor_.resume();
    case Task::fill: return commands_.run_delayed_fill(timer.subject, std::max(timer.at, down_until_));
    case Task::free_in_background:
      if (store_.collect_freed()) store_.timers.set(store_.cpu.now() + 1ms, Task::free_in_background);
      return;
    case Task::end_fork:
      if (timer.at == child_ends_) set_child_running(false);
      return;
    case Task::event:
      return std::visit([&](const auto& event) { apply(event, timer.subject); },
                        store_.setup.events[timer.subject].action);
  }
}

void Server::apply(const ChangeSettings& event, std::size_t /*number*/) {
  store_.configure(event.config);
  evictor_.configure();
  commands_.configure();
  // Servers that evict against the clock start on the excess at once; older ones wait for the next command.
  const Instant start = store_.cpu.now();
  for (const bool runs_a_round : {store_.version.evicts_in_config_set, store_.version.has_tenacity})
    if (runs_a_round && !store_.keyspace.heap().has_room_for({})) evictor_.make_room({});
  store_.tally.note_stall(start, store_.cpu.now(), Cause::eviction);
  commands_.note_use(AdminCommand::config_set);
}

void Server::apply(const Flush& event, std::size_t /*number*/) {
  flush(store_, event);
  commands_.note_use(event.database ? Command::flush_db : Command::flush_all);
}

void Server::apply(const ScanSweep& event, std::size_t number) {
  commands_.note_use(AdminCommand::scan);
  if (scan_once(store_, event, scans_[number]) || event.repeats)
    store_.timers.set(store_.cpu.now() + std::max<Duration>(event.pause, 50us) * store_.setup.sampling, Task::event,
                      number);
}

void Server::apply(const ClientBuffers& event, std::size_t /*number*/) {
  store_.overhead.client_buffers = event.held;
  store_.update_overhead();
}

void Server::apply(const Fork& event, std::size_t /*number*/) {
  const Instant start = store_.cpu.now();
  store_.cpu.spend(Work::fork_mib, store_.keyspace.heap().used.count * store_.setup.sampling / mebibytes(1).count);
  store_.tally.note_stall(start, store_.cpu.now(), Cause::other);
  set_child_running(true);
  child_ends_ = store_.cpu.now() + event.lasts;
  store_.timers.set(child_ends_, Task::end_fork);
  commands_.note_use(AdminCommand::bgsave);
}

void Server::apply(const Restart& event, std::size_t number) {
  const auto later = std::span{store_.setup.events}.subspan(number);
  const auto relief =
      std::ranges::find_if(later, [](const Event& each) { return std::holds_alternative<Failover>(each.action); });
  become_new_process();
  if (store_.replica() != nullptr && relief != later.end() && relief->at < store_.cpu.now() + event.downtime) {
    store_.cpu.idle_until(relief->at);  // The replica takes over before this server is back.
  } else {
    restart(store_, event);
    commands_.forget_first_uses();
  }
  down_until_ = store_.cpu.now();
}

void Server::apply(const Failover& /*event*/, std::size_t /*number*/) {
  if (store_.replica() == nullptr) return;
  become_new_process();
  fail_over(store_);
}

void Server::become_new_process() {
  set_child_running(false);
  evictor_.forget_candidates();
}

void Server::set_child_running(bool running) {
  store_.keyspace.host().child_running = running;
  store_.stamps.freeze(running);
}

}  // namespace evictsim::sim
