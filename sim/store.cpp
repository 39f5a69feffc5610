#include "sim/store.hpp"

#include <cmath>

#include "sim/exact_order.hpp"

namespace evictsim::sim {
namespace {

/// What all the tables of a run may spend on short probes: 40 MB if every key has a TTL.
constexpr std::size_t spare_slots_per_run = 1'000'000;
constexpr std::int64_t lazyfree_threshold = 64;
constexpr Bytes idle_client_bytes{2'400};
constexpr Bytes implicit_32_bit_limit = gibibytes(3);
constexpr std::size_t max_story_lines = 10'000;

std::size_t spare_slots_for(const Setup& setup) {
  return spare_slots_per_run / static_cast<std::size_t>(setup.primaries * (setup.replication.replicas > 0 ? 2 : 1));
}

}  // namespace

Store::Store(const Setup& run, int node)
    : cpu{run.costs},
      keyspace{*run.version, run.allocator, run.config, cpu, spare_slots_for(run)},
      setup{run},
      version{*run.version},
      stamps{seed_for(run.seed, "lfu", node), run.unix_time_at_zero},
      hash_of{seed_for(run.seed, "hash")},
      followed_{run.follow ? hash_of(*run.follow) : no_hash} {
  configure(run.config);
  start_over();
}

Store::~Store() = default;

void Store::configure(const Config& changed) {
  const Policy earlier = config.maxmemory_policy;
  config = changed;
  if (setup.is_32_bit && config.maxmemory == Bytes{}) {
    config.maxmemory = implicit_32_bit_limit;
    config.maxmemory_policy = policies.front();
  }
  keyspace.configure(config);
  keyspace.heap().limit = config.maxmemory == Bytes{} ? no_limit : config.maxmemory / setup.sampling;
  stamps.configure(config);
  if (replica_) replica_->configure(config);
  if (config.maxmemory_policy != earlier) choose_exact_order();

  overhead.fixed = keyspace.model().empty_server_bytes();
  if (setup.startup_memory) overhead.fixed += *setup.startup_memory - version.startup_memory;
  // One client is busy at any moment; the others' buffers have shrunk, in the versions that shrink them.
  overhead.fixed += (version.shrinks_client_buffers ? idle_client_bytes : Bytes{21'000}) * (setup.clients - 1);
  if (setup.replication.replicas > 0) overhead.fixed += config.repl_backlog_size;
  update_overhead();
}

Bytes Store::unsampled_overhead() const {
  const bool tracks = version.has_latency_tracking && config.latency_tracking;
  return overhead.fixed + overhead.client_buffers + latency_histogram_bytes * (tracks ? overhead.histograms : 0) +
         (overhead.being_freed + overhead.swept_early) * setup.sampling;
}

void Store::update_overhead() {
  keyspace.heap().set_overhead(unsampled_overhead() / setup.sampling);
  note_growth();
}

void Store::start_over() {
  if (setup.replication.replicas > 0) replica_ = std::make_unique<Replica>(setup, config, keyspace, stamps);
  choose_exact_order();
}

void Store::choose_exact_order() {
  const Policy& policy = config.maxmemory_policy;
  exact_order_ = policy.is_yardstick() ? std::make_unique<ExactOrder>(policy.ranking, keyspace, stamps) : nullptr;
  watched_ = replica_ || exact_order_ || followed_ != no_hash;
}

KeyState Store::state_of(const Database& database, const Entry& entry) const {
  KeyState state{.bytes = keyspace.model().bytes_of(entry), .idle = stamps.idle(entry)};
  if (stamps.counts_frequency()) state.lfu_counter = stamps.counter(entry);
  if (entry.has_ttl()) state.deadline = database.deadline_of(entry);
  return state;
}

void Store::change(Database& database, Entry& entry, Entry changed, Deadline deadline, KeyEvent event) {
  stamps.note_write(changed);
  keyspace.change(database, entry, changed, deadline);
  note_growth();
  if (watched_) announce_write(database, entry, event);
}

[[gnu::flatten]] void Store::expire_lazily(Database& database, Entry& entry, TtlEntry& ttl) {
  last_found_dead = entry.hash;
  expire(database, entry, ttl, KeyEvent::expired_lazily);
}

void Store::erase(Database& database, Entry& entry, bool lazily, bool counts_as_expired) {
  KeyCounters& counters = family_of(entry).counters;
  ++deletions_;
  ++(counts_as_expired ? counters.expired_lazy : counters.deleted_keys);
  remove(database, entry, entry.has_ttl() ? database.ttls.slots().find(entry.hash) : nullptr, KeyEvent::deleted,
         lazily);
}

void Store::drop(Database& database, Entry& entry) {
  ++family_of(entry).counters.dropped_keys;
  announce_removal(database, entry, KeyEvent::dropped);
  keyspace.erase(database, entry);
}

void Store::drop_all(Database& database) {
  database.keys.slots().for_each([&](const Entry& entry) {
    ++family_of(entry).counters.dropped_keys;
    tell(database, entry.hash, &entry, KeyEvent::dropped);
    if (exact_order_) exact_order_->forget({entry.hash, database.number});
  });
  keyspace.clear(database);
  if (replica_) replica_->send_flush(cpu.now(), database.number);
}

void Store::note_use(const Database& database, const Entry& entry) {
  exact_order_->use({entry.hash, database.number}, next_use);
}

void Store::note_untouched_read(const Database& database, Hash hash) {
  if (!exact_order_ || !exact_order_->looks_ahead()) return;
  if (const Entry* entry = database.keys.slots().find(hash)) note_use(database, *entry);
}

void Store::announce_write(const Database& database, const Entry& entry, KeyEvent event) {
  tell(database, entry.hash, &entry, event);
  if (event == KeyEvent::loaded) return;  // start_over() follows.
  if (exact_order_) note_use(database, entry);
  if (replica_) replica_->send_write(cpu.now(), database.number, entry, database.deadline_of(entry));
}

void Store::announce_removal(const Database& database, const Entry& entry, KeyEvent event) {
  tell(database, entry.hash, &entry, event);
  if (exact_order_) exact_order_->forget({entry.hash, database.number});
  if (!replica_) return;
  replica_->send_delete(cpu.now(), database.number, entry.hash);
  if (event != KeyEvent::deleted && event != KeyEvent::dropped) ++tally.server.propagated_deletes;
}

void Store::add_to_story(const Database& database, const Entry* entry, KeyEvent event) {
  std::vector<StoryLine>& story = tally.story;
  StoryLine line{.at = cpu.now(), .event = event};
  if (entry != nullptr) line.state = state_of(database, *entry);
  if (!story.empty() && story.back().event == event) {
    line.times += story.back().times;
    story.pop_back();
  }
  if (story.size() == max_story_lines) story.erase(story.begin(), story.begin() + max_story_lines / 2);
  story.push_back(line);
}

void Store::free_collection(const Entry& entry, bool lazily) {
  const std::int64_t parts = keyspace.model().collections().parts_to_free(entry);
  if (lazily && parts > lazyfree_threshold)
    return free_later(keyspace.model().collections().bytes_of(entry), cpu.price(Work::free_element) * parts);
  const Instant start = cpu.now();
  cpu.spend(Work::free_element, parts);
  tally.note_stall(start, cpu.now(), Cause::freeing);
  if (cpu.now() - start <= tally.highlights.worst_free.length) return;
  tally.highlights.worst_free = {start, cpu.now() - start, Cause::freeing};
  tally.highlights.worst_free_family = entry.family();
}

void Store::free_later(Bytes bytes, Duration time) {
  if (!collect_freed()) timers.set(cpu.now() + std::min<Duration>(time, 1ms), Task::free_in_background);
  overhead.being_freed += bytes;
  freeing_ends_ = std::max(freeing_ends_, cpu.now()) + time;
  // The caller is about to take these bytes off the data, so this is no new peak.
  keyspace.heap().set_overhead(unsampled_overhead() / setup.sampling);
}

bool Store::collect_freed() {
  const Instant now = cpu.now();
  const double left =
      now >= freeing_ends_ ? 0 : to_seconds(freeing_ends_ - now) / to_seconds(freeing_ends_ - freed_up_to_);
  overhead.being_freed = {std::llround(static_cast<double>(overhead.being_freed.count) * left)};
  freed_up_to_ = now;
  update_overhead();
  return overhead.being_freed > Bytes{};
}

}  // namespace evictsim::sim
