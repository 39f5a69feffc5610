#include "sim/cron.hpp"

namespace evictsim::sim {
namespace {

std::int64_t effective_hz(const Store& store) {
  constexpr std::int64_t clients_per_tick = 200;
  std::int64_t hz = store.config.hz;
  if (!store.version.has_dynamic_hz || !store.config.dynamic_hz) return hz;
  while (hz < 500 && store.setup.clients / hz > clients_per_tick) hz = std::min<std::int64_t>(2 * hz, 500);
  return hz;
}

/// Up to 7.2 the limit is read from a clock of whole milliseconds, so it falls between one and two.
Duration rehash_budget(const Store& store) { return store.version.eager_resize ? 1000us : 1500us; }

/// False if the budget ran out, or if this version rehashes only one table a tick and that was it.
bool rehash_for_a_while(auto& table, Store& store, Instant stop) {
  if (!table.rehashing()) return true;
  const std::int64_t buckets_between_checks = std::max<std::int64_t>(1, 100 / store.setup.sampling);
  do table.rehash(buckets_between_checks, store.keyspace.host());
  while (table.rehashing() && store.cpu.now() <= stop);
  return store.version.eager_resize && store.cpu.now() <= stop;
}

/// Returns whether there was anything to do.
bool tend_tables(Store& store) {
  TableHost& host = store.keyspace.host();
  if (host.child_running) return false;
  host.arguments = {};
  const Bytes before = host.heap.tables;
  bool rehashing = false;
  for (Database& database : store.keyspace.databases()) {
    database.keys.resize_if_due(host);
    database.ttls.resize_if_due(host);
    rehashing = rehashing || database.keys.rehashing() || database.ttls.rehashing();
  }
  if (!rehashing || !store.config.activerehashing) return host.heap.tables != before;
  const Instant stop = store.cpu.now() + rehash_budget(store) / store.setup.sampling;
  for (Database& database : store.keyspace.databases())
    if (!rehash_for_a_while(database.keys, store, stop) || !rehash_for_a_while(database.ttls, store, stop)) break;
  return true;
}

}  // namespace

void run_cron(Store& store, Expirer& expirer, Instant horizon) {
  Cpu& cpu = store.cpu;
  const Instant start = cpu.now();
  const std::int64_t hz = effective_hz(store);
  const Instant quiet_until = expirer.quiet_until();
  store.stamps.set_clock(start);
  cpu.spend(Work::cron_tick);
  expirer.run_slow_cycle(hz);
  const Instant rehash_start = cpu.now();
  const bool busy = tend_tables(store);
  store.tally.note_stall(rehash_start, cpu.now(), Cause::rehashing);
  if (busy && store.setup.sampling > 1)
    store.tally.note_unsampled_stall(rehash_start,
                                     std::min(rehash_budget(store), (cpu.now() - rehash_start) * store.setup.sampling),
                                     Cause::rehashing);

  const Duration pause = std::chrono::milliseconds{1000 / hz};
  horizon = std::min({horizon, quiet_until, store.timers.next()});
  if (!busy && horizon > cpu.now()) {
    // The last tick before the horizon is run as usual, as it sets the clocks and may hold up a request.
    const std::int64_t alike = std::max<std::int64_t>(0, (horizon - cpu.now()) / (pause + (cpu.now() - start)) - 1);
    cpu.idle_until(cpu.now() + pause * alike);
    cpu.spend(Work::cron_tick, alike);
    if (alike > 0) expirer.skip_cycles(alike);
  }
  store.timers.set(cpu.now() + pause, Task::cron);
}

}  // namespace evictsim::sim
