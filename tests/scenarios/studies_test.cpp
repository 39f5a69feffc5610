#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "scenarios/fields.hpp"
#include "scenarios/studies/compare.hpp"
#include "scenarios/studies/parts.hpp"
#include "scenarios/studies/size.hpp"
#include "scenarios/studies/tune.hpp"
#include "scenarios/studies/workload.hpp"
#include "sim/random.hpp"
#include "tests/scenarios/refusal.hpp"
#include "tests/support/scratch_folder.hpp"

namespace evictsim::scenarios {
namespace {

Study study_of(const std::string& scenario, std::vector<std::string> axes, std::vector<std::string> requirements = {}) {
  return {
      .scenario = parse_scenario(scenario, "test"), .axes = std::move(axes), .requirements = std::move(requirements)};
}

template <class Answer>
Answer answered(std::optional<Answer> (*ask)(const Study&, Laboratory&), const Study& study) {
  Laboratory laboratory{workload_of(study)};
  return *ask(study, laboratory);
}

constexpr const char* uniform_reads =
    R"({"settings": {"maxmemory": "2mb", "maxmemory-policy": "allkeys-lru"}, "duration": "60s",
  "families": [{"name": "a", "keys": 20000, "rate": 2000}]})";

/// Under random eviction, its hit rate is the share of its keys that fit.
constexpr const char* few_keys =
    R"({"settings": {"maxmemory-policy": "allkeys-random"}, "duration": "100s", "warmup": "0s",
  "families": [{"name": "a", "keys": 200, "rate": 10000, "value_size": "100kb"}]})";

Study few_keys_with(const Changes& changes, const std::string& requirement) {
  Study study = study_of(few_keys, {}, {requirement});
  study.scenario = with_changes(study.scenario, changes);
  return study;
}

/// Which must have been drawn from abridged runs.
SizeCurve abridged_curve(const Study& study) {
  const Sizing sizing = answered(find_size, study);
  REQUIRE(sizing.curve_plan.abridgement.speed > 1);
  CHECK_FALSE(sizing.rows[0].main().answer.value().run.is_rough());
  CHECK(sizing.rows[0].larger_failures.empty());
  return sizing.rows[0].main().curve;
}

double reads_in(const Measurement& run) { return run["keyspace_hits"] + run["keyspace_misses"]; }

constexpr const char* cache_and_locks =
    R"({"settings": {"maxmemory": "1500kb", "maxmemory-policy": "allkeys-lru"}, "duration": "30s",
  "families": [{"name": "cache", "keys": 20000, "rate": 1000, "ttl": "1h"},
               {"name": "lock", "keys": 50, "rate": 0, "preload": true, "protect": true}]})";

}  // namespace

TEST_CASE("95% intervals cover the truth about 95% of the time") {
  constexpr int studies = 200;
  Study study = study_of(
      R"({"settings": {"maxmemory-policy": "allkeys-random"}, "duration": "2s", "warmup": "1s", "interval": "1s",
    "families": [{"name": "a", "keys": 100, "rate": 400}]})",
      {"max-keys=30,50"});
  study.seeds = 3;
  int covered_rates = 0;
  int covered_differences = 0;
  for (int index = 0; index < studies; ++index, study.scenario.seed += 3) {
    const std::vector<ComparedRow> rows = answered(compare, study).rows;
    const Estimate rate = rows[0].estimate("hit_rate");
    const Estimate difference = rows[1].difference(rows[0], "hit_rate");
    covered_rates += std::abs(rate.mean - 0.3) <= rate.margin ? 1 : 0;
    covered_differences += std::abs(difference.mean - 0.2) <= difference.margin ? 1 : 0;
  }
  // Two and a half standard deviations of the binomial count, either side of 190.
  for (const int covered : {covered_rates, covered_differences}) CHECK((covered >= 182 && covered <= 198));
}

TEST_CASE("compare finds the warm-up, and no useful difference where there is none") {
  const Comparison comparison =
      answered(compare, study_of(uniform_reads, {"maxmemory-policy=allkeys-lru,allkeys-random"}));
  CHECK(comparison.plan.warmup > 1s);
  CHECK(comparison.plan.warmup < 15s);
  CHECK(effect_on(concerns.front(), comparison.rows[1], comparison.rows[0]) == Effect::none);
  CHECK(comparison.best == 0);
}

TEST_CASE("a row that evicts a protected key or refuses a write fails, even within the warm-up") {
  Study study = study_of(cache_and_locks, {"maxmemory-policy=allkeys-lru,noeviction,volatile-lru"});
  study.scenario.warmup = 25s;
  const Comparison comparison = answered(compare, study);
  CHECK(comparison.rows[0].failures.at(0).starts_with("evicts protected lock keys"));
  CHECK(comparison.rows[1].failures.at(0).starts_with("refuses writes"));
  CHECK(comparison.best == 2);
}

TEST_CASE("a server that has nothing to evict and sits over its limit fails, however well it hits") {
  const Study study =
      study_of(R"({"duration": "2s", "families": [{"name": "a", "keys": 20000, "rate": 100, "preload": true}],
    "events": [{"at": "1s", "settings": {"maxmemory": "2mb"}}]})",
               {"maxmemory-policy=volatile-lru,allkeys-lru"});
  CHECK(answered(compare, study).best == 1);
}

TEST_CASE("size draws its curve from a thin sample of millions of keys, and finds the answer") {
  const Sizing sizing = answered(
      find_size, study_of(R"({"settings": {"maxmemory-policy": "allkeys-random"}, "duration": "5m", "sample": 0.001,
    "families": [{"name": "a", "keys": 100000000, "rate": 1000000}]})",
                          {}, {"hit_rate>=0.2"}));
  CHECK(sizing.curve_plan.sampling > sizing.plan.sampling);
  CHECK(sizing.rows[0].main().answer->run["keys"] == doctest::Approx(20e6).epsilon(0.04));
}

TEST_CASE("no warm-up hides an incident") {
  Study study = study_of(uniform_reads, {"hz=10"});
  study.scenario.events.push_back({time_zero + 1s, sim::Flush{}});
  CHECK(answered(compare, study).plan.warmup <= 1s);

  // Keys that are first read together expire together, most sharply the first time.
  const Study waves = study_of(
      R"({"duration": "100s", "families": [{"name": "a", "keys": 2000, "rate": 4000, "ttl": "20s"}]})", {"hz=10"});
  CHECK(answered(compare, waves).plan.warmup < 20s);
}

TEST_CASE("a fitted scenario's range is kept apart from the noise of its seeds, and stops at its evidence") {
  Study study = study_of(uniform_reads, {"maxmemory=2mb,3mb"});
  study.scenario.alternatives = {study.scenario.families};
  study.scenario.alternatives[0][0].keys *= 2;
  study.scenario.evidence.largest_maxmemory = mebibytes(2);
  const Comparison comparison = answered(compare, study);
  const auto [low, high] = comparison.rows[0].range("hit_rate");
  CHECK(high / low == doctest::Approx(2).epsilon(0.02));
  CHECK(comparison.rows[0].estimate("hit_rate").margin < 0.005);
  CHECK(comparison.rows[1].is_past_evidence);
  CHECK(comparison.best == 0);
}

TEST_CASE("size holds the share of uniform keys that the hit rate asks for, in few runs, and grows with the workload") {
  Study study = study_of(uniform_reads, {}, {"hit_rate>=50%"});
  for (const double growth : {1.0, 2.0}) {
    study.growth = growth;
    const SizedRow row = answered(find_size, study).rows.front();
    REQUIRE(row.maxmemory());
    CHECK(row.main().answer->run["keys"] == doctest::Approx(10'000 * growth).epsilon(0.03));
    CHECK(row.main().roomiest.run["evicted_keys"] == 0);
  }
}

TEST_CASE("size does not call a target unreachable at sizes that the evidence cannot speak for") {
  Study study = study_of(uniform_reads, {}, {"hit_rate>=100%"});
  study.scenario.evidence.largest_maxmemory = mebibytes(2);
  CHECK(answered(find_size, study).rows.front().is_past_evidence);
}

TEST_CASE("a protected family that a sample shows no loss of, yet is open to eviction, gets a warning") {
  Study study = study_of(
      R"({"settings": {"maxmemory": "4mb", "maxmemory-policy": "allkeys-lru"}, "duration": "30s",
    "families": [{"name": "cache", "keys": 200000, "rate": 2000}, {"name": "lock", "keys": 40, "rate": 400, "protect": true}]})",
      {"hz=10"});
  for (const auto& [sample, severity] : {std::pair{1.0, Severity::info}, {0.25, Severity::warning}}) {
    study.scenario.sample = sample;
    CHECK(answered(compare, study).rows.front().mean().findings.at(0).severity == severity);
  }
}

TEST_CASE("size keeps a protected family whole, and says when no size will do") {
  const Sizing sizing =
      answered(find_size, study_of(cache_and_locks, {"maxmemory-policy=allkeys-lru,volatile-lru"}, {"hit_rate>=0.1"}));
  CHECK(sizing.best == 1);
  CHECK(sizing.rows[0].main().answer->run.get("keys", "lock").value == 50);
  CHECK(*sizing.rows[0].maxmemory() > *sizing.rows[1].maxmemory() * 2);
  CHECK_FALSE(answered(find_size, study_of(cache_and_locks, {}, {"hit_rate>=0.99"})).rows[0].maxmemory());
}

TEST_CASE("size says what fails when no size can stop a loss, be it a first miss or a limit on keys") {
  for (const auto& [limit, requirement] : {std::pair{"0", "lock.keyspace_misses=0"}, {"1000", "evicted_keys=0"}}) {
    Study study = study_of(R"({"settings": {"maxmemory-policy": "allkeys-lru"}, "duration": "100s", "warmup": "0s",
      "families": [{"name": "cache", "keys": 200000, "rate": 10000},
                   {"name": "lock", "keys": 2, "rate": 1}]})",
                           {std::string{"max-keys="} + limit}, {requirement});
    const SizedRow row = answered(find_size, study).rows.front();
    CHECK_FALSE(row.maxmemory());
    CHECK(row.main().roomiest.failures == std::vector{std::string{"fails "} + requirement});
  }
}

TEST_CASE("size is not misled by a sample that lacks the few large values") {
  const Study study = study_of(R"({"settings": {"maxmemory-policy": "allkeys-lru"}, "duration": "20m", "families": [
    {"name": "item", "keys": 100000, "popularity": "uniform", "rate": 1500,
     "value_size": {"weighted": [{"value": 200, "weight": 9995}, {"value": "1mb", "weight": 5}]}}]})",
                               {}, {"evicted_keys=0"});
  const double needed = share(run(study.scenario).outcome.totals.peaks.used_memory, Bytes{1}).value;
  const SizedRow row = answered(find_size, study).rows.front();
  REQUIRE(row.maxmemory());
  CHECK(bytes_of(*row.maxmemory()) == doctest::Approx(needed).epsilon(0.1));
  CHECK(bytes_of(row.main().roomiest.maxmemory) >= needed);
}

TEST_CASE("size finds a narrow range between bounds that pull two ways") {
  const Study study = study_of(uniform_reads, {}, {"hit_rate>=0.42", "hit_rate<=0.44"});
  const SizedRow row = answered(find_size, study).rows.front();
  REQUIRE(row.maxmemory());
  CHECK(row.main().answer->run["hit_rate"] == doctest::Approx(0.43).epsilon(0.01));
}

TEST_CASE("a warm-up hides neither the day's only peak nor an eviction") {
  const Study study = study_of(R"({"settings": {"maxmemory-policy": "allkeys-lru"}, "duration": "1d", "families": [
    {"name": "a", "keys": 200000, "rate": 5, "ttl": "30m", "daily": {"swing": 0.8, "peak_at": "1h"}}]})",
                               {}, {"evicted_keys=0"});
  const Sizing sizing = answered(find_size, study);
  CHECK(sizing.plan.warmup <= 1h);
  CHECK_FALSE(sizing.rows.front().main().answer->run.fills_memory());
}

TEST_CASE("a row that passes on average fails if one of its seeds does") {
  Study study = study_of(uniform_reads, {"hz=10"});
  const Row free = answered(compare, study).rows.front();
  study.requirements = {fmt::format("hit_rate>={}", free.mean()["hit_rate"] - 1e-9)};
  const Row bound = answered(compare, study).rows.front();
  REQUIRE(bound.failures.size() == 1);
  CHECK(bound.failures.front().ends_with("seeds"));
}

TEST_CASE("a search for the end of losses costs under five runs, though its sample missed them from far below") {
  constexpr double edge = 300e6;
  for (const double seen_up_to : {0.99, 0.9, 0.6, 0.1}) {
    // A loss ends a run once memory has filled, which takes a quarter of it at the edge.
    const auto point_at = [&](Bytes size, double needed) {
      const bool loses = bytes_of(size) < needed;
      SizePoint point{.maxmemory = size, .run = {.duration = loses ? from_seconds(25 * bytes_of(size) / edge) : 100s}};
      if (loses) point.failures = {"loses keys"}, point.slack = -1, point.losses = 100;
      return point;
    };
    SizeSearch search{.least = mebibytes(1), .most = gibibytes(1)};
    for (Bytes size = mebibytes(10); size < search.most; size += size / 25)
      search.rough.push_back(point_at(size, seen_up_to * edge));
    Duration spent{};
    for (auto sizes = search.next_sizes(); !sizes.empty(); sizes = search.next_sizes()) {
      for (const Bytes size : sizes) spent += search.exact.emplace_back(point_at(size, edge)).run.duration;
      std::ranges::sort(search.exact, {}, &SizePoint::maxmemory);
    }
    CHECK(spent <= 500s);
    CHECK(bytes_of(first_passing(search.exact)->maxmemory) / edge <= (seen_up_to >= 0.9 ? 1.021 : 1.1));
  }
}

TEST_CASE("a run that is cut short names the loss that the whole run has, alone or beside others") {
  Laboratory laboratory{parse_scenario(
      R"({"settings": {"maxmemory-policy": "allkeys-lru"}, "duration": "100s", "families": [
      {"name": "cache", "keys": 200000, "rate": 10000}, {"name": "lock", "keys": 50, "rate": 0, "preload": true, "protect": true}]})",
      "test")};
  const Criteria criteria{laboratory.scenario(), {}};
  const auto trial = [](const char* size, const Criteria* until_lost) {
    return StudyTrial{.changes = {{"maxmemory", size}}, .until_lost = until_lost};
  };
  const auto runs = laboratory.measure({trial("8mb", nullptr), trial("8mb", &criteria), trial("1gb", &criteria)});
  CHECK(runs[1].duration < 30s);
  CHECK(criteria.failures(runs[1]).size() == 1);
  CHECK(criteria.failures(runs[1]) == criteria.failures(runs[0]));
  CHECK(runs[2].duration == 100s);
  CHECK(Laboratory{laboratory.scenario()}.measure({trial("8mb", &criteria)}).front().duration == runs[1].duration);
}

TEST_CASE("no size below the answer is shown to pass, though a sample misses its peak") {
  const SizedRow row =
      answered(find_size, study_of(R"({"settings": {"maxmemory-policy": "allkeys-lru"}, "duration": "100s",
    "families": [{"name": "a", "keys": 200000, "rate": 20000, "bursts": [{"at": "90s", "lasts": "1s", "factor": 2}]}]})",
                                   {}, {"peak_misses_per_s<=4000"}))
          .rows.front();
  // Twice the rate misses 4,000 times a second when nine keys in ten are held.
  CHECK(row.main().answer->run["keys"] == doctest::Approx(180'000).epsilon(0.03));
  CHECK(first_passing(row.main().curve)->maxmemory == row.maxmemory());
}

TEST_CASE("the search ends within 2% of the edge, however wrong its rough curve and however the slack jumps") {
  for (const std::int64_t edge : {1'100'000L, 7'654'321L, 900'000'000L}) {
    for (const bool is_smooth : {true, false}) {
      const auto point_at = [&](Bytes size, std::int64_t needed) {
        SizePoint point{.maxmemory = size,
                        .slack = 0.1 * std::log(static_cast<double>(size.count) / static_cast<double>(needed))};
        if (point.slack < 0) point.failures = {"too small"};
        if (!is_smooth) point.slack = point.passes() ? 1 : -1;
        return point;
      };
      SizeSearch search{.least = mebibytes(1), .most = gibibytes(1)};
      for (Bytes size = mebibytes(2); size <= search.most; size = size * 2)
        search.rough.push_back(point_at(size, 20'000'000));
      for (auto sizes = search.next_sizes(); !sizes.empty(); sizes = search.next_sizes()) {
        for (const Bytes size : sizes) search.exact.push_back(point_at(size, edge));
        std::ranges::sort(search.exact, {}, &SizePoint::maxmemory);
        REQUIRE(search.exact.size() <= (is_smooth ? 4 : 24));
      }
      CHECK(static_cast<double>(first_passing(search.exact)->maxmemory.count) / static_cast<double>(edge) <= 1.021);
    }
  }
}

TEST_CASE("tune keeps what is fine, and changes the policy to save protected keys") {
  CHECK(answered(tune, study_of(uniform_reads, {})).chosen.changes.empty());
  const Tuning tuning = answered(tune, study_of(cache_and_locks, {}));
  REQUIRE(tuning.chosen.changes.size() == 1);
  CHECK(tuning.chosen.changes[0].value.starts_with("volatile-"));
  CHECK(tuning.chosen.passes());
}

TEST_CASE("tune picks the least jitter that spreads a mass expiry thinly enough") {
  // Each of the 2,000 keys is read every second, so a spread of s seconds gives 2,000 / s misses a second.
  Study study = study_of(
      R"({"duration": "70s", "families": [{"name": "a", "keys": 2000, "rate": 2000, "ttl": "60s", "preload": true}]})",
      {}, {"peak_misses_per_s<=300"});
  study.jitters = {"2s", "10s", "20s"};
  study.jitter_direction = "shorter";
  CHECK((answered(tune, study).chosen.changes == Changes{{"a.ttl_jitter", "10s"}, {"a.jitter_direction", "shorter"}}));
}

TEST_CASE("a requirement is read in its metric's unit") {
  CHECK(Requirement::parse("latency_max_ms <= 0.5s").bound == 500);
  CHECK(Requirement::parse("latency_max_ms<20").is_strict);
  CHECK(Requirement::parse("a.b.eviction_age_p50_s>=10m").family == "a.b");
  CHECK(Requirement::parse("stale_bytes<=1mb").bound == 1 << 20);
  for (const auto& wrong : {std::pair{"hit_rate", "in quotes"},
                            {"hit_rate>=95", "95%"},
                            {"hitrate>=1", "did you mean"},
                            {"hit_rate=0.9", "expected >="}})
    testing::check_refusal([&] { (void)Requirement::parse(wrong.first); }, wrong.second);
}

TEST_CASE("a study past its limit, or with a malformed axis, is refused") {
  const std::string ten = "=1,2,3,4,5,6,7,8,9,10";
  testing::check_refusal([&] { (void)crossed({"a" + ten, "b" + ten, "c" + ten, "d" + ten}); },
                         "over 2000 combinations");
  testing::check_refusal([&] { (void)crossed({"hz"}); }, "expected NAME=A,B");
  CHECK(crossed({R"(a.mix={"get": 1, "set": 1}, {"get": 1})"}).size() == 2);
}

TEST_CASE("a stored part of format 1 opens whole") {
  const StudyPart part = merge_parts({EVICTSIM_SOURCE_FOLDER "/tests/scenarios/part-format-1.json"});
  CHECK(part.study.axes == std::vector<std::string>{"hz=20"});
  CHECK(part.study.scenario.families.at(0).keys == 10);
  CHECK(part.notebook.by_trial.begin()->second.get("keys", "keys").value == 10);
}

TEST_CASE("evicting a protected family's dead keys is no loss") {
  // The locks die long before the cache fills, and few of them are swept from among so many keys with a TTL.
  const Study study = study_of(
      R"({"settings": {"maxmemory": "4mb", "maxmemory-policy": "allkeys-lru", "hz": 1}, "duration": "30s", "warmup": "0s",
    "families": [{"name": "cache", "popularity": "unique", "rate": 1000, "ttl": "1h"},
                 {"name": "lock", "popularity": "unique", "rate": 10, "ttl": "1s", "protect": true}]})",
      {"maxmemory-samples=10"});
  const ComparedRow row = answered(compare, study).rows.front();
  CHECK(row.mean().get("evicted_dead", "lock").value > 0);
  CHECK(row.passes());
}

TEST_CASE("size holds its limit through an event that would change it") {
  Study study = study_of(uniform_reads, {}, {"hit_rate>=50%"});
  study.scenario.warmup = 20s;
  study.scenario.events.push_back({time_zero + 1s, SettingValues{{"maxmemory", "1gb"}}});
  CHECK(answered(find_size, study).rows[0].main().answer->run["keys"] == doctest::Approx(10'000).epsilon(0.03));
}

TEST_CASE("each seed draws its own jitter for a trace") {
  std::string text = "time,key,size,ttl\n";
  for (int row = 0; row < 4000; ++row) text += std::to_string(row / 200) + ",k" + std::to_string(row % 200) + ",10,5\n";
  const testing::ScratchFolder folder;
  const Study study{.scenario = {.warmup = 0s, .trace = folder.write("t.csv", text)}, .axes = {"*.ttl_jitter=0,0.5"}};
  const std::vector<ComparedRow> rows = answered(compare, study).rows;
  CHECK(rows[0].estimate("keyspace_misses").margin == 0);
  CHECK(rows[1].estimate("keyspace_misses").margin > 0);
}

TEST_CASE("a study picks no sample that would hide a peak or a latency that is required") {
  const auto sampling_for = [](const std::string& requirement) {
    Laboratory laboratory{parse_scenario(R"({"families": [{"name": "a", "keys": 1e8, "rate": 1e6}]})", "test")};
    return choose_sampling(laboratory, {laboratory.scenario(), {requirement}}, {{.most_keys = 1e8}}, 10);
  };
  CHECK(sampling_for("hit_rate>=0.9") > 16);
  CHECK(sampling_for("peak_misses_per_s<=10000") == 4);
  CHECK(sampling_for("latency_p99_ms<=1") == 1);
}

TEST_CASE("a study that must lose no key of a family keeps every key for as long as that takes minutes") {
  const auto sampling_for = [](const std::string& requirement) {
    Laboratory laboratory{
        parse_scenario(R"({"duration": "1000s", "families": [{"name": "a", "keys": 2e6, "rate": 5e5}]})", "test")};
    return choose_sampling(laboratory, {laboratory.scenario(), {requirement}}, {{.most_keys = 2e6}}, 10);
  };
  CHECK(sampling_for("hit_rate>=0.9") > 16);
  CHECK(sampling_for("a.evicted_keys=0") == 1);
}

TEST_CASE("the mean of dead bytes sees a wave that is over by the end") {
  Laboratory laboratory{parse_scenario(
      R"({"duration": "20s", "families": [{"name": "a", "keys": 200000, "rate": 0, "ttl": "4990ms", "preload": true}]})",
      "test")};
  const Measurement run = laboratory.measure({StudyTrial{}}).at(0);
  CHECK(run["stale_bytes"] == 0);
  CHECK(run["mean_stale_bytes"] > 0);
}

TEST_CASE("size does not meet a bound on evictions with a server too small to hold anything") {
  for (const char* requirement : {"evicted_keys=0", "eviction_age_p50_s>=5s"}) {
    const SizedRow row = answered(find_size, study_of(uniform_reads, {}, {requirement})).rows.front();
    CHECK_FALSE(row.refuses_writes());
    CHECK(row.main().answer->run["keys"] > 5000);
  }
}

TEST_CASE("with no duration, size outlasts the TTL of every row") {
  const Sizing sizing = answered(find_size, study_of(R"({"families": [
    {"name": "a", "popularity": "unique", "rate": 10, "mix": {"set": 1}, "value_size": 1000, "ttl": "1m"}]})",
                                                     {"a.ttl=1m,1h"}, {"rejected_writes=0"}));
  const Measurement& run = sizing.rows.at(1).main().answer->run;
  CHECK(run["keys"] - run["stale_keys"] == doctest::Approx(36'000).epsilon(0.02));
  CHECK_FALSE(run.outgrows_limit());
}

TEST_CASE("size draws the curve of a few keys from abridged runs, with counts for all of the time") {
  for (const SizePoint& point : abridged_curve(few_keys_with({}, "hit_rate>=0.5"))) {
    CHECK(reads_in(point.run) == doctest::Approx(1e6).epsilon(0.02));
    CHECK(std::abs(point.run["hit_rate"] - point.run["keys"] / 200) < 0.02);
  }
}

TEST_CASE("an abridged run has each event, and a burst and an outage for their shares of the time") {
  const Study study = few_keys_with({{"a.bursts", R"([{"at": "60s", "lasts": "25s", "factor": 5}])"},
                                     {"events", R"([{"at": "20s", "restart": {"from": "none", "downtime": "20s"}}])"}},
                                    "hit_rate>=0.5");
  const SizeCurve curve = abridged_curve(study);
  // The burst doubles the reads, of which the outage then takes a tenth.
  for (const SizePoint& point : curve) {
    CHECK(reads_in(point.run) == doctest::Approx(2e6).epsilon(0.02));
    CHECK(std::abs(point.run["hit_rate"] - 0.9 * point.run["keys"] / 200) < 0.02);
  }
  CHECK(curve.back().run["dropped_keys"] == 200);
}

TEST_CASE("an abridged run keeps the height of a brief peak that is bounded") {
  const Study study =
      few_keys_with({{"a.bursts", R"([{"at": "61s", "lasts": "2s", "factor": 2}])"}}, "peak_misses_per_s<=10000");
  for (const SizePoint& point : abridged_curve(study))
    CHECK(std::abs(point.run["peak_misses_per_s"] - 20'000 * (1 - point.run["keys"] / 200)) < 600);
}

TEST_CASE("an abridged run comes to hold the keys that drift in, and those that are seldom asked for") {
  Study study = few_keys_with({{"a.drift", "1"}}, "hit_rate>=0.5");
  study.scenario.families.push_back({.name = "slow", .keys = 100, .rate = 10});
  CHECK(abridged_curve(study).back().run["keys"] == doctest::Approx(200 + 100 + 100).epsilon(0.01));
}

TEST_CASE("the misses that an abridged run overcounts fail no size above the answer") {
  // With room for all, each key misses once: twice a second over the run.
  const SizeCurve curve = abridged_curve(few_keys_with({}, "mean_misses_per_s<=3"));
  CHECK(curve.back().run["keyspace_misses"] == 200);
}

TEST_CASE("an abridged trace has each of its phases, and its cold keys") {
  // 100 keys in the first half and 200 in the second, and one request in 10,000 for a key of its own.
  std::string text = "time,key,size\n";
  for (std::uint64_t row = 0; row < 800'000; ++row) {
    const std::uint64_t key = row % 10'000 == 0 ? 200 + row : sim::scramble(row) % (row < 400'000 ? 100 : 200);
    text += fmt::format("{},k{},100000\n", static_cast<double>(row) / 10'000, key);
  }
  const testing::ScratchFolder folder;
  Study study = few_keys_with({}, "hit_rate>=0.5");
  study.scenario.families.clear();
  study.scenario.duration.reset();
  study.scenario.trace = folder.write("t.csv", text);
  const SizeCurve curve = abridged_curve(study);
  for (const SizePoint& point : curve) {
    const double keys = point.run["keys"];
    CHECK(reads_in(point.run) == doctest::Approx(8e5).epsilon(0.02));
    CHECK(std::abs(point.run["hit_rate"] - (std::min(1.0, keys / 100) + std::min(1.0, keys / 200)) / 2) < 0.03);
  }
  CHECK(curve.back().run["keys"] == 200 + 80);
}

TEST_CASE("size makes fewer runs for its curve where an abridged one would hold too little") {
  // A list that is pushed to all along is as long as the run.
  Study study = few_keys_with({{"a.rate", "20000"}}, "hit_rate>=0.5");
  study.scenario.families.push_back({.name = "log",
                                     .keys = 1,
                                     .rate = 2000,
                                     .mix = {{.operation = "push"}},
                                     .value_size = 100.0,
                                     .type = sim::ValueType::list});
  Laboratory laboratory{workload_of(study)};
  const SizedWorkload sized = find_size(study, laboratory)->rows[0].main();
  const auto is_whole = [](const auto& trial) { return !trial.second.is_rough(); };
  CHECK(std::ranges::count_if(laboratory.notebook().by_trial, is_whole) <= 10);
  CHECK(sized.answer.value().run.get("keys", "a").value == doctest::Approx(100).epsilon(0.05));
  CHECK(sized.roomiest.run.get("used_memory", "log").value == doctest::Approx(2000 * 100 * 100).epsilon(0.1));
}

TEST_CASE("one huge key does not keep size from sampling its curve") {
  const Sizing sizing =
      answered(find_size, study_of(R"({"settings": {"maxmemory-policy": "volatile-random"}, "duration": "100s",
    "families": [{"name": "a", "keys": 100000, "rate": 10000, "ttl": "1d"},
                 {"name": "big", "keys": 1, "rate": 0, "preload": true, "value_size": "10mb"}]})",
                                   {}, {"hit_rate>=0.5"}));
  CHECK(sizing.curve_plan.sampling > 1);
  CHECK(sizing.plan.sampling == 1);
  CHECK(sizing.rows[0].main().answer->run["keys"] == doctest::Approx(50'000).epsilon(0.04));
}

TEST_CASE("a gain in hits is not bought with a queue's keys, protected or not") {
  const Study study = study_of(R"({"settings": {"maxmemory": "2mb"}, "duration": "60s", "families": [
    {"name": "page", "keys": 10000, "rate": 2000, "ttl": "1h"},
    {"name": "queue", "keys": 4000, "rate": 0, "preload": true}]})",
                               {"maxmemory-policy=volatile-lru,allkeys-lru"});
  const Comparison comparison = answered(compare, study);
  CHECK(effect_on(concerns.front(), comparison.rows[1], comparison.rows[0]) == Effect::better);
  CHECK(comparison.best == 0);
}

TEST_CASE("tune frees a big key in the background") {
  const Tuning tuning = answered(tune, study_of(R"({"duration": "3s", "families": [
    {"name": "board", "keys": 1, "type": "hash", "elements": 1000000, "rate": 0, "preload": true, "ttl": "1s"}]})",
                                                {}, {"worst_stall_ms<=5"}));
  CHECK(tuning.chosen.changes == Changes{{"lazyfree-lazy-expire", "yes"}});
}

}  // namespace evictsim::scenarios
