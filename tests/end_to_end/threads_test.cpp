#include <doctest/doctest.h>
#include <fmt/format.h>

#include <array>
#include <random>

#include "sim/policies.hpp"
#include "sim/versions.hpp"
#include "tests/support/program.hpp"

namespace evictsim::testing {
namespace {

/// A random deployment, workload and events, as the text of a scenario.
class RandomScenario {
 public:
  explicit RandomScenario(std::uint64_t seed) : random_{seed} {}

  std::string draw(const sim::Version& version) {
    const sim::Policy* policy = nullptr;
    do policy = &any_of(sim::policies);
    while (!version.offers(*policy));
    // Each draw has a statement of its own, as arguments are evaluated in any order.
    std::string text = fmt::format(R"({{"server": "{}", "duration": "60s", "seed": {}, )", version.name, below(1000));
    text += any_of(std::array{"", R"("primaries": 3, )", R"("sample": 0.25, )"});
    text += fmt::format(R"("settings": {{"maxmemory": "{}mb", "maxmemory-policy": "{}", "repl-backlog-size": "16kb"}},
                           "replication": {{"replicas": 1}}, "families": [)",
                        2 + below(3), policy->name);
    for (std::uint64_t family = 1 + below(3); family-- > 0;) text += draw_family(family);
    text += R"(], "events": [)";
    for (std::uint64_t events = 1 + below(3); events > 0; --events) text += draw_event();
    return text + "]}";
  }

 private:
  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }

  template <class Items>
  const Items::value_type& any_of(const Items& items) {
    return items[below(items.size())];
  }

  std::string draw_family(std::uint64_t number) {
    static constexpr std::array popularities{R"("uniform")", R"({"zipf": 0.9})", R"({"zipf": 1.2})", R"("sequential")"};
    static constexpr std::array extras{"", R"("ttl": "10s", "ttl_jitter": 0.3)", R"("ttl": "20s", "preload": true)",
                                       R"("mix": {"get": 8, "set": 2, "del": 1})", R"("type": "hash", "elements": 5)"};
    std::string text = fmt::format(R"({{"name": "f{}", "keys": {}, )", number, 5000 + below(50'000));
    text += fmt::format(R"("rate": {}, )", 500 + below(3000));
    text += fmt::format(R"("popularity": {}, )", any_of(popularities));
    return text + any_of(extras) + "},";
  }

  std::string draw_event() {
    static constexpr std::array actions{R"("settings": {"maxmemory": "1800kb", "hz": 50})",
                                        R"("load": {"family": "f0", "keys": 3000})",
                                        R"("flush": true)",
                                        R"("scan": {"count": 100, "pause": "50ms", "repeats": true})",
                                        R"("client_buffers": "300kb")",
                                        R"("fork": {"lasts": "9s"})",
                                        R"("restart": {"from": "rdb", "downtime": "2s"})",
                                        R"("failover": true)"};
    const std::uint64_t second = 1 + below(55);
    return fmt::format(R"({{"at": {}, {}}},)", second, any_of(actions));
  }

  std::mt19937_64 random_;
};

}  // namespace

TEST_CASE("the thread count changes nothing, whatever the scenario, the version and the events") {
  static constexpr std::array studies{"compare --vary hz=5,10,20,40 --seeds 3", "size --require 'hit_rate>=0.3'",
                                      "tune --seeds 1 --require 'hit_rate>=0.1'"};
  const ScratchFolder folder;
  for (std::uint64_t seed = 0; seed < 2 * sim::versions.size(); ++seed) {
    const std::string scenario = RandomScenario{seed}.draw(sim::versions[seed % sim::versions.size()]);
    CAPTURE(seed);
    CAPTURE(scenario);
    folder.write("s.json", scenario);
    for (const std::string_view command : {"run", studies[seed % studies.size()]}) {
      CAPTURE(command);
      const Finished alone = shell(folder, fmt::format("evictsim {} s.json --format json --threads 1", command));
      REQUIRE_MESSAGE(alone.status <= 1, alone.err);
      CHECK((shell(folder, fmt::format("evictsim {} s.json --format json --threads 5", command)).out == alone.out));
    }
  }
}

}  // namespace evictsim::testing
