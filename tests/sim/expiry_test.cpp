#include <doctest/doctest.h>

#include "sim/random.hpp"
#include "tests/sim/test_server.hpp"

namespace evictsim::testing {
namespace {

using namespace sim;

TEST_CASE("a key read at rate r with TTL T hits rT times for each miss") {
  TestServer server{"redis-7.2"};
  Random random{3};
  // 1,000 reads a second over 500 keys give each key two a second, and a TTL of 2 s makes rT four.
  for (int read = 0; read < 200'000; ++read, server.advance(1ms))
    server.read_through(scale_to(random(), 500), {.ttl = 2s});
  CHECK(std::abs(server.info().counters.hit_rate() - 4.0 / 5) < 0.005);
}

TEST_CASE("behind long TTLs, expiry examines about 200 keys a second") {
  // 1,000 dead keys among n are found at 1,000 / n of that pace. Whole buckets make a batch 20 to 21 keys.
  struct Row {
    std::uint64_t others;
    std::int64_t least, most;
  };
  for (const Row row : {Row{0, 1000, 1000}, Row{10'000, 1000, 1000}, Row{100'000, 310, 480}, Row{1'000'000, 20, 65}}) {
    TestServer server{"redis-7.2"};
    for (std::uint64_t first = 0; first < row.others; first += 10'000) {
      server.set_range(1000 + first, 10'000, {.ttl = 1h});
      server.simulation();
    }
    server.set_range(0, 1000, {.ttl = 1s});
    server.advance(181s);
    CAPTURE(row.others);
    CHECK(server.info().counters.expired_active >= row.least);
    CHECK(server.info().counters.expired_active <= row.most);
  }
}

TEST_CASE("steady writes with a 10 s TTL leave as many keys as real servers hold") {
  // Measured at 1,000 new keys a second: 11,890 to 11,990 on Redis 6.2 to 8.8, and 11,750 on Valkey 9.1.
  for (const char* version : {"redis-6.2", "redis-7.2", "redis-7.4", "redis-8.8", "valkey-9.1"}) {
    TestServer server{version};
    for (int key = 0; key < 120'000; ++key, server.advance(1ms)) server.set(key, {.ttl = 10s});
    const std::vector<Reading> series = server.finish().series;
    double keys = 0;
    for (const Reading& row : std::span{series}.last(80)) keys += static_cast<double>(row.gauges.keys) / 80;
    CAPTURE(version);
    CHECK(keys == doctest::Approx(version[0] == 'v' ? 11'750 : 11'940).epsilon(0.02));
  }
}

TEST_CASE("a mass expiry holds the server for a quarter of a tick at a time") {
  for (const auto& [hz, budget] : {std::pair{"10", 25ms}, std::pair{"50", 5ms}}) {
    Setup setup = setup_for("redis-7.2", {{"hz", hz}});
    setup.costs[Work::expiry_delete] = 1us;
    TestServer server{setup};
    server.set_range(0, 100'000, {.ttl = 1s});
    server.advance(5s);
    const Outcome outcome = server.finish();
    CHECK(outcome.totals.counters.expired_active == 100'000);
    CHECK(outcome.totals.server.expire_cycle_time == 100ms);
    CHECK(outcome.totals.server.expired_time_cap_reached_count > 0);
    CHECK(outcome.highlights.worst_stall.length > budget);
    CHECK(outcome.highlights.worst_stall.length < budget + 500us);  // The clock is read every 16 batches.
  }
}

TEST_CASE("an idle year has the ticks of a year, and keys still expire on time") {
  TestServer server{"redis-7.2"};
  server.set(1, {.ttl = 24h * 300});
  server.advance(24h * 365);
  const Summary totals = server.finish().totals;
  CHECK(totals.server.work[Work::cron_tick] == 10 * 86'400 * 365);
  CHECK(totals.counters.expired_active == 1);
  CHECK(totals.expiry_delay.max() <= 100ms);
}

}  // namespace
}  // namespace evictsim::testing
