#include "scenarios/studies/size.hpp"

#include <doctest/doctest.h>

#include <cmath>

#include "tests/scenarios/studies.hpp"

namespace evictsim::scenarios {

TEST_CASE("size draws its curve from a thin sample of millions of keys, and finds the answer") {
  const Sizing sizing = answered(
      find_size, study_of(R"({"settings": {"maxmemory-policy": "allkeys-random"}, "duration": "5m", "sample": 0.001,
    "families": [{"name": "a", "keys": 100000000, "rate": 1000000}]})",
                          {}, {"hit_rate>=0.2"}));
  CHECK(sizing.curve_plan.sampling > sizing.plan.sampling);
  CHECK(sizing.rows[0].main().answer->run["keys"] == doctest::Approx(20e6).epsilon(0.04));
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

TEST_CASE("sizes past the answer that fail only when abridged are run whole, once") {
  const auto point = [](std::int64_t megabytes, bool passes, bool is_abridged) {
    SizePoint made{.maxmemory = mebibytes(megabytes)};
    if (!passes) made.failures = {"too many misses"};
    made.run.is_extended = is_abridged;
    return made;
  };
  const SizeSearch search{
      .rough = {point(50, false, true), point(110, false, true), point(150, false, true), point(200, true, true),
                point(250, false, false), point(300, false, true), point(400, false, true)},
      .exact = {point(100, true, false), point(300, true, false)}};
  CHECK(search.doubtful_sizes() == std::vector{mebibytes(150), mebibytes(400)});
}

TEST_CASE("size holds its limit through an event that would change it") {
  Study study = study_of(uniform_reads, {}, {"hit_rate>=50%"});
  study.scenario.warmup = 20s;
  study.scenario.events.push_back({time_zero + 1s, SettingValues{{"maxmemory", "1gb"}}});
  CHECK(answered(find_size, study).rows[0].main().answer->run["keys"] == doctest::Approx(10'000).epsilon(0.03));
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

}  // namespace evictsim::scenarios
