#include "sim/expiry.hpp"

#include <bit>

#include "sim/instruction_set.hpp"
#include "sim/random_pick.hpp"

namespace evictsim::sim {
namespace {

constexpr std::size_t databases_per_cycle = 16;
constexpr std::int64_t batches_between_checks = 16;

/// Goes through the server's buckets by number, and gives a hash in each. The server numbers them by a hash's low bits
/// and the model by its top ones, so one is the other mirrored.
class BucketCounter {
 public:
  explicit BucketCounter(std::uint64_t number) : number_{number}, hash_{std::byteswap(number)} {
    const auto swap = [&](Hash mask, int width) { hash_ = (hash_ >> width & mask) | (hash_ & mask) << width; };
    swap(0x5555555555555555, 1);
    swap(0x3333333333333333, 2);
    swap(0x0f0f0f0f0f0f0f0f, 4);
  }

  /// Adding one flips the trailing ones and the zero above them.
  Hash next() { return std::exchange(hash_, hash_ ^ ~(no_hash >> 1 >> std::countr_one(number_++))); }

 private:
  std::uint64_t number_;
  Hash hash_;
};

/// Notes which of the keys that it is shown are dead, and has the processor fetch their entries, with no branch on
/// that. It lives in registers during a walk.
class DeadList {
 public:
  DeadList(const Database& database, std::vector<Hash>& room, Instant now)
      : keys_{database.keys.slots()},
        room_{room},
        next_{room.data()},
        end_{room.data() + room.size()},
        today_{to_deadline(now)} {}

  void examine(const TtlEntry& ttl, bool counts = true) {
    if (next_ == end_) [[unlikely]] {
      room_.resize(2 * room_.size());
      end_ = room_.data() + room_.size();
      next_ = end_ - room_.size() / 2;
    }
    const std::size_t is_dead = unpredictable(std::size_t{ttl.deadline() < today_} & std::size_t{counts});
    keys_.prefetch<2>(ttl.hash * is_dead);
    *next_ = ttl.hash;
    next_ += is_dead;
  }
  [[nodiscard]] std::span<const Hash> hashes() const { return {room_.data(), next_}; }

 private:
  const OrderedTable<Entry>& keys_;
  std::vector<Hash>& room_;
  Hash* next_;
  Hash* end_;
  Deadline today_;
};

}  // namespace

ScanProgress Expirer::batch_goal(const Database& database) const {
  const std::int64_t keys = std::min(database.ttls.size(), 20 + 5 * effort());
  return {.keys = keys, .buckets = keys * (store_.version.table == TableKind::bucketed ? 10 : 20)};
}

bool Expirer::is_too_sparse(const Database& database) const {
  const std::int64_t buckets = database.ttls.buckets();
  return database.ttls.empty() || (buckets > 4 && database.ttls.size() * 100 < buckets);
}

Instant Expirer::quiet_until() const {
  if (timed_out_) return time_zero;
  Deadline earliest = no_deadline;
  for (const Database& database : store_.keyspace.databases())
    if (!is_too_sparse(database)) earliest = std::min(earliest, database.earliest_deadline);
  return moment_of_death(earliest);
}

void Expirer::skip_cycles(std::int64_t cycles) {
  const std::int64_t sampling = store_.setup.sampling;
  const std::int64_t visits = (ticks_ + cycles) / sampling - ticks_ / sampling;
  ticks_ += cycles;
  hold_back({});
  const Instant start = store_.cpu.now();
  for (const Database& database : store_.keyspace.databases()) {
    if (is_too_sparse(database)) continue;
    // A batch ends with the bucket that completes it, which adds half a bucket on average.
    const ScanProgress goal = batch_goal(database);
    const BucketArray& array = database.ttls.scanned_array();
    const std::int64_t size = database.ttls.size();
    const std::int64_t buckets = std::min({goal.buckets, array.buckets, goal.keys * array.buckets / size + 1});
    const bool scans = store_.version.expiry_walk == ExpiryWalk::table_scan;
    sweeps_[database.number].cursor += static_cast<Hash>(buckets * visits) * (scans ? array.within + 1 : 1);
    store_.cpu.spend(Work::expiry_bucket, buckets * visits);
    store_.cpu.spend(Work::expiry_examine, buckets * size / array.buckets * visits);
  }
  store_.tally.server.expire_cycle_time += store_.cpu.now() - start;
}

void Expirer::run_slow_cycle(std::int64_t hz) {
  if (store_.cpu.now() < quiet_until()) return skip_cycles(1);
  // On a sample of one key in n, a cycle stands for n real ones. It starts every n ticks, or sooner if the real ones
  // would run to their limit, and is given each tick an n-th of the budget.
  const std::int64_t sampling = store_.setup.sampling;
  constexpr std::int64_t ticks_between_looks = 16;
  ++ticks_;
  const bool is_due = ticks_ % sampling == 0 || timed_out_ || (ticks_ % ticks_between_looks == 0 && is_overwhelmed());
  const Heap& heap = store_.keyspace.heap();
  const Bytes before = heap.data();
  if (is_due) run_cycle(Duration{1s} * (25 + 2 * effort()) / hz / 100);
  if (store_.tally.admissions.has_begun()) share_out(before - heap.data(), Duration{1s} / hz);
}

void Expirer::share_out(Bytes freed, Duration period) {
  const Bytes due = store_.overhead.swept_early + freed;
  if (due == Bytes{}) return;
  const std::int64_t sampling = store_.setup.sampling;
  const std::int64_t ticks_left = timed_out_ ? 1 : sampling - ticks_ % sampling;
  // A share of one key's room would let in small values only.
  constexpr std::int64_t fewest_keys = 8;
  const Bytes least = store_.keyspace.heap().data() * fewest_keys / std::max<std::int64_t>(1, store_.keyspace.size());
  hold_back(due - std::min(due, std::max(due / ticks_left, least)));
  store_.tally.admissions.note_sweep(period);
}

void Expirer::hold_back(Bytes bytes) {
  if (std::exchange(store_.overhead.swept_early, bytes) != bytes) store_.update_overhead();
}

void Expirer::run_fast_cycle() {
  if (store_.cpu.now() < fast_cycle_due()) return;
  last_fast_start_ = store_.cpu.now();
  run_cycle(fast_budget());
}

/// With three keys in four dead, fewer than one batch in a billion is clean enough to end a visit.
bool Expirer::is_overwhelmed() {
  constexpr ScanProgress look_ahead{.keys = 64, .buckets = 4096};
  return std::ranges::any_of(store_.keyspace.databases(), [&](const Database& database) {
    if (database.ttls.size() < look_ahead.keys) return false;
    Hash cursor = std::min(sweeps_[database.number].cursor, no_hash / 4 * 3);
    std::int64_t dead = 0;
    const auto count = [&](const TtlEntry& ttl) { dead += std::int64_t{store_.is_dead(ttl.deadline())}; };
    const std::int64_t examined = scan(database.ttls, cursor, look_ahead, count).keys;
    return 4 * dead > 3 * examined;
  });
}

void Expirer::run_cycle(Duration budget) {
  std::vector<Database>& databases = store_.keyspace.databases();
  const Instant start = store_.cpu.now();
  const std::size_t visits = timed_out_ ? databases.size() : std::min(databases.size(), databases_per_cycle);
  timed_out_ = false;
  batches_ = 0;
  for (std::size_t turn = 0; turn < visits && !timed_out_; ++turn) {
    next_database_ = (next_database_ + 1) % databases.size();
    timed_out_ = !visit(databases[next_database_], start + budget / store_.setup.sampling);
  }
  ServerCounters& counters = store_.tally.server;
  const bool sampled = store_.setup.sampling > 1;
  if (timed_out_ && (!sampled || is_overwhelmed())) {
    ++counters.expired_time_cap_reached_count;
    if (sampled) store_.tally.note_unsampled_stall(start, budget, Cause::expiry);
  }
  counters.expire_cycle_time += store_.cpu.now() - start;
  store_.tally.note_stall(start, store_.cpu.now(), Cause::expiry);
}

[[gnu::noinline]] EVICTSIM_HOT_LOOP void Expirer::delete_dead(Database& database, std::span<const Hash> dead) {
  for (const Hash hash : dead) {
    TtlEntry* ttl = database.ttls.slots().find(hash);
    if (ttl == nullptr) continue;  // Picked twice.
    ++expired_in_batch_;
    store_.expire(database, *database.keys.slots().find(hash), *ttl, KeyEvent::expired_actively);
    // A scan holds the rehash of its own table still.
    if (store_.version.expiry_walk != ExpiryWalk::table_scan) database.ttls.step(store_.keyspace.host());
  }
}

EVICTSIM_HOT_LOOP Expirer::Batch Expirer::walk_buckets(Database& database, ScanProgress goal) {
  constexpr Hash buckets_ahead = 24;
  const Hash cursor = sweeps_[database.number].cursor;
  const HashTable<TtlEntry>& table = database.ttls;
  DeadList dead{database, dead_, store_.cpu.now()};
  BucketCounter visited{cursor};
  BucketCounter fetched{cursor + buckets_ahead};
  ScanProgress seen;
  // Within one turn of the table no key comes up twice, so the dead can be deleted afterwards.
  goal.buckets = std::min(goal.buckets, table.scanned_array().buckets);
  for (; seen.keys < goal.keys && seen.buckets < goal.buckets; ++seen.buckets) {
    const Hash start = visited.next();
    const BucketArray& array = table.array_of(start);
    const Hash within = array.within;
    table.slots().prefetch<5>(fetched.next() & ~within);
    table.slots()
        .walk_from(start & ~within)
        .visit_up_to<2>(array.last_in_bucket_of(start), [&](const TtlEntry& ttl, bool in_chain) {
          dead.examine(ttl, in_chain);
          seen.keys += std::int64_t{in_chain};
        });
  }
  delete_dead(database, dead.hashes());
  sweeps_[database.number].cursor += seen.buckets;
  return {seen};
}

EVICTSIM_HOT_LOOP Expirer::Batch Expirer::pick_random_keys(Database& database, ScanProgress goal) {
  DeadList dead{database, dead_, store_.cpu.now()};
  for (std::int64_t picked = 0; picked < goal.keys;) {
    const auto [ttl, found] = try_random_key(database.ttls, store_.keyspace.host(), random_);
    dead.examine(*ttl, found);
    picked += std::int64_t{found};
    if (database.ttls.rehashing() && found) database.ttls.step(store_.keyspace.host());
  }
  delete_dead(database, dead.hashes());
  return {{.keys = goal.keys, .buckets = goal.keys}};
}

bool Expirer::visit(Database& database, Instant stop) {
  const Version& version = store_.version;
  Sweep& sweep = sweeps_[database.number];
  const std::int64_t check_every = std::max<std::int64_t>(1, batches_between_checks / store_.setup.sampling);
  for (bool again = true; again;) {
    if (is_too_sparse(database)) {
      if (version.expiry_stops_at_wrap && !database.ttls.empty()) sweep.cursor = 0;
      break;
    }
    const ScanProgress goal = batch_goal(database);
    expired_in_batch_ = 0;
    const auto [seen, wrapped] = version.expiry_walk == ExpiryWalk::table_scan      ? scan_table(database, goal)
                                 : version.expiry_walk == ExpiryWalk::bucket_cursor ? walk_buckets(database, goal)
                                                                                    : pick_random_keys(database, goal);
    store_.cpu.spend(Work::expiry_bucket, seen.buckets);
    store_.cpu.spend(Work::expiry_examine, seen.keys);
    sweep.examined_since_search += seen.keys;
    if ((++batches_ & (check_every - 1)) == 0 && store_.cpu.now() > stop) return false;
    if (version.expiry_walk == ExpiryWalk::random_keys)
      again = expired_in_batch_ > 5;
    else  // The server compares whole per cents.
      again = !wrapped && expired_in_batch_ * 100 >= (11 - effort()) * seen.keys;
  }
  if (sweep.examined_since_search >= 2 * database.ttls.size()) {
    sweep.examined_since_search = 0;
    database.earliest_deadline = no_deadline;
    database.ttls.slots().for_each([&](const TtlEntry& ttl) {
      database.earliest_deadline = std::min(database.earliest_deadline, ttl.deadline());
    });
  }
  return true;
}

Expirer::Batch Expirer::scan_table(Database& database, ScanProgress goal) {
  Hash& cursor = sweeps_[database.number].cursor;
  Batch batch;
  while (batch.seen.keys < goal.keys && batch.seen.buckets < goal.buckets && !batch.wrapped && !database.ttls.empty()) {
    DeadList dead{database, dead_, store_.cpu.now()};
    const ScanProgress left{goal.keys - batch.seen.keys, goal.buckets - batch.seen.buckets};
    const ScanProgress seen = scan(database.ttls, cursor, left, [&](const TtlEntry& ttl) { dead.examine(ttl); });
    delete_dead(database, dead.hashes());
    batch.seen.keys += seen.keys;
    batch.seen.buckets += seen.buckets;
    batch.wrapped = cursor == 0 && store_.version.expiry_stops_at_wrap;
  }
  return batch;
}

}  // namespace evictsim::sim
