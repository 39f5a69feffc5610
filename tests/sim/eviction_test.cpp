#include <doctest/doctest.h>

#include "sim/random.hpp"
#include "tests/sim/test_server.hpp"

namespace evictsim::testing {
namespace {

using namespace sim;

double hit_rate_of_uniform_reads(TestServer& server, std::uint64_t keys, int reads) {
  Random random{7};
  const auto read = [&](int count) {
    for (int i = 0; i < count; ++i, server.advance(1ms)) server.read_through(scale_to(random(), keys));
    return server.info().counters;
  };
  const KeyCounters warm = read(reads / 4);
  KeyCounters settled = read(reads);
  settled.add(warm, -1);
  return settled.hit_rate();
}

TEST_CASE("under uniform reads, any policy hits as often as the share of keys that fit") {
  for (const char* policy : {"allkeys-random", "allkeys-lru", "allkeys-lfu", "exact-lru"}) {
    for (const char* version : {"redis-6.2", "redis-7.2", "valkey-9.1"}) {
      CAPTURE(policy);
      CAPTURE(version);
      TestServer server{version, {{"max-keys", "600"}, {"maxmemory-policy", policy}}};
      CHECK(std::abs(hit_rate_of_uniform_reads(server, 2000, 40'000) - 0.3) < 0.01);
    }
  }
}

TEST_CASE("LFU counters match the table in redis.conf") {
  struct Row {
    const char* factor;
    int hits;
    double counter;
  };
  // The published figures are single runs, so a mean of ours may differ by a run's spread.
  for (const Row row : {Row{"0", 100, 104}, Row{"0", 1000, 255}, Row{"1", 100, 18}, Row{"1", 1000, 49},
                        Row{"10", 100, 10}, Row{"10", 1000, 18}, Row{"10", 100'000, 142}, Row{"100", 100, 8},
                        Row{"100", 1000, 11}, Row{"100", 100'000, 49}}) {
    TestServer server{"redis-7.2", {{"maxmemory-policy", "allkeys-lfu"}, {"lfu-log-factor", row.factor}}};
    const int keys = row.hits > 1000 ? 3 : 30;
    double mean = 0;
    for (int key = 0; key < keys; ++key) {
      for (int hit = 0; hit < row.hits; ++hit) server.read_through(key);
      mean += *server.inspect(key)->lfu_counter / static_cast<double>(keys);
    }
    CAPTURE(row.factor);
    CAPTURE(row.hits);
    CHECK(std::abs(mean - row.counter) <= 1.5 + 0.1 * row.counter);
  }
}

TEST_CASE("an LFU counter loses one for each decay period, also across the wrap of its clock") {
  Setup setup = setup_for("redis-7.2", {{"maxmemory-policy", "allkeys-lfu"}, {"lfu-decay-time", "2"}});
  setup.unix_time_at_zero = std::chrono::minutes{65'536 - 3};
  TestServer server{setup};
  server.set(1);
  server.advance(7min);
  server.info();
  CHECK(server.inspect(1)->lfu_counter == 5 - 3);
}

TEST_CASE("on Valkey 9.1, a key that eviction samples every minute never finishes a longer decay period") {
  for (const auto& [version, counter] : {std::pair{"redis-7.2", 8 - 3}, {"valkey-9.1", 8}}) {
    TestServer server{
        version,
        {{"max-keys", "3"}, {"maxmemory-policy", "allkeys-lfu"}, {"lfu-log-factor", "0"}, {"lfu-decay-time", "3"}}};
    for (int use = 0; use < 4; ++use) server.read_through(0);
    for (std::uint64_t key = 1; key <= 19; ++key, server.advance(30s)) server.set(key);
    server.info();
    CHECK(server.inspect(0)->lfu_counter == counter);
  }
}

TEST_CASE("idle time is right across the wrap of the LRU clock") {
  Setup setup = setup_for("redis-7.2");
  setup.unix_time_at_zero = std::chrono::seconds{(1 << 24) - 10};
  TestServer server{setup};
  server.set(1);
  server.advance(30500ms);
  server.info();
  CHECK(server.inspect(1)->idle == 30s);
}

TEST_CASE("with nothing left to evict, writes are refused and reads go on") {
  for (const char* policy : {"noeviction", "volatile-lru", "volatile-random", "volatile-ttl"}) {
    CAPTURE(policy);
    TestServer server{"redis-7.2", {{"maxmemory", "2mb"}, {"maxmemory-policy", policy}}};
    server.set_range(0, 10'000);
    const Reading full = server.info();
    CHECK(full.counters.rejected_writes > 0);
    CHECK(full.counters.rejected_writes + full.gauges.keys == 10'000);
    CHECK(full.counters.evicted_keys() == 0);
    CHECK(server.get(0));
  }
}

TEST_CASE("volatile-ttl evicts the keys that are due first") {
  TestServer server{"redis-7.2", {{"max-keys", "2000"}, {"maxmemory-policy", "volatile-ttl"}}};
  server.set_range(0, 1000, {.ttl = 1min});
  server.set_range(1000, 1200, {.ttl = 1h, .family = 1});
  const Outcome outcome = server.finish();
  CHECK(outcome.families[0].counters.evicted_live >= 198);
  CHECK(outcome.totals.counters.evicted_live == 200);
}

TEST_CASE("under allkeys-random a database gives every second victim, even if it is often empty") {
  TestServer server{"redis-7.2", {{"max-keys", "8000"}, {"maxmemory-policy", "allkeys-random"}}};
  server.set_range(0, 8000);
  for (std::uint64_t first = 8000; first < 10'000; first += 4) {
    server.read_through(0, {.database = 1});
    server.set_range(first, 4);
  }
  CHECK(server.info().counters.keyspace_hits == 0);
}

TEST_CASE("reads do not save a key from allkeys-lrm") {
  TestServer server{"redis-8.8", {{"maxmemory-policy", "allkeys-lrm"}}};
  server.set_range(1, 2);
  server.advance(3500ms);
  server.get(1);
  server.set(2);
  CHECK(server.inspect(1)->idle == 3s);
  CHECK(server.inspect(2)->idle == 0s);
}

TEST_CASE("on the textbook's reference string with three frames, LRU faults 12 times and Belady 9") {
  const std::vector<std::uint64_t> pages{7, 0, 1, 2, 0, 3, 0, 4, 2, 3, 0, 3, 2, 1, 2, 0, 1, 7, 0, 1};
  std::vector<Request> requests;
  std::vector<std::uint32_t> next_uses;
  for (auto page = pages.begin(); page != pages.end(); ++page) {
    requests.push_back(request_for(Command::get, *page));
    requests.back().fill = true;
    next_uses.push_back(static_cast<std::uint32_t>(std::find(page + 1, pages.end(), *page) - pages.begin()));
  }
  for (const auto& [policy, faults] : {std::pair{"exact-lru", 12}, std::pair{"belady", 9}}) {
    Simulation simulation{setup_for("redis-7.2", {{"max-keys", "3"}, {"maxmemory-policy", policy}})};
    simulation.serve(requests, next_uses);
    CHECK(simulation.finish(time_zero + 1s).totals.counters.keyspace_misses == faults);
  }
}

TEST_CASE("Belady gives up a key whose last read was an EXISTS") {
  constexpr std::array<std::uint64_t, 6> keys{1, 2, 1, 3, 2, 3};
  constexpr std::array<std::uint32_t, 6> next_uses{2, 4, never_used, 5, never_used, never_used};
  std::vector<Request> requests;
  for (const std::uint64_t key : keys) {
    requests.push_back(request_for(requests.size() == 2 ? Command::peek : Command::get, key));
    requests.back().fill = requests.back().command == Command::get;
  }
  Simulation simulation{setup_for("redis-7.2", {{"max-keys", "2"}, {"maxmemory-policy", "belady"}})};
  simulation.serve(requests, next_uses);
  CHECK(simulation.finish(time_zero + 1s).totals.counters.keyspace_misses == 3);
}

bool is_same_key(const Request& a, const Request& b) { return a.key == b.key && a.database == b.database; }

/// The misses of a cache that always drops the key whose latest request has the highest `rank`.
std::int64_t misses_by_search(const std::vector<Request>& requests, std::size_t capacity, const auto& rank) {
  std::vector<std::size_t> held;  // Each key's latest request.
  std::int64_t misses = 0;
  for (std::size_t number = 0; number < requests.size(); ++number) {
    const Request& request = requests[number];
    const bool was_held =
        std::erase_if(held, [&](std::size_t each) { return is_same_key(requests[each], request); }) > 0;
    misses += request.command == Command::get && !was_held ? 1 : 0;
    if (request.command == Command::del) continue;
    if (held.size() == capacity) held.erase(std::ranges::max_element(held, {}, rank));
    held.push_back(number);
  }
  return misses;
}

TEST_CASE("the yardsticks evict as a search of every key would, among writes, deletions and databases") {
  constexpr std::array commands{Command::get, Command::get, Command::set, Command::set, Command::del};
  Random random{3};
  std::vector<Request> requests;
  for (int count = 0; count < 20'000; ++count) {
    const std::uint64_t keys = count / 4000 % 2 == 0 ? 60 : 10;  // With few, nothing is evicted for a long time.
    const Command command = commands[random() % commands.size()];
    requests.push_back(request_for(command, random() % keys, {.database = static_cast<std::uint8_t>(count % 2)}));
    requests.back().fill = true;
  }
  std::vector<std::uint32_t> next_uses;
  for (auto request = requests.begin(); request != requests.end(); ++request) {
    const auto reads_it = [&](const Request& later) {
      return later.command == Command::get && is_same_key(later, *request);
    };
    next_uses.push_back(
        static_cast<std::uint32_t>(std::find_if(request + 1, requests.end(), reads_it) - requests.begin()));
  }
  const auto misses_under = [&](const char* policy) {
    Simulation simulation{setup_for("redis-7.2", {{"max-keys", "40"}, {"maxmemory-policy", policy}})};
    simulation.serve(requests, next_uses);
    return simulation.finish(time_zero + 1s).totals.counters.keyspace_misses;
  };
  CHECK(misses_under("exact-lru") == misses_by_search(requests, 40, [](std::size_t number) { return ~number; }));
  CHECK(misses_under("belady") ==
        misses_by_search(requests, 40, [&](std::size_t number) { return next_uses[number]; }));
}

}  // namespace
}  // namespace evictsim::testing
