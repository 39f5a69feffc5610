#include <doctest/doctest.h>

#include "tests/lessons/runs.hpp"

// The findings that no built-in scenario shows; library_test.cpp has the others.
namespace evictsim::scenarios {
namespace {

constexpr std::string_view small_cache = R"({
  "settings": {"maxmemory": "8mb", "maxmemory-policy": "allkeys-lru"}, "duration": "1m",
  "families": [{"name": "item", "keys": 100000, "popularity": {"zipf": 0.9}, "rate": 3000, "value_size": 200},
               {"name": "other", "keys": 1, "rate": 0}]})";

ServerFacts facts_with(Changes settings) {
  ServerFacts facts;
  facts.config.maxmemory = gibibytes(1);
  for (const auto& [name, text] : settings) sim::apply_setting(facts.config, *sim::default_version, name, text);
  return facts;
}

}  // namespace

TEST_CASE("risky settings are found without a run") {
  CHECK(found_in(facts_with({{"maxmemory-policy", "allkeys-lru"}})) == "");
  CHECK(found_in(facts_with({{"maxmemory", "0"}})) == "no-memory-limit");
  CHECK(found_in(facts_with({{"maxmemory-policy", "allkeys-lfu"}, {"lfu-decay-time", "0"}})) == "lfu-never-decays");
  CHECK(found_in(facts_with({{"maxmemory-policy", "allkeys-lru"}, {"maxmemory-samples", "1"}})) == "one-sample");
  CHECK(found_in(facts_with({{"maxmemory-policy", "allkeys-lru"}, {"maxmemory-eviction-tenacity", "100"}})) ==
        "unbounded-eviction");
  const Finding slip = findings_of(facts_with({{"maxmemory", "4096"}})).at(0);
  CHECK(slip.message.starts_with("maxmemory 4096 is 4 KB"));
  CHECK(slip.advice.ends_with("4096mb."));
}

TEST_CASE("what INFO says is held against the settings") {
  ServerFacts facts = facts_with({});
  facts.used_memory = mebibytes(1000);
  CHECK(found_in(facts) == "near-refusing-writes");

  facts = facts_with({{"maxmemory-policy", "volatile-lru"}});
  facts.keys = 1000;
  facts.expires = 10;
  CHECK(found_in(facts) == "volatile-few-candidates");

  facts.expires = 1000;
  facts.fragmentation = 1.5;
  CHECK(found_in(facts) == "");
  facts.fragmentation = 1.6;
  CHECK(findings_of(facts).at(0).advice.starts_with("Try activedefrag yes"));
}

TEST_CASE("a healthy run has no findings") {
  for (const char* policy : {"allkeys-lru", "allkeys-lfu", "allkeys-random"})
    CHECK(found_in(run_with(small_cache, {{"maxmemory-policy", policy}})) == "");
  CHECK(found_in(run_with(small_cache, {{"maxmemory", "0"}})) == "");
  CHECK(found_in(run_with(small_cache, {{"maxmemory", "0"}, {"item.ttl", "5s"}})) == "");
  CHECK(found_in(run_with(small_cache, {{"item.ttl", "1h"}, {"maxmemory-policy", "volatile-lru"}})) == "");
  CHECK(found_in(run_with(small_cache, {{"primaries", "3"}})) == "");
}

TEST_CASE("a run names what went wrong") {
  const auto finds = [](const char* id, Changes changes) {
    CHECK(doctest::String{found_in(run_with(small_cache, changes)).c_str()} == doctest::Contains(id));
  };
  finds("maxmemory-unit-slip", {{"maxmemory", "4096"}});
  finds("no-memory-limit", {{"maxmemory", "0"}, {"item.popularity", "unique"}});
  finds("volatile-few-candidates", {{"maxmemory-policy", "volatile-lru"},
                                    {"item.ttl", "1h"},
                                    {"other.popularity", "unique"},
                                    {"other.rate", "300"}});
  finds("locks-or-queues-evicted", {{"item.name", "job:lock:*"}});
  finds("open-to-eviction", {{"other.rate", "100"}, {"other.protect", "true"}});
  finds("big-key-evicts",
        {{"other.rate", "0.1"}, {"other.start", "40s"}, {"other.arrivals", "even"}, {"other.value_size", "1mb"}});
  finds("lru-clock-too-coarse", {{"maxmemory", "2mb"}, {"item.rate", "10000"}, {"duration", "10s"}});
  finds("overloaded", {{"item.rate", "5000000"}, {"item.keys", "100"}, {"duration", "100ms"}});
  finds("hot-node", {{"primaries", "3"}, {"item.hash_tag", "shop"}});
  finds("stampede", {{"item.keys", "100"}, {"item.ttl", "1s"}, {"item.fill_delay", "200ms"}});
  finds("mass-eviction", {{"events", R"([{"at": "40s", "client_buffers": "5mb"}])"}});
  finds("dead-keys-displace-live", {{"item.ttl", "1h"},
                                    {"other.popularity", "unique"},
                                    {"other.rate", "100"},
                                    {"other.value_size", "2kb"},
                                    {"other.ttl", "1s"}});
  finds("table-growth-burst", {{"item.value_size", "10"},
                               {"item.popularity", "unique"},
                               {"item.rate", "1500"},
                               {"other.keys", "30000"},
                               {"other.value_size", "400"},
                               {"other.preload", "true"},
                               {"maxmemory", "17mb"}});
}

TEST_CASE("a word that only contains \"lock\" is no lock") {
  CHECK(found_in(run_with(small_cache, {{"item.name", "block"}})) == "");
}

TEST_CASE("a mass expiry is found even in a series of one row") {
  CHECK(found_in(run_with(R"({"duration": "10s", "interval": "10s",
    "families": [{"name": "a", "keys": 200000, "rate": 0, "preload": true, "ttl": "5s"}]})")) == "mass-expiry");
}

TEST_CASE("a protected key that is lost during the warm-up is still named") {
  CHECK(found_in(run_with(small_cache, {{"warmup", "55s"}, {"other.preload", "true"}, {"other.protect", "true"}})) ==
        "protected-keys-evicted");
}

TEST_CASE("a preload that overflows is no sign of a fast turnover") {
  CHECK(found_in(run_with(small_cache, {{"item.preload", "true"}, {"item.rate", "300"}})) == "");
}

}  // namespace evictsim::scenarios
