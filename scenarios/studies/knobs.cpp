#include "scenarios/studies/knobs.hpp"

#include <algorithm>
#include <cmath>

namespace evictsim::scenarios {
namespace {

/// What a run shows of where its trouble can lie.
struct Symptoms {
  bool is_full = false;
  bool samples = false;
  bool counts_frequency = false;
  bool expires = false;
};

struct Knob {
  std::string_view setting;
  bool Symptoms::* matters_if;
  std::array<int, 4> values;
};

constexpr std::array knobs{
    Knob{"maxmemory-samples", &Symptoms::samples, {3, 5, 10, 20}},
    Knob{"lfu-log-factor", &Symptoms::counts_frequency, {1, 3, 10, 100}},
    Knob{"lfu-decay-time", &Symptoms::counts_frequency, {1, 3, 10, 60}},
    Knob{"hz", &Symptoms::expires, {10, 25, 50, 100}},
    Knob{"active-expire-effort", &Symptoms::expires, {1, 3, 6, 10}},
    Knob{"maxmemory-eviction-tenacity", &Symptoms::is_full, {0, 5, 10, 30}},
};

// A number is changed with one command and is easy to undo. A policy alters which keys die. Jitter needs a release of
// the application.
constexpr double policy_disruption = 2;
constexpr double jitter_disruption = 3;

void add_setting_turns(const Scenario& scenario, const Measurement& run, std::vector<Turn>& turns) {
  const sim::Config config = config_of(scenario);
  const sim::Policy& own = config.maxmemory_policy;
  const bool is_full = run.fills_memory();
  const Symptoms symptoms{.is_full = is_full,
                          .samples = is_full && own.ranking != sim::Ranking::random,
                          .counts_frequency = is_full && own.ranking == sim::Ranking::frequency,
                          .expires = run["expired_keys"] + run["stale_keys"] > 0};
  for (const sim::Policy& policy : sim::policies) {
    if (!is_full || policy == own || policy.is_yardstick() || policy.keys == sim::KeySet::none ||
        !scenario.version->offers(policy))
      continue;
    turns.push_back(
        {{"maxmemory-policy", std::string{policy.name}}, policy_disruption + (policy.keys == own.keys ? 0 : 0.5)});
  }
  for (const std::string_view name :
       {"lazyfree-lazy-eviction", "lazyfree-lazy-expire", "lazyfree-lazy-server-del", "lazyfree-lazy-user-del"}) {
    const sim::Setting& setting = *sim::find_setting(name);
    if (run.count_findings("big-key-stall") > 0 && setting.exists_in(*scenario.version) &&
        setting_text(config, setting) == "no")
      turns.push_back({{std::string{name}, "yes"}, 1});
  }
  for (const Knob& knob : knobs) {
    const sim::Setting& setting = *sim::find_setting(knob.setting);
    if (!(symptoms.*knob.matters_if) || !setting.exists_in(*scenario.version)) continue;
    const auto current = static_cast<double>(config.*std::get<std::int64_t sim::Config::*>(setting.field));
    // Slower decay has a price that such a workload never pays.
    const bool may_rise = knob.setting != "lfu-decay-time" || !has_fixed_popularity(scenario);
    for (const int value : knob.values)
      if (value < current || (value > current && may_rise))
        turns.push_back({{std::string{knob.setting}, std::to_string(value)},
                         1 + std::abs(std::log((value + 1) / (current + 1))) / 10});
  }
}

void add_jitter_turns(const Study& study, const Scenario& scenario, const Measurement& run, std::vector<Turn>& turns) {
  constexpr std::size_t most_families = 6;
  const auto expired = [&](const std::string& family) {
    return run.get("expired_keys", family).value + run.get("stale_keys", family).value;
  };
  std::vector<std::string> names;
  for (const FamilyFigures& family : run.families) {
    const bool is_synthetic = std::ranges::contains(scenario.families, family.name, &workloads::Family::name);
    if (expired(family.name) > 0 && (is_synthetic || !scenario.trace.empty())) names.push_back(family.name);
  }
  std::ranges::stable_sort(names, std::greater{}, expired);
  names.resize(std::min(names.size(), most_families));
  const std::vector<std::string> amounts =
      study.jitters.empty() ? std::vector<std::string>{"0.05", "0.1", "0.2"} : study.jitters;
  for (const std::string& name : names)
    for (std::size_t index = 0; index < amounts.size(); ++index)
      turns.push_back({{name + ".ttl_jitter", amounts[index]}, jitter_disruption + static_cast<double>(index) / 100});
}

}  // namespace

std::vector<Turn> turns_from(const Row& row, const Study& study, const Scenario& scenario) {
  std::vector<Turn> turns;
  add_setting_turns(with_changes(scenario, row.changes), row.mean(), turns);
  add_jitter_turns(study, scenario, row.mean(), turns);
  std::erase_if(turns,
                [&](const Turn& turn) { return std::ranges::contains(row.changes, turn.change.name, &Change::name); });
  return turns;
}

}  // namespace evictsim::scenarios
