#include "scenarios/runner.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "scenarios/feed.hpp"
#include "scenarios/fields.hpp"
#include "scenarios/job_size.hpp"
#include "scenarios/packed_requests.hpp"
#include "scenarios/sampling_error.hpp"
#include "tests/scenarios/refusal.hpp"
#include "tests/support/scratch_folder.hpp"

namespace evictsim::scenarios {
namespace {

Scenario checked(const std::string& text) {
  Scenario scenario = parse_scenario(text, "test");
  check(scenario);
  return scenario;
}

double hit_rate_of(const Result& result) { return result.outcome.totals.counters.hit_rate(); }

bool is_near(double value, double expected, double share) { return std::abs(value - expected) <= share * expected; }

/// Reads of 20,000 keys in turn, five times round, between reads of one key that takes half of the traffic.
std::string trace_with_a_hot_key() {
  std::string text = "time,key,size\n";
  for (int row = 0; row < 100'000; ++row) text += fmt::format("{0},k{1},50\n{0},hot,50\n", row / 1000.0, row % 20'000);
  return text;
}

/// Cold keys are written, after the first few of twenty hot ones. The hot ones are then read 100,000 times.
std::string hot_reads_after_writes(int cold_keys, int hot_keys_written) {
  std::string text = "op,key,size\n";
  for (int key = 0; key < hot_keys_written; ++key) text += fmt::format("set,hot{},10\n", key);
  for (int key = 0; key < cold_keys; ++key) text += fmt::format("set,k{},10\n", key);
  for (int row = 0; row < 100'000; ++row) text += fmt::format("get,hot{},10\n", row % 20);
  return text;
}

}  // namespace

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

TEST_CASE("a sample that keeps 50,000 keys agrees with the whole run") {
  Scenario scenario =
      checked(R"({"settings": {"maxmemory": "44mb", "maxmemory-policy": "allkeys-lru"}, "duration": "60s",
    "families": [{"name": "a", "keys": 2000000, "popularity": {"zipf": 0.9}, "rate": 30000, "ttl": "15s", "ttl_jitter": 0.5}]})");
  const Result whole = run(scenario);
  scenario.sample = 0.25;
  const Result part = run(scenario);
  const sim::Summary& expected = whole.outcome.totals;
  const sim::Summary& found = part.outcome.totals;
  CHECK(std::abs(hit_rate_of(part) - hit_rate_of(whole)) < std::min(0.005, part.sampling_error));
  CHECK(is_near(static_cast<double>(found.counters.evicted_keys()),
                static_cast<double>(expected.counters.evicted_keys()), 0.05));
  CHECK(is_near(static_cast<double>(found.counters.expired_keys()),
                static_cast<double>(expected.counters.expired_keys()), 0.05));
  CHECK(is_near(static_cast<double>(found.gauges.stale_bytes.count),
                static_cast<double>(expected.gauges.stale_bytes.count), 0.05));
  CHECK(is_near(static_cast<double>(part.requests), static_cast<double>(whole.requests) / 4, 0.01));
}

TEST_CASE("the margin that a sample gives a rare count is that of counting so few") {
  Scenario scenario = checked(R"({"duration": "100s", "sample": 0.0625, "families": [
    {"name": "rare", "popularity": "unique", "mix": {"set": 1}, "rate": 100, "ttl": "1s"}]})");
  constexpr int seeds = 20;
  double mean_margin = 0;
  for (scenario.seed = 1; scenario.seed <= seeds; ++scenario.seed) {
    const Result result = run(scenario);
    REQUIRE(result.sampling_margins.front().metric == "expired_keys");
    mean_margin += result.sampling_margins.front().share / seeds;
  }
  // A Poisson count, by Student's t with seven degrees of freedom.
  CHECK(is_near(mean_margin, 2.365 / std::sqrt(100.0 * 99 / 16), 0.2));
}

TEST_CASE("packed requests come back as they were, in less room") {
  std::vector<sim::Request> requests(1000, sim::Request{.ttl = -5s, .key_bytes = 9, .family = 3, .fill = true});
  for (std::uint32_t number = 0; sim::Request& request : requests) {
    request.at += 1us * ++number;
    request.key = sim::KeyId{sim::scramble(number)};
  }
  requests.back().value.longest_bytes = 70;
  const PackedRequests packed{requests};
  std::vector<sim::Request> unpacked(3);
  packed.unpack(unpacked);
  CHECK(unpacked == requests);
  CHECK(packed.bytes() < Bytes{21} * 1000);
}

TEST_CASE("a very hot key does not swing a sample of a trace, whether it falls in it or not") {
  const testing::ScratchFolder folder;
  Scenario scenario{.sample = 0.5, .trace = folder.write("t.csv", trace_with_a_hot_key())};
  int with_hot_key = 0;
  for (scenario.seed = 1; scenario.seed <= 6; ++scenario.seed) {
    const Result result = run(scenario);
    CHECK(hit_rate_of(result) == doctest::Approx(0.9).epsilon(0.002));
    with_hot_key += result.requests > 100'000 ? 1 : 0;
  }
  CHECK((with_hot_key > 0 && with_hot_key < 6));
}

TEST_CASE("nor does one that is deleted before every read, or one that is never written") {
  std::string text = "time,op,key,size\n";
  for (int row = 0; row < 20'000; ++row)
    text += fmt::format("{0},set,k{1},50\n{0},del,hot,\n{0},get,hot,50\n{0},get,absent,\n{0},get,k{1},50\n",
                        row / 100.0, row % 4000);
  const testing::ScratchFolder folder;
  Scenario scenario{.sample = 0.25, .trace = folder.write("t.csv", text)};
  for (scenario.seed = 1; scenario.seed <= 6; ++scenario.seed) {
    const sim::Summary totals = run(scenario).outcome.totals;
    CHECK(totals.counters.keyspace_hits == 20'000);
    CHECK(totals.counters.keyspace_misses == 40'000);
    CHECK(totals.counters.writes == 40'000);
    CHECK(totals.server.work[sim::Work::command] == 120'000);
  }
}

TEST_CASE("nor one that is past its deadline for half of the time, and the error given says as much") {
  std::string text = "time,op,key,size,ttl\n";
  for (int row = 0; row < 20'000; ++row) {
    if (row % 200 == 0) text += fmt::format("{},set,hot,5,0.995\n", row / 100.0);
    text += fmt::format("{0},set,k{1},50,\n{0},get,hot,,\n", row / 100.0, row % 4000);
  }
  const testing::ScratchFolder folder;
  Scenario scenario{.sample = 0.25, .trace = folder.write("t.csv", text)};
  for (scenario.seed = 1; scenario.seed <= 6; ++scenario.seed) {
    const Result result = run(scenario);
    CHECK(result.outcome.totals.counters.keyspace_misses == 10'000);
    CHECK(result.sampling_error < 0.001);
  }
}

TEST_CASE("a trace that is thinned while it is held gives what sampling it from the start does") {
  const testing::ScratchFolder folder;
  Scenario scenario{.trace = folder.write("t.csv", trace_with_a_hot_key())};
  const auto recording = record(open_recorded(scenario), 1, {}, 40'000);
  REQUIRE(recording->sampling >= 4);
  scenario.sample = 1 / static_cast<double>(recording->sampling);
  const sim::KeyCounters direct = run(scenario).outcome.totals.counters;
  scenario.recording = recording;
  const sim::KeyCounters held = run(scenario).outcome.totals.counters;
  CHECK(held.keyspace_misses == direct.keyspace_misses);
  CHECK(held.reads() == 200'000);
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

TEST_CASE("hot keys that cannot get into a full server miss in a sample, however many of them it holds") {
  const testing::ScratchFolder folder;
  Scenario scenario{.settings = {{"max-keys", "1000"}}, .interval = 10ms, .sample = 0.25};
  scenario.trace = folder.write("t.csv", hot_reads_after_writes(2000, 0));
  for (scenario.seed = 1; scenario.seed <= 4; ++scenario.seed) {
    const Result result = run(scenario);
    CHECK(result.setup.sampling == 4);
    CHECK(hit_rate_of(result) < 0.001);
    CHECK(std::ranges::is_sorted(result.outcome.series, {},
                                 [](const sim::Reading& row) { return row.counters.keyspace_hits; }));
  }
}

TEST_CASE("a sample that is swung by which hot keys got into a full server gives way to the whole run") {
  const testing::ScratchFolder folder;
  const Result result = run({.settings = {{"max-keys", "110000"}},
                             .sample = 0.5,
                             .trace = folder.write("t.csv", hot_reads_after_writes(120'000, 10))});
  CHECK(result.setup.sampling == 1);
  CHECK(result.outcome.totals.counters.keyspace_misses == 50'000);
}

TEST_CASE("a thin sample shows the height of a burst that lasts one second") {
  const Scenario scenario = checked(R"({"sample": 0.015625, "duration": "60s", "families": [{"name": "a",
    "popularity": "unique", "rate": 10000, "bursts": [{"at": "31s", "lasts": "1s", "factor": 6}]}]})");
  CHECK(is_near(static_cast<double>(run(scenario).outcome.totals.peaks.misses_per_second), 60'000, 0.1));
}

TEST_CASE("a sample of a node that only just fills gives way to the whole run, and one of a full node does not") {
  Scenario scenario = checked(R"({"settings": {"max-keys": 120000, "maxmemory-policy": "allkeys-random"}, "sample": 0.5,
    "duration": "10s", "families": [{"name": "a", "popularity": "unique", "arrivals": "even", "rate": 12010}]})");
  const Result brimming = run(scenario);
  CHECK(brimming.setup.sampling == 1);
  CHECK(is_near(static_cast<double>(brimming.outcome.totals.counters.evicted_keys()), 120'100 - 120'000, 0.02));

  scenario.duration = 30s;
  const Result full = run(scenario);
  CHECK(full.setup.sampling == 2);
  CHECK(is_near(static_cast<double>(full.outcome.totals.counters.evicted_keys()), 360'300 - 120'000, 0.02));
}

}  // namespace evictsim::scenarios
