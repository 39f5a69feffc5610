#include "live/validate.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include "scenarios/fields.hpp"
#include "scenarios/library.hpp"
#include "tests/fidelity/servers.hpp"

namespace evictsim::testing {
namespace {

void check_agreement(const RealServer& server, std::string_view json) {
  const live::Validation validation = live::validate(scenarios::parse_scenario(json, "test"), server.binary);
  CHECK(validation.scenario.version == server.version);
  CHECK(validation.scenario.allocator == server.allocator);
  for (const live::Check& check : validation.checks) {
    INFO(server.version->name, ": ", check.name, " is off by ", check.error.value);
    CHECK(check.passes());
  }
}

}  // namespace

TEST_CASE("a cache that evicts and expires agrees with every real server") {
  for (const RealServer& server : real_servers())
    check_agreement(server, R"({"format": 1, "duration": "30s",
      "settings": {"maxmemory": "8mb", "maxmemory-policy": "allkeys-lfu"},
      "families": [
        {"name": "page", "keys": 100000, "popularity": {"zipf": 0.9}, "rate": 8000, "value_size": 300},
        {"name": "session", "popularity": "unique", "rate": 1000, "mix": {"set": 1}, "ttl": "2s"}]})");
}

TEST_CASE("built-in scenarios agree with real servers") {
  const auto built_in = [](std::string_view name) {
    return workloads::find_file(scenarios::library_files(), name)->text;
  };
  for (const RealServer& server : real_servers()) check_agreement(server, built_in("late-notifications"));
  for (const std::string_view name : {"mass-expiry-versions", "noeviction"}) {
    CAPTURE(name);
    check_agreement(debian_server(), built_in(name));
  }
}

TEST_CASE("events, collections, databases and late fills agree with a real server") {
  constexpr std::string_view scenario = R"({{"format": 1, "duration": "20s",
    "settings": {{"maxmemory": "12mb", "maxmemory-policy": "allkeys-lru", "latency-tracking": "no"}},
    "families": [
      {{"name": "page", "keys": 100000, "popularity": {{"zipf": 0.8}}, "rate": 8000, "value_size": 500,
       "fill_delay": "50ms"}},
      {{"name": "token", "popularity": "unique", "rate": 200, "mix": {{"set": 1}}, "ttl": "1s"}},
      {{"name": "cart", "keys": 5000, "popularity": "uniform", "rate": 500, "type": "hash", "elements": 8,
       "value_size": 20, "database": 1, "mix": {{"get": 2, "push": 1, "pop": 1}}}}],
    "events": [{{"at": "12.5s", {}}}]}})";
  for (const std::string_view action :
       {R"("settings": {"maxmemory": "4mb"})", R"("flush": {"database": 1})", R"("scan": {"count": 200})",
        R"("client_buffers": "8mb")", R"("fork": {"lasts": "3s"})", R"("restart": {"from": "rdb", "downtime": "2s"})",
        R"("restart": {"from": "aof"})"}) {
    CAPTURE(action);
    check_agreement(debian_server(), fmt::format(scenario, action));
  }
}

TEST_CASE("what one server cannot play is refused by name, before the binary is looked for") {
  const auto validate = [](std::string_view more) {
    const std::string json = fmt::format(
        R"({{"format": 1, "families": [{{"name": "a", "keys": 9, "popularity": "uniform", "rate": 1}}], {}}})", more);
    static_cast<void>(live::validate(scenarios::parse_scenario(json, "test"), "/no/such/server"));
  };
  CHECK_THROWS_WITH(validate(R"("primaries": 3)"), doctest::Contains{"cannot play a cluster"});
  CHECK_THROWS_WITH(validate(R"("replication": {"replicas": 1})"), doctest::Contains{"cannot play replicas"});
  CHECK_THROWS_WITH(validate(R"("settings": {"maxmemory-policy": "belady"})"), doctest::Contains{"yardstick belady"});
  CHECK_THROWS_WITH(validate(R"("duration": "3000d")"), doctest::Contains{"too big to validate"});
}

}  // namespace evictsim::testing
