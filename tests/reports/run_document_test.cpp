#include <doctest/doctest.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "reports/documents/run.hpp"
#include "reports/writers/writers.hpp"
#include "tests/lessons/runs.hpp"

namespace evictsim::reports {
namespace {

/// One read a second of one key, which lives for a little under ten.
constexpr std::string_view one_key = R"({"duration": "30s", "interval": "10s",
  "families": [{"name": "page", "keys": 1, "rate": 1, "arrivals": "even", "ttl": "9500ms"}]})";

nlohmann::json json_of(const scenarios::Result& result) {
  return nlohmann::json::parse(write_json(run_document(result), {}));
}

}  // namespace

TEST_CASE("a run's JSON has the names of format 1") {
  const auto json = json_of(scenarios::run_with(one_key));
  for (const char* name : {"format", "server", "settings", "seed", "totals", "series", "families", "findings"})
    CHECK_MESSAGE(json.contains(name), name);
  for (const char* name :
       {"time", "keyspace_hits", "keyspace_misses", "evicted_keys", "expired_keys", "rejected_writes",
        "expire_cycle_cpu_milliseconds", "keys", "used_memory", "stale_keys", "stale_bytes"}) {
    CHECK(json["series"][0].at(name).is_number());
    CHECK(json["totals"].at(name).is_number());
  }
  for (const char* name : {"settled_hit_rate", "peak_misses_per_s", "latency_max_ms"})
    CHECK(json["totals"].at(name).is_number());
  CHECK(json["series"].size() == 3);
  CHECK(json["families"]["page"]["hit_rate"] == 0.9);
  CHECK(json["totals"]["first_eviction_s"].is_null());
}

TEST_CASE("a cluster's report names the node that holds the hash tag") {
  // CLUSTER KEYSLOT foo is 12182, in the last third of the slots.
  const auto result = scenarios::run_with(one_key, {{"primaries", "3"}, {"page.hash_tag", "foo"}});
  CHECK(json_of(result)["hottest_node"] == 3);
  CHECK(write_text(run_document(result), {}).contains("3 (hottest)"));
}

TEST_CASE("a followed key's story says why it vanished") {
  scenarios::Scenario scenario = scenarios::parse_scenario(one_key, "test");
  scenario.follow = "page:1";
  const auto story = json_of(scenarios::run(scenario))["story"];
  CHECK(story[1]["event"] == "created");
  CHECK(story[2]["times"] == 9);
  CHECK(story[3]["event"] == "expired_actively");
}

TEST_CASE("a verdict gives no figure for a size that the evidence does not cover") {
  const auto result = scenarios::run_with(one_key, {{"evidence.largest_maxmemory", "8mb"}, {"maxmemory", "16mb"}});
  CHECK(run_document(result).verdict.starts_with("The evidence cannot tell"));
}

TEST_CASE("a script that reads a stored result of format 1 finds all of it in today's") {
  const auto stored =
      nlohmann::json::parse(std::ifstream{EVICTSIM_SOURCE_FOLDER "/tests/reports/result-format-1.json"}).flatten();
  const auto today = json_of(scenarios::run_with(one_key)).flatten();
  CHECK(stored.at("/families/page/hit_rate") == today.at("/families/page/hit_rate"));
  for (const auto& member : stored.items()) {
    CAPTURE(member.key());
    REQUIRE(today.contains(member.key()));
    CHECK(std::string{today[member.key()].type_name()} == member.value().type_name());
  }
}

TEST_CASE("a verdict gives the highest peak of misses of any fitted workload") {
  scenarios::Scenario scenario = scenarios::parse_scenario(one_key, "test");
  scenario.alternatives = {scenario.families};
  scenario.alternatives[0][0].popularity = workloads::Unique{};
  scenario.alternatives[0][0].rate = 50;
  CHECK(run_document(scenarios::run(scenario)).verdict.contains("up to 50 misses"));
}

}  // namespace evictsim::reports
