#include "scenarios/runner.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include "scenarios/job_size.hpp"
#include "scenarios/packed_requests.hpp"
#include "tests/scenarios/refusal.hpp"
#include "tests/scenarios/runs.hpp"
#include "tests/support/scratch_folder.hpp"

namespace evictsim::scenarios {

TEST_CASE("under uniform reads the hit rate settles at the share of the keys that fit") {
  const Result result =
      run(checked(R"({"settings": {"max-keys": 3000, "maxmemory-policy": "allkeys-random"}, "duration": "100s",
    "families": [{"name": "a", "keys": 10000, "rate": 2000}]})"));
  CHECK(result.settled_hit_rate == doctest::Approx(0.3).epsilon(0.004));
  CHECK(result.settled_at > time_zero);
  CHECK(result.settled_at < time_zero + 10s);
}

TEST_CASE("keys that are due at once are reclaimed at 200 a second times their share of the keys with a TTL") {
  for (const auto& [others, least, most] : {std::tuple{"0", 1000, 1000}, {"100000", 310, 480}, {"1000000", 20, 65}}) {
    const Result result = run(checked(std::string{R"({"duration": "181s", "families": [
      {"name": "due", "keys": 1000, "rate": 0, "ttl": "1s", "preload": true},
      {"name": "later", "rate": 0, "ttl": "1h", "preload": true, "keys": )"} +
                                      others + "}]}"));
    CHECK(result.outcome.totals.counters.expired_keys() >= least);
    CHECK(result.outcome.totals.counters.expired_keys() <= most);
  }
}

TEST_CASE("a cache that is still filling has not settled") {
  CHECK_FALSE(
      run(checked(R"({"duration": "100s", "families": [{"name": "a", "keys": 100000, "rate": 1000}]})")).settled_at);
}

TEST_CASE("with a TTL, each miss is followed by the reads of one TTL, and a fill delay adds its own misses") {
  Scenario scenario = checked(
      R"({"duration": "200s", "warmup": "20s", "families": [{"name": "a", "keys": 500, "rate": 1000, "ttl": "2s"}]})");
  CHECK(hit_rate_of(run(scenario)) == doctest::Approx(4.0 / (4 + 1)).epsilon(0.003));
  scenario.families[0].fill_delay = 50ms;
  const sim::KeyCounters counters = run(scenario).outcome.totals.counters;
  CHECK(is_near(static_cast<double>(counters.duplicate_fills) / static_cast<double>(counters.fills), 0.1 / 1.1, 0.05));
}

TEST_CASE("belady keeps all but one key of a loop that exact LRU misses whole") {
  Scenario scenario =
      checked(R"({"settings": {"max-keys": 100, "maxmemory-policy": "exact-lru"}, "duration": "101s", "warmup": "1s",
    "families": [{"name": "a", "keys": 101, "popularity": "sequential", "arrivals": "even", "rate": 101}]})");
  Scenario optimal = scenario;
  set_field(optimal, "maxmemory-policy", "belady", "");
  const std::vector<Result> results = run_together(std::vector{scenario, optimal});
  CHECK(hit_rate_of(results[0]) == 0);
  CHECK(hit_rate_of(results[1]) == doctest::Approx(0.99).epsilon(0.001));
}

TEST_CASE("events apply in time order, each on top of the last") {
  const Result result = run(checked(
      R"({"duration": "4s", "interval": "1s", "families": [{"name": "a", "keys": 1000, "rate": 0, "database": 3}],
    "events": [{"at": "2500ms", "settings": {"hz": 20}}, {"at": "500ms", "load": {"family": "a"}},
               {"at": "1500ms", "settings": {"maxmemory": "9mb"}}, {"at": "3500ms", "flush": {"database": 3}}]})"));
  CHECK(result.outcome.series[0].gauges.keys == 1000);
  CHECK(result.outcome.series[0].gauges.maxmemory == Bytes{});
  CHECK(result.outcome.series[2].gauges.maxmemory == mebibytes(9));
  CHECK(result.outcome.series[3].gauges.keys == 0);
}

TEST_CASE("one hash tag puts a family on one node, which sizes the host") {
  const Result result = run(
      checked(R"({"duration": "1s", "primaries": 3, "host": {"ram": "2mb", "fragmentation": 1.5, "fork_allowance": 1},
    "families": [{"name": "a", "keys": 3000, "rate": 0, "preload": true, "hash_tag": "123456789"}]})"));
  CHECK(result.outcome.nodes[2].gauges.keys == 3000);
  CHECK(result.host.needed == result.outcome.nodes[2].peaks.used_memory * 3);
  CHECK(result.host.fits == false);
}

TEST_CASE("a followed key's story runs from its creation to its expiry") {
  Scenario scenario = checked(
      R"({"duration": "9s", "families": [{"name": "a", "popularity": "unique", "arrivals": "even", "rate": 1, "mix": {"set": 1}, "ttl": "2s"}]})");
  scenario.follow = "a:3";
  const std::vector<sim::StoryLine> story = run(scenario).outcome.story;
  REQUIRE(story.size() == 2);
  CHECK(to_seconds(story[0].at) == doctest::Approx(2).epsilon(0.01));
  CHECK(story[1].event == sim::KeyEvent::expired_actively);
}

TEST_CASE("a trace and a family run side by side until the trace ends") {
  const testing::ScratchFolder folder;
  Scenario scenario = checked(
      R"({"trace_flags": {"family": "a=*"}, "families": [{"name": "a", "keys": 1, "rate": 2, "arrivals": "even"}]})");
  scenario.trace = folder.write("t.csv", "time,key,size\n0,x,5\n1,x,5\n4.2,x,5\n");
  const Result result = run(scenario);
  CHECK(result.duration == 4200ms);
  CHECK(result.family_names[0] == "a");
  CHECK(result.outcome.families[0].counters.reads() == 9);
  CHECK(result.outcome.totals.counters.reads() == 12);
  CHECK(std::ranges::count(result.family_names, "a (recorded)") == 1);
}

TEST_CASE("packed requests come back as they were, in less room") {
  std::vector<sim::Request> requests(1000, sim::Request{.ttl = -5s, .key_bytes = 9, .family = 3, .fill = true});
  for (std::uint32_t number = 0; sim::Request& request : requests) {
    request.at += 1us * ++number;
    request.key = sim::KeyId{sim::scramble(number)};
  }
  requests.back().value.longest_bytes = 70;
  PieceStore store;
  const PackedRequests packed{requests, store};
  std::vector<sim::Request> unpacked(3);
  packed.unpack(unpacked);
  CHECK(unpacked == requests);
  CHECK(packed.bytes() < Bytes{21} * 1000);
}

TEST_CASE("a job that is too big, or a sample that would distort it, is refused before it starts") {
  const auto check_refused = [](const std::string& text, const std::string& words) {
    testing::check_refusal([&] { (void)run(checked(text)); }, words);
  };
  check_refused(R"({"families": [{"name": "a", "keys": 1e12, "rate": 0, "preload": true}]})", "resident keys needs");
  check_refused(R"({"duration": "365d", "families": [{"name": "a", "keys": 1000, "rate": 1e6}]})",
                "or insist with --sample 1");
  check_refused(R"({"sample": 0.01, "families": [{"name": "a", "keys": 1, "value_size": "300mb", "rate": 1}]})",
                "too few keys");
}

TEST_CASE("a trace that outgrows the machine is stopped, unless it is nearly read or the user insists") {
  Scenario scenario{.trace = "big.csv"};
  testing::check_refusal([&] { watching_memory(scenario, mebibytes(1), {})(0.1); }, "--sample 0.01");
  CHECK_NOTHROW(watching_memory(scenario, mebibytes(1), {})(0.95));
  CHECK_NOTHROW(watching_memory(scenario, gibibytes(1024), {})(0.1));
  scenario.sample = 1;
  CHECK_FALSE(watching_memory(scenario, mebibytes(1), {}));
}

TEST_CASE("with no duration, a run goes past all that its scenario schedules") {
  Scenario scenario = checked(R"({"families": [{"name": "a", "keys": 1, "rate": 1}]})");
  CHECK(scenario.end() == time_zero + 10min);
  scenario.families[0].expire_at = time_zero + 1h;
  CHECK(scenario.end() > time_zero + 1h);
}

}  // namespace evictsim::scenarios
