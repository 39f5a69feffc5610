#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "scenarios/studies/size.hpp"
#include "sim/random.hpp"
#include "tests/scenarios/studies.hpp"
#include "tests/support/scratch_folder.hpp"

namespace evictsim::scenarios {
namespace {

/// Under random eviction, its hit rate is the share of its keys that fit.
constexpr const char* few_keys =
    R"({"settings": {"maxmemory-policy": "allkeys-random"}, "duration": "100s", "warmup": "0s",
  "families": [{"name": "a", "keys": 200, "rate": 10000, "value_size": "100kb"}]})";

Study few_keys_with(const Changes& changes, const std::string& requirement) {
  Study study = study_of(few_keys, {}, {requirement});
  study.scenario = with_changes(study.scenario, changes);
  return study;
}

Study on_trace(const std::string& path, const std::string& requirement) {
  Study study = few_keys_with({}, requirement);
  study.scenario.families.clear();
  study.scenario.duration.reset();
  study.scenario.trace = path;
  return study;
}

/// Which must have been drawn from abridged runs.
SizeCurve abridged_curve(const Study& study) {
  const Sizing sizing = answered(find_size, study);
  REQUIRE(sizing.curve_plan.speed > 1);
  CHECK_FALSE(sizing.rows[0].main().answer.value().run.is_rough());
  CHECK(sizing.rows[0].larger_failures.empty());
  return sizing.rows[0].main().curve;
}

double reads_in(const Measurement& run) { return run["keyspace_hits"] + run["keyspace_misses"]; }

}  // namespace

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

TEST_CASE("an abridged run keeps the height of a brief peak") {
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

TEST_CASE("an abridged run counts a key's first miss once") {
  // With room for all, each key misses once: twice a second over the run.
  const SizePoint roomy = abridged_curve(few_keys_with({}, "hit_rate>=0.5")).back();
  CHECK(roomy.run.is_extended);
  CHECK(roomy.run["keyspace_misses"] == 200);
  CHECK(roomy.run["mean_misses_per_s"] == doctest::Approx(2));
  CHECK(roomy.run["peak_misses_per_s"] <= 200);
}

TEST_CASE("an abridged run grows a queue as far as the whole does") {
  Study study = few_keys_with({}, "hit_rate>=0.5");
  study.scenario.families.push_back({.name = "log",
                                     .keys = 1,
                                     .rate = 2000,
                                     .mix = {{.operation = "push"}},
                                     .value_size = 100.0,
                                     .type = sim::ValueType::list});
  CHECK(abridged_curve(study).back().run.get("used_memory", "log").value ==
        doctest::Approx(2000 * 100 * 100).epsilon(0.1));
}

TEST_CASE("an abridged trace keeps the height of a brief peak") {
  // 10,000 reads a second, and three times as many in one second.
  std::string text = "time,key,size\n";
  for (std::uint64_t second = 0, row = 0; second < 80; ++second)
    for (int reads = second == 61 ? 30'000 : 10'000, read = 0; read < reads; ++read)
      text +=
          fmt::format("{},k{},100000\n", static_cast<double>(second) + 1.0 * read / reads, sim::scramble(++row) % 200);
  const testing::ScratchFolder folder;
  for (const SizePoint& point : abridged_curve(on_trace(folder.write("t.csv", text), "peak_misses_per_s<=15000")))
    CHECK(std::abs(point.run["peak_misses_per_s"] - 30'000 * (1 - point.run["keys"] / 200)) < 1500);
}

TEST_CASE("an abridged trace has each of its phases, and its cold keys") {
  // 100 keys in the first half and 200 in the second, and one request in 10,000 for a key of its own.
  std::string text = "time,key,size\n";
  for (std::uint64_t row = 0; row < 800'000; ++row) {
    const std::uint64_t key = row % 10'000 == 0 ? 200 + row : sim::scramble(row) % (row < 400'000 ? 100 : 200);
    text += fmt::format("{},k{},100000\n", static_cast<double>(row) / 10'000, key);
  }
  const testing::ScratchFolder folder;
  const SizeCurve curve = abridged_curve(on_trace(folder.write("t.csv", text), "hit_rate>=0.5"));
  for (const SizePoint& point : curve) {
    const double keys = point.run["keys"];
    CHECK(reads_in(point.run) == doctest::Approx(8e5).epsilon(0.02));
    CHECK(std::abs(point.run["hit_rate"] - (std::min(1.0, keys / 100) + std::min(1.0, keys / 200)) / 2) < 0.03);
  }
  CHECK(curve.back().run["keys"] == 200 + 80);
}

TEST_CASE("size makes few runs for a curve that can be neither sampled nor abridged") {
  // Each of the 200 keys is too large to be left out, and a run that lasts under two seconds cannot be shortened.
  const Study study = few_keys_with({{"a.rate", "1100000"}, {"duration", "1500ms"}}, "hit_rate>=0.5");
  Laboratory laboratory{workload_of(study)};
  const Sizing sizing = find_size(study, laboratory).value();
  REQUIRE(sizing.curve_plan.speed * sizing.curve_plan.sampling == 1);
  const auto is_whole = [](const auto& trial) { return !trial.second.is_rough(); };
  CHECK(std::ranges::count_if(laboratory.notebook().by_trial, is_whole) <= 10);
  CHECK(sizing.rows[0].main().answer.value().run["keys"] == doctest::Approx(100).epsilon(0.05));
}

TEST_CASE("size aims well where its answer holds a few keys of many") {
  // Under this law, the hottest 60 keys get 99% of the requests.
  const Study study =
      few_keys_with({{"a.keys", "3000"}, {"a.popularity", R"({"zipf": 2})"}, {"a.rate", "20000"}}, "hit_rate>=0.98");
  Laboratory laboratory{workload_of(study)};
  const SizedWorkload sized = find_size(study, laboratory)->rows[0].main();
  const auto is_whole = [](const auto& trial) { return !trial.second.is_rough(); };
  CHECK(std::ranges::count_if(laboratory.notebook().by_trial, is_whole) <= 4);
  CHECK(sized.answer.value().run["hit_rate"] == doctest::Approx(0.98).epsilon(0.001));
}

}  // namespace evictsim::scenarios
