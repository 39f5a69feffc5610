#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>

#include "scenarios/fields.hpp"
#include "scenarios/runner.hpp"
#include "tests/incidents/incident.hpp"

namespace evictsim::testing {
namespace {

doctest::Approx about(double measured, double share) { return doctest::Approx(measured).epsilon(share).scale(0); }

struct Burst {
  std::int64_t usual = 0;
  std::int64_t worst = 0;
  std::int64_t keys = 0;
};

/// Evictions for each 100 writes, as small keys replace large ones.
Burst replace_large_keys(std::string_view version) {
  Script script = loaded_to_the_limit(server_with(version, {{"maxmemory-policy", "allkeys-lru"}}),
                                      [](Script& loading) { loading.write({.count = 30'000, .value = {400}}); });
  Burst burst;
  std::vector<std::int64_t> evictions;
  std::int64_t most_keys = 0;
  sim::Reading before = script.info();
  for (std::int64_t first = 0; first < 70'000; first += 100) {
    script.write({.family = 1, .count = 100, .value = {10}, .first = first});
    const sim::Reading after = script.info();
    most_keys = std::max(most_keys, before.gauges.keys);
    evictions.push_back(after.counters.evicted_keys() - before.counters.evicted_keys());
    // The eviction time limit can split a burst between two readings, so it is the sum of two less an ordinary one.
    const auto last = evictions.rbegin();
    if (const std::int64_t whole = first > 200 ? last[0] + last[1] - last[2] : 0; whole > burst.worst)
      burst = {.worst = whole, .keys = most_keys};
    before = after;
  }
  std::sort(evictions.begin(), evictions.begin() + 101);
  burst.usual = evictions[50];
  return burst;
}

std::int64_t surviving_locks(std::string_view policy) {
  Script script = loaded_to_the_limit(server_with("redis-7.2", {{"maxmemory-policy", policy}}),
                                      [](Script& loading) { loading.write({.count = 20'000, .ttl = 24h}); });
  for (std::int64_t lock = 0; lock < 2000; ++lock) {
    script.write({.family = 1, .count = 1, .ttl = 60s, .first = lock});
    script.write({.family = 2, .count = 4, .ttl = 24h, .first = 4 * lock});
  }
  return script.finish().families[1].gauges.keys;
}

std::int64_t surviving_newcomers(std::string_view policy) {
  Script script = loaded_to_the_limit(server_with("redis-7.2", {{"maxmemory-policy", policy}}), [](Script& loading) {
    loading.write({.count = 10'000});
    for (int pass = 0; pass < 3; ++pass) loading.read({.count = 10'000});
  });
  script.write({.family = 1, .count = 5000});
  return script.finish().families[1].gauges.keys;
}

}  // namespace

TEST_CASE("a table's growth evicts in a burst, except on Valkey's bucketed table") {
  // On a real 7.2 the whole burst is 1,040 keys, of which one reading has shown 847.
  for (const auto& [version, worst] : {std::pair{"redis-7.2", 1040}, {"redis-8.8", 980}}) {
    const Burst burst = replace_large_keys(version);
    CHECK(burst.usual == about(14.5, 0.15));
    CHECK(burst.worst == about(worst, 0.15));
    CHECK(burst.keys == about(53'000, 0.01));
  }
  CHECK(replace_large_keys("valkey-9.1").worst < 100);
}

TEST_CASE("live keys are evicted while dead ones stay") {
  Script script =
      loaded_to_the_limit(server_with("redis-7.2", {{"maxmemory-policy", "allkeys-lru"}}), [](Script& loading) {
        loading.write_until({.count = 2000}, limit_set_at - 400ms);
        loading.wait_until(time_zero + 3s);
        loading.write({.family = 1, .count = 30'000, .ttl = 1h});
      });
  script.write({.family = 2, .count = 1000, .ttl = 1h});
  const sim::KeyCounters counters = script.info().counters;
  CHECK(counters.evicted_keys() == about(1239, 0.05));
  CHECK(counters.evicted_live == about(880, 0.1));
  CHECK(counters.expired_keys() < 25);
}

TEST_CASE("a slow reader's unread replies wipe the keyspace") {
  sim::Setup setup = server_with("redis-7.2", {{"maxmemory", "16mb"}, {"maxmemory-policy", "allkeys-lru"}});
  setup.events = {{time_zero + 5s, sim::ClientBuffers{mebibytes(30)}}};
  Script script{setup};
  script.write({.count = 50'000});
  CHECK(script.info().counters.evicted_keys() == 0);
  script.wait_until(time_zero + 6s);
  script.read({.count = 1});
  script.wait_until(time_zero + 7s);
  CHECK(script.info().counters.evicted_keys() >= 50'000 * 97 / 100);
}

TEST_CASE("keys without a TTL push out every key with one, and then writes are refused while reads go on") {
  for (const auto& [version, accepted] : {std::pair{"redis-7.2", 38'745}, {"valkey-9.1", 44'700}}) {
    Script script{server_with(version, {{"maxmemory", "8mb"}, {"maxmemory-policy", "volatile-lru"}})};
    script.write({.count = 10'000, .ttl = 1h});
    script.write({.family = 1, .count = 60'000});
    script.read({.family = 1, .count = 100});
    const sim::KeyCounters counters = script.info().counters;
    CHECK(counters.evicted_keys() == 10'000);
    CHECK(60'000 - counters.rejected_writes == about(accepted, 0.015));
    CHECK(counters.keyspace_hits == 100);
  }
}

TEST_CASE("volatile-ttl evicts short locks first") {
  CHECK(surviving_locks("volatile-ttl") == about(755, 0.08));
  CHECK(surviving_locks("volatile-lru") == 2000);
}

TEST_CASE("LFU starves new keys") {
  CHECK(surviving_newcomers("allkeys-lfu") == about(1820, 0.05));
  CHECK(surviving_newcomers("allkeys-lru") == about(5000, 0.005));
}

TEST_CASE("after a switch to LFU, keys stamped under LRU read as never used") {
  sim::Setup setup = server_with("redis-7.2", {{"maxmemory-policy", "allkeys-lru"}});
  setup.events = {
      {time_zero + 1s, sim::ChangeSettings{server_with("redis-7.2", {{"maxmemory-policy", "allkeys-lfu"}}).config}}};
  Script script{setup};
  const Keys old{.count = 1};
  const Keys fresh{.family = 1, .count = 1};
  script.write(old);
  script.wait_until(time_zero + 2s);
  script.write(fresh);
  CHECK(script.inspect(old.id(0))->lfu_counter == 0);
  CHECK(script.inspect(fresh.id(0))->lfu_counter == 5);
}

TEST_CASE("more than three samples gain next to nothing on a long tail") {
  constexpr std::string_view scenario = R"({{"format": 1, "duration": "200s",
    "settings": {{"maxmemory": "32mb", "maxmemory-policy": "allkeys-lru", "maxmemory-samples": {}}},
    "families": [{{"name": "item", "keys": 1000000, "popularity": {{"zipf": 0.9}}, "rate": 10000,
                  "key_size": 12, "value_size": 200}}]}})";
  for (const auto& [samples, hit_rate] : {std::pair{1, 0.602}, {3, 0.635}, {5, 0.638}, {10, 0.639}}) {
    const scenarios::Result result = scenarios::run(scenarios::parse_scenario(fmt::format(scenario, samples), "zipf"));
    CHECK(std::abs(result.outcome.totals.counters.hit_rate() - hit_rate) < 0.0025);
  }
}

TEST_CASE("a small database loses more than its share, as each database is sampled alike") {
  Script script =
      loaded_to_the_limit(server_with("redis-7.2", {{"maxmemory-policy", "allkeys-lru"}}), [](Script& loading) {
        loading.write({.count = 200, .database = 1});
        loading.write({.family = 1, .count = 100'000});
      });
  script.write({.family = 1, .count = 1000, .first = 100'000});
  const sim::Outcome outcome = script.finish();
  const std::int64_t fair_share = outcome.totals.counters.evicted_keys() * 200 / 100'200;
  CHECK(outcome.families[0].counters.evicted_keys() > 3 * fair_share);
}

TEST_CASE("halving maxmemory evicts over half the keys, in one stall only at full tenacity") {
  for (const auto& [tenacity, worst_reply] : {std::pair{"10", 3ms}, {"100", 70ms}}) {
    Script script = loaded_to_the_limit(
        server_with("redis-7.2", {{"maxmemory-policy", "allkeys-lru"}, {"maxmemory-eviction-tenacity", tenacity}}),
        [](Script& loading) { loading.write({.count = 100'000}); }, 0.5);
    const sim::Summary totals = script.probe_until(limit_set_at + 1s);
    CHECK(is_of_the_order_of(totals.latency.max(), worst_reply));
    CHECK(totals.counters.evicted_keys() == about(56'000, 0.02));
  }
}

}  // namespace evictsim::testing
