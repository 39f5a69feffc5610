#include "scenarios/fields.hpp"

#include <doctest/doctest.h>

#include <fstream>
#include <sstream>

#include "tests/scenarios/refusal.hpp"
#include "workloads/quantities.hpp"

namespace evictsim::scenarios {
namespace {

std::string unspaced(std::string text) {
  std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\n'; });
  return text;
}

void check_refused(const std::string& text, const std::string& words) {
  testing::check_refusal([&] { check(parse_scenario(text, "s.json")); }, words);
}

std::string with_family(const std::string& fields) {
  return R"({"families": [{"name": "a", "keys": 5, "rate": 1, )" + fields + "}]}";
}

}  // namespace

TEST_CASE("a stored scenario of format 1 opens whole, and is written back as it was") {
  std::ostringstream stored;
  stored << std::ifstream{EVICTSIM_SOURCE_FOLDER "/tests/scenarios/format-1.json"}.rdbuf();
  const Scenario scenario = parse_scenario(stored.str(), "format-1.json");
  check(scenario);
  CHECK(unspaced(scenario_text(scenario)) == unspaced(stored.str()));
  CHECK(config_of(scenario).maxmemory == mebibytes(64));
  CHECK(config_of(scenario).maxmemory_samples == 3);
  CHECK(scenario.families[0].bursts[0].every == 10min);
  CHECK(std::get<sim::Restart>(scenario.events[6].action).from == sim::Persistence::aof);
}

TEST_CASE("a scenario typed loosely is the same scenario") {
  const Scenario loose = parse_scenario(R"({ // A comment.
    "Duration": "1h 30 min", "Server": "Redis-7.0", "settings": {"HZ": 20.0, "ActiveRehashing": false, /* "hz": 5 */},
    "warmup": null,  # Another.
    "question": "#1 \"a,] // b",
    "families": {"name": "a", "keys": 1e6, "rate": "2_000", "value-size": "1.5 KB", "ttl": 90, "ttl_jitter": "20%", "preload": "yes"}})",
                                        "");
  const Scenario clean = parse_scenario(
      R"({"question": "\u00231 \"a,\u005D \/\/ b", "duration": "90m", "server": "redis-7.0", "settings": {"hz": "20", "activerehashing": "no"},
    "families": [{"name": "a", "keys": 1000000, "rate": 2000, "value_size": 1536, "ttl": "90s", "ttl_jitter": 0.2, "preload": true}]})",
      "");
  CHECK(scenario_text(loose) == scenario_text(clean));
}

TEST_CASE("a mistake is refused with its place, its cause and the nearest name") {
  check_refused(with_family(R"("ttl_jiter": 0.1)"),
                R"(s.json: /families/0/ttl_jiter: unknown field "ttl_jiter"; did you mean "ttl_jitter"?)");
  check_refused(with_family(R"("ttl": "5gb")"), "/families/0/ttl: got \"5gb\"; expected a time");
  check_refused(with_family(R"("value_size": "1gb")"), "expected a size from 0 to 512mb");
  check_refused(with_family(R"("ttl_jitter": 20)"), "expected a share up to 1");
  check_refused(with_family(R"("mix": {"gett": 1})"), "did you mean \"get\"?");
  check_refused(with_family(R"("popularity": {"zipf": 1, "hot": []})"), "one of: zipf, hot");
  check_refused(with_family(R"("value_size": null)"), "leave the field out");
  check_refused(with_family(R"("popularity": {"zipf": null})"), "one of: zipf, hot");
  check_refused(with_family(R"("elements": 9)"), "only a collection has elements");
  check_refused(with_family(R"("same_keys_as": "b")"), "/same_keys_as: no such family");
  check_refused(with_family(R"("rate": 2)"), "\"rate\" is given twice");
  check_refused(R"({"families": [{"name": "a", "keys": 5}]})", "/families/0: \"rate\" is missing");
  check_refused(R"({"trace": "t", "settings": {"maxmemory-sample": 5}})", "did you mean \"maxmemory-samples\"?");
  check_refused(R"({"trace": "t", "settings": {"active-expire-effort": 11}})",
                "/settings/active-expire-effort: active-expire-effort is \"11\"");
  check_refused(
      R"({"trace": "t", "server": "redis-5.0", "events": [{"at": 1, "settings": {"active-expire-effort": 2}}]})",
      "redis-5.0 has no setting");
  check_refused(R"({"trace": "t", "events": [{"at": 1}]})", "/events/0: expected \"at\" and one action");
  check_refused(R"({"trace": "t", "events": [{"at": 1, "failover": true}]})", "needs a replica");
  check_refused("{\n/* a\n*/ 'seed': 1}", "s.json:3: not valid JSON: text must stand in straight double quotes");
  check_refused("{\n\"families\": [", "s.json:2: not valid JSON");
  check_refused(R"({"a_new_field": 1, "format": 2})", "use a newer evictsim");
}

TEST_CASE("a scenario past a limit is refused") {
  check_refused(std::string(100'000, '['), "nested over 32 deep");
  check_refused(R"({"trace": "t", "duration": "1d", "interval": "1ms"})", "the limit is 200000");
  std::string families = R"({"families": [)";
  for (int index = 0; index <= sim::max_families; ++index) families += R"({"name": "a", "rate": 0},)";
  families.back() = ']';
  check_refused(families + "}", "the limit is 4096");
}

TEST_CASE("set_field reaches settings, fields, and families under every alternative") {
  Scenario scenario{.families = {{.name = "a.b"}, {.name = "c"}}};
  scenario.alternatives = {scenario.families};
  for (const auto& [name, value] : {std::pair{"hz", "50"},
                                    {"server", "redis-8.8"},
                                    {"host.ram", "2gb"},
                                    {"host.fragmentation", "2"},
                                    {"a.b.popularity.zipf", "0.7"},
                                    {"*.rate", "5"}})
    set_field(scenario, name, value, "--set");
  CHECK(config_of(scenario).hz == 50);
  CHECK(scenario.version->name == "redis-8.8");
  CHECK(scenario.host.ram == gibibytes(2));
  CHECK(scenario.host.fragmentation == 2);
  CHECK(std::get<workloads::Zipf>(scenario.alternatives[0][0].popularity).exponent == 0.7);
  CHECK(scenario.families[1].rate == 5);
  testing::check_refusal([&] { set_field(scenario, "maxmemroy", "1", "--set"); }, "did you mean \"maxmemory\"?");
}

TEST_CASE("durations and sizes are written as they are read") {
  for (const Duration span : {0ns, 1ns, Duration{1500ms}, Duration{90min}, Duration{48h}})
    CHECK(workloads::parse_duration(workloads::duration_text(span)) == span);
  CHECK(workloads::parse_size("1g") == Bytes{1'000'000'000});
  CHECK(workloads::size_text(mebibytes(1536)) == "1536mb");
  for (const char* wrong : {"", "h", "-1s", "1h30", "nan", "1e30d"})
    CHECK_THROWS_AS((void)workloads::parse_duration(wrong), std::invalid_argument);
}

TEST_CASE("setting one member leaves the others as they were") {
  Scenario scenario = parse_scenario(R"({"settings": {"maxmemory": "1gb"}, "evidence": {"notes": ["Kept."]},
    "families": [{"name": "a", "keys": 1, "rate": 1, "mix": {"get": 9, "set": 1}}]})",
                                     "test");
  for (const auto& [name, value] : {std::pair{"settings.hz", "50"},
                                    {"a.mix.set", "2"},
                                    {"evidence.Largest-Maxmemory", "1mb"},
                                    {"evidence.largest_maxmemory", "2mb"}})
    set_field(scenario, name, value, "--set");
  CHECK(config_of(scenario).maxmemory == gibibytes(1));
  CHECK(config_of(scenario).hz == 50);
  CHECK(scenario.families[0].mix.size() == 2);
  CHECK(scenario.evidence.notes == std::vector<std::string>{"Kept."});
  testing::check_refusal([&] { set_field(scenario, "hz.x", "1", "--set"); }, "hz has no fields");
}

}  // namespace evictsim::scenarios
