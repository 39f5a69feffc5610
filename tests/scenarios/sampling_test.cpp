#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "scenarios/feed.hpp"
#include "scenarios/sampling_error.hpp"
#include "tests/scenarios/runs.hpp"
#include "tests/support/scratch_folder.hpp"

namespace evictsim::scenarios {
namespace {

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

/// Reads that refill, one in ten of them a deletion instead. Three hot keys, each of its own size, take a quarter.
std::string trace_with_deletions() {
  std::string text = "op,key,size\n";
  for (std::uint64_t row = 0; row < 300'000; ++row) {
    const std::uint64_t bits = sim::scramble(row + 1);
    const std::uint64_t key = (bits >> 32) % (bits % 4 == 0 ? 3 : 1'000'000);
    text += fmt::format("{},k{},{}\n", (bits >> 8) % 10 == 0 ? "del" : "get", key, 100 + 100 * (key % 3));
  }
  return text;
}

}  // namespace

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

TEST_CASE("a sample that refuses writes gives way to a short whole run, however small the error that it reports") {
  const Result result = run(checked(R"({"settings": {"max-keys": 110000}, "sample": 0.5, "duration": "10s",
    "families": [{"name": "a", "popularity": "unique", "mix": {"set": 1}, "arrivals": "even", "rate": 12000}]})"));
  CHECK(result.setup.sampling == 1);
  CHECK(is_near(static_cast<double>(result.outcome.totals.counters.rejected_writes), 120'000 - 110'000, 0.001));
}

TEST_CASE("in a sample of a full server, expiry makes room at most ticks, though its cycle runs at one in eight") {
  const Result result = run(checked(R"({"settings": {"maxmemory": "24mb"}, "sample": 0.125, "duration": "30s",
    "interval": "100ms", "families": [{"name": "a", "popularity": "unique", "mix": {"set": 1}, "rate": 40000,
    "value_size": 200, "ttl": "4s", "ttl_jitter": 0.5}]})"));
  const auto lets_writes_in = [](const sim::Reading& before, const sim::Reading& row) {
    return row.counters.writes > before.counters.writes;
  };
  const auto ticks = result.outcome.series | std::views::drop(100) | std::views::pairwise_transform(lets_writes_in);
  CHECK(std::ranges::count(ticks, true) > std::ranges::ssize(ticks) / 2);
}

TEST_CASE("a ledger of many families keeps fewer marks, and still knows each time's balance") {
  Ledger ledger{1};
  for (int second = 1; second <= 1000; ++second) {
    // The second half of the time has twice the reads.
    ledger.account_of({.family = 2000}).balance.reads += second <= 512 ? 1 : 2;
    ledger.mark(time_zero + 1s * second);
  }
  const auto reads_at = [&](Duration time) { return ledger.accounts_at(Instant{time}).back().balance.reads; };
  CHECK(reads_at(300s) == doctest::Approx(300));
  CHECK(reads_at(700s) == doctest::Approx(512 + 2 * 188));
  CHECK(reads_at(1000s) == doctest::Approx(512 + 2 * 488));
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

TEST_CASE("hot keys that are deleted wait as long to get back into a sample of a full server as into the whole") {
  const testing::ScratchFolder folder;
  Scenario scenario{.settings = {{"maxmemory", "24mb"}}, .trace = folder.write("t.csv", trace_with_deletions())};
  const double whole = hit_rate_of(run(scenario));
  REQUIRE(whole < 0.2);  // With no waiting, the hot keys alone would give 0.225.
  scenario.sample = 0.25;
  for (scenario.seed = 1; scenario.seed <= 4; ++scenario.seed)
    CHECK(std::abs(hit_rate_of(run_workload(scenario, {})) - whole) < 0.01);
}

}  // namespace evictsim::scenarios
