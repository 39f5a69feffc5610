#include "scenarios/studies/fit/fit.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "scenarios/fields.hpp"
#include "tests/fidelity/servers.hpp"
#include "tests/fidelity/watched_node.hpp"

namespace evictsim::testing {
namespace {

constexpr Bytes fitted_node_size = mebibytes(12);

struct FitCase {
  std::string_view name;
  Duration turnover;  ///< Roughly the idle time at which the full node evicts.
  std::string_view families;
  std::string_view settings = R"("maxmemory-policy": "allkeys-lru")";
};

constexpr std::array fit_cases{
    FitCase{"Zipf 0.7", 15s,
            R"({"name": "item", "keys": 150000, "popularity": {"zipf": 0.7}, "rate": 1000, "value_size": 700})"},
    FitCase{"Zipf 1.05", 40s,
            R"({"name": "item", "keys": 400000, "popularity": {"zipf": 1.05}, "rate": 1200, "value_size": 700})"},
    FitCase{"uniform", 20s,
            R"({"name": "item", "keys": 33000, "popularity": "uniform", "rate": 900, "value_size": 700})"},
    FitCase{
        "hot set", 30s,
        R"({"name": "item", "keys": 100000, "popularity": {"hot": {"keys": 0.03, "requests": 0.6}}, "rate": 1000, "value_size": 700})"},
    FitCase{
        "drift", 30s,
        R"({"name": "item", "keys": 200000, "popularity": {"zipf": 0.95}, "drift": 40, "rate": 1200, "value_size": 700})"},
    FitCase{
        "TTLs near the eviction age", 30s,
        R"({"name": "item", "keys": 90000, "popularity": {"zipf": 0.85}, "rate": 1000, "value_size": 700, "ttl": "50s", "ttl_jitter": 0.4})"},
    FitCase{"one-off reads", 25s,
            R"({"name": "item", "keys": 20000, "popularity": {"zipf": 0.9}, "rate": 700, "value_size": 700},
               {"name": "report", "popularity": "unique", "rate": 300, "value_size": 700})"},
    FitCase{
        "three families of many sizes", 25s,
        R"({"name": "page", "keys": 120000, "popularity": {"zipf": 0.9}, "rate": 700, "ttl": "2m", "ttl_jitter": 0.3,
                "value_size": {"lognormal": {"median": 700, "sigma": 0.7}}},
               {"name": "user", "keys": 4000, "popularity": {"zipf": 0.5}, "rate": 300, "value_size": 200},
               {"name": "log", "popularity": "unique", "rate": 80, "mix": {"set": 1}, "ttl": "1h", "value_size": 400})"},
    FitCase{"overwrites and deletes", 25s,
            R"({"name": "item", "keys": 80000, "popularity": {"zipf": 0.8}, "rate": 1000, "value_size": 700,
                "mix": {"get": 0.85, "set": 0.12, "del": 0.03}})"},
    FitCase{
        "volatile-lru, 3 samples", 30s,
        R"({"name": "item", "keys": 100000, "popularity": {"zipf": 0.9}, "rate": 900, "value_size": 700, "ttl": "1d"},
               {"name": "config", "keys": 1000, "popularity": "uniform", "rate": 200, "value_size": 100})",
        R"("maxmemory-policy": "volatile-lru", "maxmemory-samples": 3)"},
};

struct Prediction {
  double hit_rate = 0;
  double low = 0;
  double high = 0;

  [[nodiscard]] bool covers(double truth) const { return low <= truth && truth <= high; }
};

/// What `run` answers from the scenario as it is written to a file.
Prediction predicted_at(const scenarios::Fit& fit, Bytes maxmemory) {
  scenarios::Scenario scenario = scenarios::parse_scenario(scenario_text(fit.scenario), "fitted");
  scenario.settings.push_back({.name = "maxmemory", .text = std::to_string(maxmemory.count)});
  const scenarios::Result result = run(scenario);
  Prediction prediction{result.settled_hit_rate, result.settled_hit_rate, result.settled_hit_rate};
  for (const scenarios::Result& other : result.alternatives) {
    prediction.low = std::min(prediction.low, other.settled_hit_rate);
    prediction.high = std::max(prediction.high, other.settled_hit_rate);
  }
  return prediction;
}

}  // namespace

TEST_CASE("fit answers within 1.5 points from INFO and a dump, and with a covering range from INFO alone") {
  int covered = 0;
  std::string table =
      "\n| Workload | Server | Real: full, half, quarter | Error with a dump | INFO alone: half | INFO alone: double "
      "|\n";
  for (const FitCase& each : fit_cases) {
    CAPTURE(each.name);
    const RealServer& real = real_servers()[(&each - fit_cases.data()) % real_servers().size()];
    const scenarios::Scenario truth = scenarios::parse_scenario(
        fmt::format(R"({{"format": 1, "duration": "1d", "settings": {{"maxmemory": {}, {}}}, "families": [{}]}})",
                    fitted_node_size.count, each.settings, each.families),
        "truth");
    WatchedNode node{real.binary, truth};
    node.run_for(3 * each.turnover);
    const std::string first_reply = node.info("all");
    const double at_full = node.run_for(2 * each.turnover + 430ms);
    const auto info = workloads::read_info(workloads::InputFile{"info", first_reply + node.info("all")});

    scenarios::Scenario server{
        .version = info.facts.version, .settings = truth.settings, .startup_memory = info.facts.startup_memory};
    workloads::Keys keys;
    workloads::DumpReader dump{workloads::InputFile{node.save()}, keys};
    if (info.facts.allocator) server.allocator = *info.facts.allocator, server.allocator_origin = "info";
    const scenarios::Fit with_dump = fit_server(server, info, scenarios::FitDump{dump, keys});
    const scenarios::Fit info_alone = fit_server(server, info, std::nullopt);
    CHECK(with_dump.method == scenarios::FitMethod::idle_times);
    CHECK(with_dump.agrees);
    CHECK(info_alone.agrees);

    const double at_double = node.hit_rate_at(fitted_node_size * 2, 4 * each.turnover, 2 * each.turnover);
    // A node that is shrunk in place keeps its large tables, so these start anew.
    const auto on_new_node = [&](int parts) {
      return WatchedNode{real.binary, truth}.hit_rate_at(fitted_node_size / parts, 2 * each.turnover / parts,
                                                         2 * each.turnover);
    };
    const double at_half = on_new_node(2);
    const double at_quarter = on_new_node(4);
    std::string errors;
    for (const auto& [parts, hit_rate] : {std::pair{1, at_full}, {2, at_half}, {4, at_quarter}}) {
      CAPTURE(parts);
      const double error = predicted_at(with_dump, fitted_node_size / parts).hit_rate - hit_rate;
      CHECK(std::abs(error) <= 0.015);
      errors += fmt::format("{}{:+.1f}", parts == 1 ? "" : ", ", 100 * error);
    }
    const Prediction half = predicted_at(info_alone, fitted_node_size / 2);
    const Prediction twice = predicted_at(info_alone, fitted_node_size * 2);
    covered += half.covers(at_half) && twice.covers(at_double) ? 1 : 0;
    table +=
        fmt::format("| {} | {} | {:.1f}, {:.1f}, {:.1f} | {} | {:.1f} to {:.1f} | {:.1f} to {:.1f} (real {:.1f}) |\n",
                    each.name, real.version->name, 100 * at_full, 100 * at_half, 100 * at_quarter, errors,
                    100 * half.low, 100 * half.high, 100 * twice.low, 100 * twice.high, 100 * at_double);
  }
  MESSAGE(table);
  CHECK(covered >= 8);
}

}  // namespace evictsim::testing
