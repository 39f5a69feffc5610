#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "sim/eviction.hpp"
#include "sim/request.hpp"
#include "sim/store.hpp"

namespace evictsim::sim {

/// Those that only an event sends.
enum class AdminCommand : std::uint8_t { config_set, scan, bgsave };

/// What each request does to a primary. A cache-aside read is inline, so that the loop over a batch holds all of it.
class Commands {
 public:
  Commands(Store& store, Evictor& evictor, std::uint64_t seed);

  /// Takes up the store's settings.
  void configure();
  /// After a restart, each command allocates its latency histogram anew.
  void forget_first_uses();
  /// For a command that an event stands for.
  void note_use(AdminCommand command);
  void note_use(Command command) {
    if (!has_used(command, {})) note_first_use(command, {});
  }

  /// Runs `request`, which the client sent at `sent`, and any fill that follows at once. `guess` is for
  /// Store::lookup().
  template <Watch Watching>
  void run(const Request& request, Database& database, Hash hash, std::size_t guess, Instant sent) {
    if (request.command != Command::get) return run_other(request, database, hash, guess, sent);
    const bool hit = read<Watching>(request, Command::get, database, hash, guess);
    answer<Watching>(request, sent);
    if (hit || !request.fill) return;
    if (fills_are_delayed_) [[unlikely]]
      return schedule_fill(request, database, hash);
    fill_absent_key<Watching>(request, database, hash);
  }

  /// The write of a client that missed a while ago.
  void run_delayed_fill(std::size_t number, Instant sent);

 private:
  struct DelayedFill {
    Request request;
    std::uint32_t next_use = 0;
  };

  template <Watch Watching>
  bool read(const Request& request, Command command, Database& database, Hash hash, std::size_t guess) {
    if (Watching == Watch::kept && replica_share_ != 0 && random_() < replica_share_) [[unlikely]]
      return read_from_replica(request, database, hash);
    admit(command, request.value.type, arguments_of(request));
    Entry* entry = store_.lookup(database, hash, guess).entry;
    if (Watching == Watch::kept)
      store_.tell(database, hash, entry, entry != nullptr ? KeyEvent::hit : KeyEvent::missed);
    if (entry == nullptr) {
      store_.tally.families[request.family].count_miss(request);
      return false;
    }
    ++counters_of(request).keyspace_hits;
    if (touches(command))
      store_.touch<Watching>(database, *entry);
    else
      store_.note_untouched_read(database, hash);
    if (entry->size >= 1024 && command == Command::get) store_.cpu.spend(Work::value_kib, entry->reply_bytes() / 1024);
    return true;
  }

  template <Watch Watching>
  void fill_absent_key(const Request& request, Database& database, Hash hash) {
    const Instant sent = store_.cpu.now();
    if (admit_write(request, Command::set, database, hash)) {
      database.keys.step(store_.keyspace.host());
      if (create<Watching>(request, database, hash)) ++counters_of(request).fills;
    }
    answer<Watching>(request, sent);
  }

  KeyCounters& counters_of(const Request& request) { return store_.tally.families[request.family].counters; }

  [[nodiscard]] bool touches(Command command) const { return command == Command::get || store_.version.peek_touches; }

  /// The command's name and its key, which are in memory while the server checks maxmemory.
  [[nodiscard]] Bytes arguments_of(const Request& request) const {
    return name_bytes_ + store_.keyspace.model().argument_bytes(request.key_bytes);
  }

  [[nodiscard]] bool has_used(Command command, ValueType type) const {
    return used_[std::to_underlying(command)][std::to_underlying(type)];
  }

  /// processCommand: every command, reads too, first brings memory back within the limit. False if it cannot.
  bool admit(Command command, ValueType type, Bytes arguments) {
    store_.cpu.spend(Work::command);
    const bool fits = store_.keyspace.heap().has_room_for(arguments) || evictor_.make_room(arguments);
    if (!has_used(command, type)) [[unlikely]]
      if (fits || !brings_value(command)) note_first_use(command, type);
    return fits;
  }

  /// admit(), for a command that brings a value.
  bool admit_write(const Request& request, Command command, Database& database, Hash hash) {
    const ValueShape& value = request.value;
    const bool simple = value.type == ValueType::string && value.value_bytes < big_argument;
    const Bytes brought = simple ? store_.keyspace.model().argument_bytes(value.value_bytes) : value_arguments(request);
    evictor_.note_write(brought, request.family);
    const Bytes ttl = ttl_bytes_ * std::int64_t{request.ttl != Duration::zero()};
    const Bytes others = store_.keyspace.host().arguments = arguments_of(request) + ttl;
    if (admit(command, value.type, others + brought)) return true;
    refuse(request, database, hash);
    return false;
  }

  /// When `request.ttl` is over, even if that is zero.
  [[nodiscard]] Deadline end_of_ttl(const Request& request) const {
    const Duration ttl = std::clamp(request.ttl, -longest_ttl, longest_ttl);
    if (request.fixed_deadline) return to_deadline(request.at + ttl);
    // A client's TTL is whole milliseconds, and so is the clock that the server adds it to.
    return to_deadline(store_.cpu.now() + std::chrono::ceil<std::chrono::milliseconds>(ttl));
  }
  /// Of the value that `request` writes.
  [[nodiscard]] Deadline deadline_of(const Request& request) const {
    return request.ttl == Duration::zero() && !request.fixed_deadline ? no_deadline : end_of_ttl(request);
  }

  /// False if the key does not come to exist.
  template <Watch Watching = Watch::kept>
  bool create(const Request& request, Database& database, Hash hash) {
    const Deadline deadline = deadline_of(request);
    if (store_.keyspace.size() >= key_limit_ || (deadline != no_deadline && store_.is_dead(deadline))) [[unlikely]]
      if (!may_create(request, database, hash, deadline)) return false;
    Entry entry = store_.keyspace.model().written(Entry::of(hash, request.key_bytes, request.family), request.value);
    stamp_as_new(entry, deadline);
    pay_for_write(request);
    store_.create<Watching>(database, entry, deadline);
    if (store_.tally.admissions.has_begun()) [[unlikely]]
      note_admission(request, hash, true);
    return true;
  }

  /// A collection gets its TTL from an EXPIRE of its own, which touches it.
  void stamp_as_new(Entry& entry, Deadline deadline) {
    store_.stamps.stamp_new(entry);
    if (!is_collection(entry.encoding()) || deadline == no_deadline) [[likely]]
      return;
    store_.stamps.touch(entry);
    note_use(Command::expire);
  }

  void pay_for_write(const Request& request) {
    const ValueShape& value = request.value;
    ++counters_of(request).writes;
    if (!is_collection(value.type) && value.value_bytes < 1024) return store_.cpu.spend(Work::write);
    const std::int64_t elements = is_collection(value.type) ? value.elements : 1;
    store_.cpu.spend(Work::write, elements);
    store_.cpu.spend(Work::value_kib, elements * value.value_bytes / 1024);
  }

  template <Watch Watching = Watch::kept>
  void answer(const Request& request, Instant sent) {
    if (Watching == Watch::none || !request.untimed) [[likely]]
      store_.tally.latency.add(store_.cpu.now() - sent);
  }

  void run_other(const Request& request, Database& database, Hash hash, std::size_t guess, Instant sent);
  void write(const Request& request, Database& database, Hash hash);
  void store_value(const Request& request, Database& database, Hash hash);
  void overwrite(const Request& request, Database& database, Found found);
  void shorten(const Request& request, Database& database, Found found);
  void set_deadline(const Request& request, Database& database, Found found);
  [[gnu::noinline]] bool may_create(const Request& request, Database& database, Hash hash, Deadline deadline);
  [[gnu::noinline]] void refuse(const Request& request, Database& database, Hash hash);
  [[gnu::noinline]] void note_admission(const Request& request, Hash hash, bool is_admitted);
  [[nodiscard]] Bytes value_arguments(const Request& request) const;
  bool read_from_replica(const Request& request, const Database& database, Hash hash);
  void schedule_fill(const Request& request, Database& database, Hash hash);
  void fill(const Request& request, Database& database, Hash hash, Instant sent);
  void note_first_use(Command command, ValueType type);
  void add_histogram();

  static constexpr std::uint32_t big_argument = 32 << 10;
  static constexpr Duration longest_ttl = std::chrono::hours{24 * 365 * 100};

  Store& store_;
  Evictor& evictor_;
  Bytes name_bytes_;
  Bytes ttl_bytes_;
  std::int64_t key_limit_ = 0;
  std::uint64_t replica_share_ = 0;  // In units of 2^-64.
  bool fills_are_delayed_ = false;
  std::array<std::array<bool, 8>, command_count> used_{};  // By command and type.
  std::array<bool, std::to_underlying(AdminCommand::bgsave) + 1> admin_used_{};
  std::vector<DelayedFill> delayed_;
  std::vector<std::size_t> vacant_;  // Places in delayed_.
  QuickRandom random_;
};

}  // namespace evictsim::sim
