#include <doctest/doctest.h>

#include "sim/random.hpp"
#include "tests/sim/test_server.hpp"

namespace evictsim::testing {
namespace {

using namespace sim;

/// A random deployment, events and traffic, all from one seed.
class RandomRun {
 public:
  static constexpr Instant end = time_zero + 200s;
  static constexpr std::uint16_t immortal_family = 0;  // Its keys never get a TTL.

  explicit RandomRun(std::uint64_t seed) : random_{seed} {
    setup.version = &versions[below(versions.size())];
    setup.allocator = static_cast<Allocator>(below(allocator_names.size()));
    setup.seed = seed;
    setup.config = draw_config();
    for (Duration& cost : setup.costs) cost = Duration{below(20'000)};
    // Both clocks wrap during the run.
    setup.unix_time_at_zero = std::chrono::seconds{(std::int64_t{15} << 24) - 90};
    setup.interval = 10s;
    setup.primaries = below(4) == 0 ? 3 : 1;
    if (below(3) == 0)
      setup.replication = {.replicas = 1, .lag = below(2000) * 1ms, .read_share = 0.25 * static_cast<double>(below(2))};
    setup.fill_delays = {0s, below(2) * 30ms};
    for (std::uint64_t events = below(6); events > 0; --events) setup.events.push_back(draw_event());
    for (Instant at = time_zero; at < end - 20s; at += below(1000) == 0 ? 9s : below(20) * 1ms)
      requests.push_back(draw_request(at));
  }

  [[nodiscard]] Outcome play(std::size_t batch_size) const {
    Simulation simulation{setup};
    for (std::span rest{requests}; !rest.empty(); rest = rest.subspan(std::min(batch_size, rest.size())))
      simulation.serve(rest.first(std::min(batch_size, rest.size())));
    return simulation.finish(end);
  }

  Setup setup;
  std::vector<Request> requests;

 private:
  std::uint32_t below(std::uint64_t limit) { return static_cast<std::uint32_t>(scale_to(random_(), limit)); }

  Config draw_config() {
    Config config = default_config(*setup.version);
    do config.maxmemory_policy = policies[below(policies.size() - 1)];
    while (!setup.version->offers(config.maxmemory_policy));
    config.maxmemory = below(5) == 0 ? Bytes{} : kibibytes(1300 + below(1500));
    config.repl_backlog_size = kibibytes(16);
    config.maxmemory_samples = below(2) == 0 ? 5 : 1 + below(12);
    config.hz = 1 + below(40);
    config.list_max_listpack_size = below(2) == 0 ? -2 : 16;
    config.lazyfree_lazy_eviction = config.lazyfree_lazy_expire = config.lazyfree_lazy_user_flush = below(2) == 0;
    return config;
  }

  Event draw_event() {
    const Instant at = time_zero + below(170'000) * 1ms;
    switch (below(7)) {
      case 0: return {at, ChangeSettings{draw_config()}};
      case 1: return {at, Flush{static_cast<std::uint8_t>(below(3))}};
      case 2: return {at, ScanSweep{.keys_per_call = 10, .pause = 100ms, .repeats = true}};
      case 3: return {at, ClientBuffers{kibibytes(below(300))}};
      case 4: return {at, Fork{below(30) * 1s}};
      case 5: return {at, Restart{static_cast<Persistence>(below(3)), below(10) * 1s}};
      default: return {at, Failover{}};
    }
  }

  Request draw_request(Instant at) {
    const std::uint64_t key = below(1 + below(6000));
    const auto family = static_cast<std::uint16_t>(key % 4);
    auto command = below(2) == 0 ? Command::get : static_cast<Command>(below(static_cast<int>(Command::persist) + 1));
    if (family == immortal_family && command == Command::expire) command = Command::set;
    const ValueType type = family == 3 ? static_cast<ValueType>(below(8)) : ValueType::string;
    const ValueShape value{type == ValueType::integer_set ? 4 : below(family == 3 ? 80 : 900),
                           1 + below(1 + below(300)), 8, type};
    const Duration ttl = family == immortal_family ? 0ms : below(40'000) * 1ms;
    Request request = request_for(
        command, key,
        {ttl, value, static_cast<std::uint16_t>(8 + key % 300), family, static_cast<std::uint8_t>(key % 7 % 3)});
    request.at = at;
    request.fill = command == Command::get;
    request.condition = static_cast<Condition>(below(8) % 6 % 3);
    request.keep_ttl = below(5) == 0;
    return request;
  }

  Random random_;
};

constexpr std::uint64_t random_runs = 48;

auto key_figures(const Reading& reading) {
  const KeyCounters& c = reading.counters;
  const Gauges& g = reading.gauges;
  return std::array{c.keyspace_hits,     c.keyspace_misses, c.writes, c.rejected_writes, c.created_keys,
                    c.evicted_keys(),    c.expired_keys(),  g.keys,   g.expires,         g.stale_keys,
                    g.stale_bytes.count, g.data_bytes.count};
}

TEST_CASE("whatever happens, keys are conserved, families sum to the totals, and batch size changes nothing") {
  for (std::uint64_t seed = 1; seed <= random_runs; ++seed) {
    CAPTURE(seed);
    const RandomRun run{seed};
    const Outcome outcome = run.play(2048);
    // A family's gauges are counted key by key at the end, while the totals are kept up as the run goes.
    Reading sum;
    for (const Summary& family : outcome.families) {
      const KeyCounters& c = family.counters;
      CHECK(c.created_keys ==
            family.gauges.keys + c.evicted_keys() + c.expired_keys() + c.deleted_keys + c.dropped_keys);
      sum.counters.add(c);
      sum.gauges.add(family.gauges);
    }
    CHECK(key_figures(sum) == key_figures(outcome.totals));
    CHECK(key_figures(outcome.series.back()) == key_figures(outcome.totals));

    const Outcome in_small_batches = run.play(1 + seed % 7);
    CHECK(key_figures(in_small_batches.totals) == key_figures(outcome.totals));
    CHECK(in_small_batches.totals.server.total_cpu() == outcome.totals.server.total_cpu());
    CHECK(in_small_batches.totals.peaks.latency == outcome.totals.peaks.latency);
  }
}

TEST_CASE("in a table large enough for victims to be chosen ahead, batch size still changes nothing") {
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    CAPTURE(seed);
    RandomRun run{seed};
    run.setup.primaries = 1;
    run.setup.config.maxmemory = mebibytes(3);
    // Small keys that nobody reads crowd in between the others.
    std::vector<Request> crowded;
    for (const Request& request : run.requests) {
      crowded.push_back(request);
      for (int extra = 0; extra < 6; ++extra) {
        crowded.push_back(request_for(Command::set, 10'000 + crowded.size(), {.ttl = 1h, .value = {8}, .family = 1}));
        crowded.back().at = request.at;
      }
    }
    std::erase_if(crowded, [](const Request& request) { return request.database != 0; });
    run.requests = std::move(crowded);
    const Summary totals = run.play(2048).totals;
    const KeyCounters& c = totals.counters;
    CHECK(c.created_keys == totals.gauges.keys + c.evicted_keys() + c.expired_keys() + c.deleted_keys + c.dropped_keys);
    CHECK(key_figures(run.play(37).totals) == key_figures(totals));
  }
}

TEST_CASE("the interval changes nothing but the series") {
  for (std::uint64_t seed = 1; seed <= random_runs / 2; ++seed) {
    CAPTURE(seed);
    RandomRun run{seed};
    const Outcome coarse = run.play(2048);
    run.setup.interval = 250ms;
    CHECK(key_figures(run.play(2048).totals) == key_figures(coarse.totals));
  }
}

TEST_CASE("an emptied server holds nothing but its overhead") {
  for (std::uint64_t seed = 1; seed <= random_runs / 2; ++seed) {
    CAPTURE(seed);
    RandomRun run{seed};
    run.setup.events.push_back({RandomRun::end - 5s, Flush{}});
    const Gauges gauges = run.play(2048).totals.gauges;
    CHECK(gauges.keys == 0);
    CHECK(gauges.used_memory() == gauges.overhead_bytes);
    CHECK(gauges.table_bytes == Bytes{});
  }
}

TEST_CASE("volatile policies never evict a key without a TTL") {
  std::int64_t evicted = 0;
  for (std::uint64_t seed = 1; seed <= random_runs; ++seed) {
    CAPTURE(seed);
    RandomRun run{seed};
    if (run.setup.config.maxmemory_policy.keys != KeySet::with_ttl) continue;
    std::erase_if(run.setup.events,
                  [](const Event& event) { return std::holds_alternative<ChangeSettings>(event.action); });
    const Outcome outcome = run.play(2048);
    CHECK(outcome.families[RandomRun::immortal_family].counters.evicted_keys() == 0);
    evicted += outcome.totals.counters.evicted_keys();
  }
  CHECK(evicted > 1000);
}

TEST_CASE("a dead key is never a hit") {
  std::int64_t dead_reads = 0;
  for (std::uint64_t seed = 1; seed <= random_runs; ++seed) {
    CAPTURE(seed);
    RandomRun run{seed};
    run.setup.replication = {};
    run.setup.fill_delays.clear();
    Simulation simulation{run.setup};
    for (const Request& request : run.requests) {
      const std::optional<KeyState> key = simulation.inspect(request.key, request.database);
      const bool dead = key && key->deadline && request.at >= *key->deadline + 1ms;
      const std::int64_t hits = dead ? simulation.read(request.at).counters.keyspace_hits : 0;
      simulation.serve({&request, 1});
      if (dead) REQUIRE(simulation.read(request.at).counters.keyspace_hits == hits);
      dead_reads += std::int64_t{dead};
    }
  }
  CHECK(dead_reads > 100);
}

}  // namespace
}  // namespace evictsim::testing
