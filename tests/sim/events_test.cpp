#include <doctest/doctest.h>

#include "tests/sim/test_server.hpp"

namespace evictsim::testing {
namespace {

using namespace sim;

Setup with_event(Setup setup, Duration at, const auto& action) {
  setup.events.push_back({time_zero + at, action});
  return setup;
}

const Write big_hash{.value = {.value_bytes = 20, .elements = 100'000, .field_bytes = 10, .type = ValueType::hash}};

TEST_CASE("DEL of a big hash blocks for each field, and UNLINK releases the memory as late instead") {
  Setup setup = setup_for("redis-7.2");
  setup.costs[Work::free_element] = 1us;
  for (const Command command : {Command::del, Command::unlink}) {
    TestServer server{setup};
    server.set(1, big_hash);
    const Bytes size = server.inspect(1)->bytes;
    server.send(command, 1);
    const Bytes overhead = server.info().gauges.overhead_bytes;
    server.advance(101ms);
    const Bytes held_for_a_while = overhead - server.info().gauges.overhead_bytes;
    CHECK((held_for_a_while > size - Bytes{100}) == (command == Command::unlink));
    CHECK(server.finish().totals.peaks.latency == (command == Command::del ? 100ms : 0ms));
  }
}

TEST_CASE("a lower maxmemory evicts without a command, in rounds of the tenacity's length") {
  Setup setup = setup_for("redis-7.2", {{"maxmemory-policy", "allkeys-lru"}});
  setup.costs[Work::eviction_delete] = 1us;
  Config lower = setup.config;
  lower.maxmemory = mebibytes(4);
  TestServer server{with_event(setup, 1s, ChangeSettings{lower})};
  server.set_range(0, 40'000);
  server.advance(2s);
  const Outcome outcome = server.finish();
  CHECK(outcome.totals.gauges.used_memory() <= mebibytes(4));
  CHECK(outcome.totals.gauges.used_memory() > mebibytes(4) - Bytes{200});
  CHECK(outcome.highlights.worst_stall.length == 512us);  // The first multiple of 16 victims past 500 us.
}

TEST_CASE("a flush of one database leaves the others") {
  TestServer server{with_event(setup_for("redis-7.2"), 1s, Flush{3})};
  server.set_range(0, 100);
  server.set_range(0, 50, {.database = 3});
  server.advance(2s);
  CHECK(server.info().gauges.keys == 100);
  CHECK(server.info().counters.dropped_keys == 50);
}

TEST_CASE("a SCAN sweep deletes every dead key") {
  TestServer server{with_event(setup_for("redis-7.2"), 2s, ScanSweep{})};
  server.set_range(0, 50'000, {.ttl = 1h});
  server.set_range(50'000, 1000, {.ttl = 1s});
  server.advance(2s);
  CHECK(server.info().gauges.stale_keys > 950);
  server.advance(1s);
  CHECK(server.info().gauges.stale_keys == 0);
}

TEST_CASE("nothing is touched while a fork's child runs") {
  TestServer server{with_event(setup_for("redis-7.2"), 1s, Fork{10s})};
  server.set(1);
  server.advance(5500ms);
  server.get(1);
  CHECK(server.inspect(1)->idle == 5s);
  server.advance(10s);
  server.get(1);
  CHECK(server.inspect(1)->idle == 0s);
}

TEST_CASE("an RDB keeps idle times and drops dead keys, an AOF does the opposite, and a server that is down misses") {
  for (const Persistence from : {Persistence::rdb, Persistence::aof}) {
    TestServer server{
        with_event(setup_for("redis-7.2", {{"maxmemory-policy", "allkeys-lru"}}), 20500ms, Restart{from, 1min})};
    server.set(1);
    server.set(2, {.ttl = 50s});
    server.advance(30s);
    CHECK_FALSE(server.get(1));
    CHECK(server.inspect(1)->idle == (from == Persistence::rdb ? 20s : 0s));
    server.advance(1min);
    CHECK(server.get(1));
    CHECK(server.info().counters.dropped_keys == (from == Persistence::rdb ? 1 : 0));
    CHECK(server.info().counters.expired_keys() == (from == Persistence::rdb ? 0 : 1));
    CHECK(server.info().server.unavailable_requests == 1);
  }
}

TEST_CASE("a replica holds a dead key until the primary's DEL arrives, and hides it") {
  Setup setup = setup_for("redis-7.2");
  setup.replication = {.replicas = 1, .lag = 2s, .read_share = 1};
  TestServer server{setup};
  server.set(1, {.ttl = 5s});
  server.advance(1s);
  CHECK_FALSE(server.get(1));
  server.advance(2s);
  CHECK(server.get(1));
  server.advance(3s);
  CHECK_FALSE(server.get(1));
  CHECK(server.info().gauges.keys == 0);
  CHECK(server.info().gauges.replica_stale_keys == 1);
  server.advance(2s);
  CHECK(server.info().gauges.replica_stale_keys == 0);
  CHECK(server.info().server.propagated_deletes == 1);
}

TEST_CASE("a failover loses the writes on their way, and the primary's recency") {
  Setup setup = setup_for("redis-7.2");
  setup.replication = {.replicas = 1, .lag = 1s};
  TestServer server{with_event(setup, 10200ms, Failover{})};
  server.set(1);
  server.advance(10s);
  server.get(1);
  server.set(2);
  server.advance(500ms);
  CHECK(server.info().counters.dropped_keys == 1);
  CHECK(server.inspect(1)->idle == 9s);
}

TEST_CASE("a key that a failover brings back does not hide one that it loses") {
  Setup setup = setup_for("redis-7.2");
  setup.replication = {.replicas = 1, .lag = 1s};
  setup.follow = KeyId{2};
  TestServer server{with_event(setup, 10200ms, Failover{})};
  server.set(1);
  server.advance(10s);
  server.send(Command::del, 1);
  server.set(2);
  server.advance(500ms);
  const Outcome outcome = server.finish();
  CHECK(outcome.totals.counters.dropped_keys == 1);
  CHECK(outcome.totals.counters.created_keys == 3);
  CHECK(outcome.story.back().event == KeyEvent::dropped);
}

TEST_CASE("a server that is down expires nothing, and a failover ends its downtime") {
  Setup setup = with_event(setup_for("redis-7.2"), 1s, Restart{.from = Persistence::aof, .downtime = 60s});
  TestServer alone{setup};
  alone.set(1, {.ttl = 30s});
  alone.advance(40s);
  CHECK_FALSE(alone.get(1));
  CHECK(alone.info().counters.expired_keys() == 0);
  alone.advance(22s);
  CHECK(alone.info().counters.expired_keys() == 1);

  setup.replication.replicas = 1;
  TestServer relieved{with_event(setup, 5s, Failover{})};
  relieved.set(1);
  relieved.advance(4s);
  CHECK_FALSE(relieved.get(1));
  relieved.advance(2s);
  CHECK(relieved.get(1));
}

TEST_CASE("each node of a cluster has its own run of slots, and its own limit") {
  Setup setup = setup_for("redis-7.2", {{"max-keys", "10"}});
  setup.primaries = 3;
  TestServer server{setup};
  for (const int slot : {0, 5460, 5462, 10'921, 10'923, 16'383, 16'383}) {
    Request request = request_for(Command::set, static_cast<std::uint64_t>(server.info().gauges.keys));
    request.slot = static_cast<std::uint16_t>(slot);
    server.send(request);
  }
  const Outcome outcome = server.finish();
  CHECK(outcome.nodes[0].gauges.keys == 2);
  CHECK(outcome.nodes[1].gauges.keys == 2);
  CHECK(outcome.nodes[2].gauges.keys == 3);
}

TEST_CASE("a followed key's story runs from its creation to its end") {
  Setup setup = setup_for("redis-7.2");
  setup.follow = KeyId{5};
  TestServer server{setup};
  for (int read = 0; read < 4; ++read) server.read_through(5, {.ttl = 1s});
  server.read_through(6);
  server.advance(2s);
  const std::vector<StoryLine> story = server.finish().story;
  REQUIRE(story.size() == 4);
  CHECK(story[0].event == KeyEvent::missed);
  CHECK(story[1].event == KeyEvent::created);
  CHECK(story[2].times == 3);
  CHECK(story[3].event == KeyEvent::expired_actively);
}

TEST_CASE("a warm start keeps deadlines and idle times, and keys that are already dead") {
  TestServer server{"redis-7.2", {{"maxmemory-policy", "allkeys-lru"}}};
  const std::array keys{StoredKey{.key = KeyId{1}, .deadline = time_zero + 1h, .idle = 90s},
                        StoredKey{.key = KeyId{2}, .deadline = time_zero - 1s}};
  server.simulation().load(keys);
  CHECK(server.inspect(1)->idle == 90s);
  CHECK(server.inspect(1)->deadline == time_zero + 1h);
  CHECK(server.info().gauges.stale_keys == 1);
}

TEST_CASE("totals leave the warm-up out, and the series does not") {
  Setup setup = setup_for("redis-7.2");
  setup.warmup = 2s;
  setup.interval = 1s;
  TestServer server{setup};
  for (const int misses : {50, 40, 7, 9}) {
    for (int miss = 0; miss < misses; ++miss) server.send(Command::get, 1);
    server.advance(1s);
  }
  const Outcome outcome = server.finish();
  CHECK(outcome.totals.counters.keyspace_misses == 16);
  CHECK(outcome.totals.peaks.misses_per_second == 9);
  REQUIRE(outcome.series.size() == 4);
  CHECK(outcome.series[0].counters.keyspace_misses == 50);
  CHECK(outcome.series[1].peaks.misses_per_second == 40);
  CHECK(outcome.series[3].counters.keyspace_misses == 106);
}

}  // namespace
}  // namespace evictsim::testing
