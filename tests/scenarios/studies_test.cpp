#include "tests/scenarios/studies.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "scenarios/studies/compare.hpp"
#include "scenarios/studies/parts.hpp"
#include "scenarios/studies/tune.hpp"
#include "tests/scenarios/refusal.hpp"
#include "tests/support/scratch_folder.hpp"

namespace evictsim::scenarios {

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

TEST_CASE("a row that passes on average fails if one of its seeds does") {
  Study study = study_of(uniform_reads, {"hz=10"});
  const Row free = answered(compare, study).rows.front();
  study.requirements = {fmt::format("hit_rate>={}", free.mean()["hit_rate"] - 1e-9)};
  const Row bound = answered(compare, study).rows.front();
  REQUIRE(bound.failures.size() == 1);
  CHECK(bound.failures.front().ends_with("seeds"));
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
