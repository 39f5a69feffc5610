#include <doctest/doctest.h>

#include "tests/lessons/runs.hpp"

namespace evictsim::scenarios {
namespace {

Result under(std::string_view policy, std::string_view name) { return run_with(name, {{"maxmemory-policy", policy}}); }
double settled(const Result& result) { return hit_rate_between(result, result.duration * 3 / 4, result.duration); }

}  // namespace

TEST_CASE("every built-in scenario asks a question in one line") {
  for (const workloads::EmbeddedFile& file : library_files()) {
    const Scenario scenario = parse_scenario(file.text, std::string{file.name});
    CAPTURE(scenario.name);
    CHECK_NOTHROW(check(scenario));
    CHECK(scenario.question.ends_with('?'));
    CHECK(scenario.question.size() <= 100);
  }
}

TEST_CASE("zipf: LFU beats LRU on a stable long tail") {
  const Result lru = run_with("zipf");
  CHECK(settled(under("allkeys-lfu", "zipf")) > settled(lru) + 0.01);
  CHECK(found_in(lru) == "");
  CHECK(found_in(run_with("zipf", {{"maxmemory-policy", "allkeys-lfu"}, {"maxmemory", "4mb"}, {"duration", "2m"}})) ==
        "");
}

TEST_CASE("uniform: any policy hits as often as keys fit") {
  for (const Result& result : {run_with("uniform"), under("allkeys-random", "uniform")})
    CHECK(std::abs(settled(result) - total(result, "keys") / 250'000) < 0.005);
}

TEST_CASE("drifting-hot-set: LRU beats LFU, which starves new keys") {
  const Result lfu = run_with("drifting-hot-set");
  CHECK(settled(under("allkeys-lru", "drifting-hot-set")) > settled(lfu) + 0.05);
  CHECK(found_in(lfu) == "lfu-starves-new-keys");
}

TEST_CASE("one-off-scan: LFU keeps the hot keys through it") {
  CHECK(hit_rate_between(under("allkeys-lfu", "one-off-scan"), 150s, 160s) >
        hit_rate_between(run_with("one-off-scan"), 150s, 160s) + 0.1);
}

TEST_CASE("samples: the gain stops near five, and the cost does not") {
  const Result one = run_with("samples", {{"maxmemory-samples", "1"}});
  const Result five = run_with("samples");
  const Result ten = run_with("samples", {{"maxmemory-samples", "10"}});
  CHECK(settled(five) > settled(one) + 0.02);
  CHECK(std::abs(settled(under("exact-lru", "samples")) - settled(five)) < 0.005);
  CHECK(total(ten, "cpu_eviction_milliseconds") > 1.1 * total(five, "cpu_eviction_milliseconds"));
}

TEST_CASE("mass-expiry: jitter flattens the misses") {
  const Result together = run_with("mass-expiry");
  const Result spread = run_with("mass-expiry-jitter");
  CHECK(found_in(together) == "mass-expiry");
  CHECK(found_in(spread) == "");
  CHECK(total(spread, "peak_misses_per_s") < total(together, "peak_misses_per_s") / 2);
  CHECK(row_at(spread, 2870s).counters.expired_keys() == 0);
}

TEST_CASE("mass-expiry-versions: Redis 5.0 leaves more dead keys") {
  CHECK(total(run_with("mass-expiry-versions"), "stale_keys") >
        2 * total(run_with("mass-expiry-versions", {{"server", "redis-7.2"}}), "stale_keys") + 1000);
}

TEST_CASE("dead-keys: hz and effort help, and a SCAN clears them") {
  const Result plain = run_with("dead-keys");
  const auto dead = static_cast<double>(row_at(plain, 3min).gauges.stale_keys);
  CHECK(static_cast<double>(row_at(plain, 250s).gauges.stale_keys) < dead / 10);
  CHECK(total(run_with("dead-keys", {{"duration", "3m"}, {"hz", "100"}}), "stale_keys") < 0.9 * dead);
  CHECK(total(run_with("dead-keys", {{"duration", "3m"}, {"active-expire-effort", "10"}}), "stale_keys") < 0.95 * dead);
  CHECK(found_in(plain) == "dead-keys-linger");
}

TEST_CASE("late-notifications: they come minutes late, and sooner with a higher hz") {
  const double delay = total(run_with("late-notifications"), "expiry_delay_p50_s");
  CHECK(delay > 120);
  CHECK(total(run_with("late-notifications", {{"hz", "100"}}), "expiry_delay_p50_s") < delay / 5);
}

TEST_CASE("noeviction: writes fail and reads go on") {
  const Result result = run_with("noeviction");
  CHECK(found_in(result) == "writes-refused");
  CHECK(total(result, "evicted_keys") == 0);
  CHECK(settled(result) > 0.5);
}

TEST_CASE("shared-node: volatile-ttl takes locks, and allkeys-random the queue too") {
  const Result by_ttl = run_with("shared-node");
  CHECK(found_in(by_ttl) == "protected-keys-evicted");
  CHECK(of_family(by_ttl, "queue", "evicted_keys") == 0);
  CHECK(of_family(under("allkeys-random", "shared-node"), "queue", "evicted_keys") > 0);
  CHECK(of_family(under("volatile-lru", "shared-node"), "lock", "evicted_live") <
        of_family(by_ttl, "lock", "evicted_live") / 10);
}

TEST_CASE("touch-keepalive: touched keys stay") {
  CHECK(of_family(run_with("touch-keepalive"), "config", "keys") > 1990);
  CHECK(of_family(run_with("touch-keepalive", {{"keepalive.rate", "0"}}), "config", "keys") < 500);
}

TEST_CASE("ttl-on-everything: only keys with no TTL are safe") {
  CHECK(found_in(run_with("ttl-on-everything")) == "protected-keys-evicted");
  CHECK(found_in(run_with("ttl-on-everything", {{"session.ttl", "none"}})) == "");
}

TEST_CASE("managed-default: the cache goes, and then writes fail") {
  const Result result = run_with("managed-default");
  CHECK(doctest::String{found_in(result).c_str()} == doctest::Contains("volatile-out-of-candidates"));
  CHECK(of_family(result, "cache", "keys") == 0);
}

TEST_CASE("unbounded-queue: the restart loads everything, and evicts the cache") {
  const Result result = run_with("unbounded-queue");
  CHECK(doctest::String{found_in(result).c_str()} == doctest::Contains("host-too-small"));
  CHECK(row_at(result, 4min).counters.evicted_keys() == 0);
  CHECK(of_family(result, "cache", "evicted_keys") > 50'000);
}

TEST_CASE("big-key: DEL stalls the server and UNLINK does not") {
  const Result del = run_with("big-key");
  const Result unlink = run_with("big-key", {{"leaderboard.mix", R"({"unlink": 1})"}});
  CHECK(found_in(del) == "big-key-stall");
  CHECK(found_in(unlink) == "");
  CHECK(total(del, "latency_max_ms") > 100);
  CHECK(total(unlink, "latency_max_ms") < 10);
}

TEST_CASE("lower-maxmemory: tenacity decides the stall") {
  const Result gentle = run_with("lower-maxmemory");
  const Result at_once = run_with("lower-maxmemory", {{"maxmemory-eviction-tenacity", "100"}});
  CHECK(found_in(gentle) == "mass-eviction");
  CHECK(found_in(at_once) == "mass-eviction eviction-stall");
  CHECK(total(at_once, "latency_max_ms") > 10 * total(gentle, "latency_max_ms"));
}

TEST_CASE("failover: the new primary evicts keys that were in use") {
  const Result result = run_with("failover");
  CHECK(hit_rate_between(result, 240s, 260s) < hit_rate_between(result, 220s, 240s) - 0.03);
}

TEST_CASE("twitter-4: both expiry and eviction free memory") {
  const Result result = run_with("twitter-4");
  CHECK(total(result, "expired_keys") > total(result, "evicted_keys") / 10);
  CHECK(total(result, "evicted_keys") > total(result, "expired_keys") / 10);
}

TEST_CASE("twitter-15: the live keys number the rate times the TTL") {
  const Result result = run_with("twitter-15");
  CHECK(total(result, "keys") - total(result, "stale_keys") == doctest::Approx(9020 * 30).epsilon(0.01));
  CHECK(total(result, "evicted_keys") == 0);
}

TEST_CASE("twitter-52: under a hundredth of the keys serves nine reads in ten") {
  const Result result = run_with("twitter-52");
  CHECK(total(result, "keys") < 200'000);
  CHECK(settled(result) > 0.9);
}

}  // namespace evictsim::scenarios
