#include "scenarios/studies/fit/fit.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "live/replay.hpp"
#include "scenarios/fields.hpp"
#include "tests/fidelity/servers.hpp"

namespace evictsim::testing {
namespace {

struct FitCase {
  std::string_view name;
  Duration turnover;  ///< Roughly the idle time at which the full node evicts.
  std::string_view families;
  Duration slow_start{};  ///< How long a new server of any size takes to settle, where that is not set by eviction.
  std::string_view settings = R"("maxmemory-policy": "allkeys-lru")";
};

constexpr std::array fit_cases{
    FitCase{"Zipf 0.7", 15s,
            R"({"name": "item", "keys": 450000, "popularity": {"zipf": 0.7}, "rate": 3000, "value_size": 200})"},
    FitCase{"Zipf 1.05", 40s,
            R"({"name": "item", "keys": 1200000, "popularity": {"zipf": 1.05}, "rate": 3600, "value_size": 200})"},
    FitCase{"uniform", 20s,
            R"({"name": "item", "keys": 99000, "popularity": "uniform", "rate": 2700, "value_size": 200})"},
    FitCase{
        "hot set", 30s,
        R"({"name": "item", "keys": 300000, "popularity": {"hot": {"keys": 0.03, "requests": 0.6}}, "rate": 3000, "value_size": 200})"},
    FitCase{
        "drift", 30s,
        R"({"name": "item", "keys": 600000, "popularity": {"zipf": 0.95}, "drift": 120, "rate": 3600, "value_size": 200})"},
    FitCase{
        "TTLs near the eviction age", 30s,
        R"({"name": "item", "keys": 270000, "popularity": {"zipf": 0.85}, "rate": 3000, "value_size": 200, "ttl": "50s", "ttl_jitter": 0.4})",
        100s},
    FitCase{"one-off reads", 25s,
            R"({"name": "item", "keys": 60000, "popularity": {"zipf": 0.9}, "rate": 2100, "value_size": 200},
               {"name": "report", "popularity": "unique", "rate": 900, "value_size": 200})"},
    FitCase{
        "three families of many sizes", 25s,
        R"({"name": "page", "keys": 360000, "popularity": {"zipf": 0.9}, "rate": 2100, "ttl": "2m", "ttl_jitter": 0.3,
                "value_size": {"lognormal": {"median": 200, "sigma": 0.7}}},
               {"name": "user", "keys": 12000, "popularity": {"zipf": 0.5}, "rate": 900, "value_size": 60},
               {"name": "log", "popularity": "unique", "rate": 240, "mix": {"set": 1}, "ttl": "1h", "value_size": 400})"},
    FitCase{"overwrites and deletes", 25s,
            R"({"name": "item", "keys": 240000, "popularity": {"zipf": 0.8}, "rate": 3000, "value_size": 200,
                "mix": {"get": 0.85, "set": 0.12, "del": 0.03}})"},
    FitCase{
        "volatile-lru, 3 samples", 30s,
        R"({"name": "item", "keys": 300000, "popularity": {"zipf": 0.9}, "rate": 2700, "value_size": 200, "ttl": "1d"},
               {"name": "config", "keys": 3000, "popularity": "uniform", "rate": 600, "value_size": 100})",
        25s, R"("maxmemory-policy": "volatile-lru", "maxmemory-samples": 3)"},
};

/// The case's traffic over `scale` times the keys, and so with all that happens to them that many times slower.
scenarios::Scenario truth_of(const FitCase& traffic, const RealServer& real, Bytes maxmemory, int scale) {
  scenarios::Scenario scenario = scenarios::parse_scenario(
      fmt::format(
          R"({{"format": 1, "server": "{}", "duration": "1d", "settings": {{"maxmemory": {}, {}}}, "families": [{}]}})",
          real.version->name, maxmemory.count, traffic.settings, traffic.families),
      "truth");
  for (workloads::Family& family : scenario.families) {
    family.keys *= scale;
    if (const double ttl = workloads::mean_of(family.ttl); ttl > 0) family.ttl = ttl * scale;
  }
  return scenario;
}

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

/// A new real server under a case's traffic. Its keys have no prefixes, so fit gets no help from families.
class RealNode {
 public:
  RealNode(const FitCase& traffic, Bytes maxmemory, int scale = 1)
      : real_{real_servers()[(&traffic - fit_cases.data()) % real_servers().size()]},
        scenario_{truth_of(traffic, real_, maxmemory, scale)},
        source_{open_requests(scenario_)},
        replay_{real_.binary, make_setup(scenario_)} {}

  /// The hit rate of `span`, after `settling`. INFO is read before and after it.
  double measure(Duration settling, Duration span) {
    const live::Observation before = run_for(settling);
    return run_for(span).since(before).hit_rate();
  }

  scenarios::Fit fit(bool with_dump) {
    const workloads::InfoHistory info = workloads::read_info(workloads::InputFile{"info", replies_});
    const scenarios::Scenario server{.version = info.facts.version,
                                     .allocator = info.facts.allocator.value_or(sim::Allocator::jemalloc),
                                     .settings = scenario_.settings,
                                     .startup_memory = info.facts.startup_memory};
    if (!with_dump) return fit_server(server, info, std::nullopt);
    live::Connection{replay_.server()}.call({"SAVE"});
    workloads::Keys keys;
    workloads::DumpReader dump{workloads::InputFile{replay_.server().folder() / "dump.rdb"}, keys};
    return fit_server(server, info, scenarios::FitDump{dump, keys});
  }

  [[nodiscard]] std::string_view version() const { return real_.version->name; }

 private:
  live::Observation run_for(Duration span) {
    for (now_ += span; unsent_.empty() || unsent_.front().at < now_;) {
      if (unsent_.empty()) unsent_ = source_->next_batch();
      const std::size_t due = std::ranges::lower_bound(unsent_, now_, {}, &sim::Request::at) - unsent_.begin();
      replay_.serve(unsent_.first(due));
      unsent_ = unsent_.subspan(due);
    }
    const live::Observation counters = replay_.read(now_);
    replies_ += live::Connection{replay_.server()}.call({"INFO", "all"}).text;
    return counters;
  }

  const RealServer& real_;
  scenarios::Scenario scenario_;
  std::unique_ptr<workloads::RequestSource> source_;
  live::Replay replay_;
  std::span<const sim::Request> unsent_;
  Instant now_;
  std::string replies_;
};

}  // namespace

TEST_CASE("from two INFO replies and a dump, fit gives the hit rate within 1.5 points, down to a quarter of the size") {
  // Chance in the idle times, and the lateness of the server's clock, weigh less on a larger, slower node.
  constexpr int scale = 3;
  constexpr Bytes size = mebibytes(16) * scale;
  std::string table = "\n| Workload | Server | Real: full, half, quarter | Error |\n";
  for (const FitCase& each : fit_cases) {
    CAPTURE(each.name);
    const Duration turnover = each.turnover * scale;
    const Duration slow_start = each.slow_start * scale;
    const auto settled_at = [&](int parts) {
      return RealNode{each, size / parts, scale}.measure(std::max(3 * turnover / 2 / parts, slow_start),
                                                         std::max(turnover / 4, slow_start / 3));
    };
    RealNode node{each, size, scale};
    const double at_full = node.measure(std::max(2 * turnover, slow_start), turnover / 2 + 430ms);
    const scenarios::Fit fit = node.fit(true);
    CHECK(fit.method == scenarios::FitMethod::idle_times);
    CHECK(fit.agrees);
    std::vector<double> real;
    std::vector<double> errors;
    for (const int parts : {1, 2, 4}) {
      CAPTURE(parts);
      real.push_back(100 * (parts == 1 ? at_full : settled_at(parts)));
      errors.push_back(100 * predicted_at(fit, size / parts).hit_rate - real.back());
      CHECK(std::abs(errors.back()) <= 1.5);
    }
    table += fmt::format("| {} | {} | {:.1f} | {:+.1f} |\n", each.name, node.version(), fmt::join(real, ", "),
                         fmt::join(errors, ", "));
  }
  MESSAGE(table);
}

TEST_CASE("from INFO alone, fit's range covers the hit rate at half and at double in at least 8 of 10 workloads") {
  constexpr Bytes size = mebibytes(4);
  int covered = 0;
  std::string table = "\n| Workload | Real | Range at half (real) | Range at double (real) |\n";
  for (const FitCase& each : fit_cases) {
    CAPTURE(each.name);
    const Duration turnover = each.turnover / 5;
    RealNode node{each, size};
    table += fmt::format("| {} | {:.1f} |", each.name, 100 * node.measure(2 * turnover, 2 * turnover));
    const scenarios::Fit fit = node.fit(false);
    CHECK(fit.agrees);
    bool covers_both = true;
    for (const auto& [other, settling] : {std::pair{size / 2, turnover}, {size * 2, 4 * turnover}}) {
      const double real = RealNode{each, other}.measure(settling, 2 * turnover);
      const Prediction range = predicted_at(fit, other);
      covers_both = covers_both && range.covers(real);
      table += fmt::format(" {:.1f} to {:.1f} ({:.1f}) |", 100 * range.low, 100 * range.high, 100 * real);
    }
    covered += covers_both ? 1 : 0;
    table += '\n';
  }
  MESSAGE(table);
  CHECK(covered >= 8);
}

}  // namespace evictsim::testing
