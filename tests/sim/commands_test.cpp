#include <doctest/doctest.h>

#include "tests/sim/test_server.hpp"

namespace evictsim::testing {
namespace {

using namespace sim;

TEST_CASE("a key is readable at its deadline and gone one millisecond later") {
  TestServer server{"redis-7.2"};
  server.advance(50ms);  // Between two cron ticks, so that the read is what finds it dead.
  server.set(1, {.ttl = 10s});
  server.advance(10s);
  CHECK(server.get(1));
  server.advance(1ms);
  CHECK(server.info().gauges.stale_keys == 1);
  CHECK_FALSE(server.get(1));
  CHECK(server.info().counters.expired_lazy == 1);
  CHECK(server.info().gauges.keys == 0);
}

TEST_CASE("a write past a string's end grows it as APPEND would, and one within it does not") {
  TestServer server{"redis-7.2"};
  server.set_range(1, 2, {.value = {.value_bytes = 200}});
  server.send(Command::update, 1, {.value = {.value_bytes = 1000}});
  server.send(Command::update, 1, {.value = {.value_bytes = 500}});
  server.send(Command::append, 2, {.value = {.value_bytes = 800}});
  CHECK(server.inspect(1)->bytes == server.inspect(2)->bytes);
}

TEST_CASE("SET drops a TTL unless told to keep it, and INCR and APPEND keep it") {
  TestServer server{"redis-7.2"};
  server.set_range(1, 4, {.ttl = 10s});
  Request keeping = request_for(Command::set, 2);
  keeping.keep_ttl = true;
  server.set(1);
  server.send(keeping);
  server.send(Command::update, 3);
  server.send(Command::append, 4);
  CHECK_FALSE(server.inspect(1)->deadline);
  for (const std::uint64_t key : {2, 3, 4}) CHECK(server.inspect(key)->deadline == time_zero + 10s);
}

TEST_CASE("NX writes only a missing key and XX only a present one, and neither counts as a hit or a miss") {
  TestServer server{"redis-7.2"};
  const auto write_if = [&](Condition condition, std::uint64_t key) {
    Request request = request_for(Command::set, key, {.ttl = 5s});
    request.condition = condition;
    server.send(request);
  };
  server.set_range(1, 2);
  write_if(Condition::if_absent, 1);
  write_if(Condition::if_present, 2);
  write_if(Condition::if_absent, 3);
  write_if(Condition::if_present, 4);
  CHECK_FALSE(server.inspect(1)->deadline);
  CHECK(server.inspect(2)->deadline);
  CHECK(server.inspect(3));
  CHECK_FALSE(server.inspect(4));
  CHECK(server.info().counters.reads() == 0);
}

TEST_CASE("EXISTS counts a hit, and touches the key only on Redis 5.0") {
  for (const auto& [version, idle] : {std::pair{"redis-7.2", 5s}, std::pair{"redis-5.0", 0s}}) {
    TestServer server{version};
    server.set(1);
    server.advance(5500ms);
    server.send(Command::peek, 1);
    CHECK(server.inspect(1)->idle == idle);
    CHECK(server.info().counters.keyspace_hits == 1);
  }
}

TEST_CASE("EXPIRE into the past deletes, which only Valkey 9.1 counts as an expiry; PERSIST saves a key") {
  for (const auto& [version, expired] : {std::pair{"redis-7.2", 0}, std::pair{"valkey-9.1", 1}}) {
    TestServer server{version};
    server.set_range(1, 2, {.ttl = 1s});
    server.send(Command::expire, 1, {.ttl = 0s});
    server.send(Command::persist, 2);
    server.advance(1min);
    CHECK_FALSE(server.inspect(1));
    CHECK(server.get(2));
    CHECK(server.info().counters.expired_keys() == expired);
  }
}

TEST_CASE("a queue disappears with its last element") {
  TestServer server{"redis-7.2"};
  const ValueShape three{.value_bytes = 50, .elements = 3, .type = ValueType::list};
  server.send(Command::append, 1, {.value = three});
  server.send(Command::append, 1, {.value = three});
  server.send(Command::pop, 1, {.value = three});
  CHECK(server.inspect(1));
  server.send(Command::pop, 1, {.value = three});
  CHECK_FALSE(server.inspect(1));
}

TEST_CASE("every client that misses during a fill's delay fills again") {
  Setup setup = setup_for("redis-7.2");
  setup.fill_delays = {95ms};
  TestServer server{setup};
  for (int read = 0; read < 20; ++read, server.advance(10ms)) server.read_through(1);
  const KeyCounters counters = server.info().counters;
  CHECK(counters.keyspace_misses == 10);
  CHECK(counters.fills == 10);
  CHECK(counters.duplicate_fills == 9);
}

TEST_CASE("a request waits for the work ahead of it") {
  Setup setup = setup_for("redis-7.2");
  setup.costs[Work::command] = 1ms;
  TestServer server{setup};
  for (int read = 0; read < 10; ++read, server.advance(100us)) server.send(Command::get, 1);
  server.advance(1s);
  const Summary totals = server.finish().totals;
  CHECK(totals.peaks.latency == 10ms - 900us);
  CHECK(totals.server.cpu_for(Cause::commands) == 10ms);
}

}  // namespace
}  // namespace evictsim::testing
