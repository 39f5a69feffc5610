#include <algorithm>

#include "scenarios/costs.hpp"
#include "scenarios/runner.hpp"
#include "workloads/generators/request_maker.hpp"
#include "workloads/input_error.hpp"
#include "workloads/quantities.hpp"

namespace evictsim::scenarios {
namespace {

std::vector<sim::Event> engine_events(const Scenario& scenario, sim::Config config) {
  std::vector<Event> in_order = scenario.events;
  std::ranges::stable_sort(in_order, {}, &Event::at);
  std::vector<sim::Event> events;
  for (const Event& event : in_order) {
    std::visit(
        [&]<class Action>(const Action& action) {
          if constexpr (std::is_same_v<Action, SettingValues>) {
            config = changed(config, *scenario.version, action);
            events.push_back({event.at, sim::ChangeSettings{config}});
          } else if constexpr (!std::is_same_v<Action, BulkLoad>) {  // A load is requests.
            events.push_back({event.at, action});
          }
        },
        event.action);
  }
  return events;
}

sim::KeyId followed_key(const Scenario& scenario) {
  const std::size_t colon = scenario.follow.rfind(':');
  const auto family = std::ranges::find(scenario.families, scenario.follow.substr(0, colon), &workloads::Family::name);
  if (family == scenario.families.end() && scenario.is_recorded()) return workloads::key_id(scenario.follow);
  if (family == scenario.families.end() || colon == std::string::npos)
    throw workloads::InputError{"--follow", "expected FAMILY:RANK, such as " + scenario.families.front().name + ":1"};
  const bool is_unique = std::holds_alternative<workloads::Unique>(family->popularity);
  const std::int64_t last = is_unique ? workloads::max_family_keys : family->keys;
  return workloads::blaming("--follow", [&] {
    return workloads::synthetic_key(*family, workloads::parse_count(scenario.follow.substr(colon + 1), 1, last));
  });
}

}  // namespace

sim::Setup make_setup(const Scenario& scenario) {
  sim::Setup setup{.version = scenario.version,
                   .allocator = scenario.allocator,
                   .is_32_bit = scenario.is_32_bit,
                   .config = config_of(scenario),
                   .costs = scenario.costs ? *scenario.costs : default_costs(*scenario.version),
                   .seed = scenario.seed,
                   .warmup = scenario.warmup.value_or(0s),
                   .interval = scenario.interval,
                   .primaries = scenario.primaries,
                   .clients = scenario.clients,
                   .replication = scenario.replication,
                   .startup_memory = scenario.startup_memory,
                   .sampling = scenario.sampling(),
                   .speed = scenario.speed};
  setup.events = engine_events(scenario, setup.config);
  const std::vector<std::string> owners = workloads::owner_names(scenario.families);
  setup.fill_delays.resize(owners.size());
  for (const workloads::Family& family : scenario.families) {
    if (family.fill_delay == 0s) continue;
    Duration& delay = setup.fill_delays[workloads::owner_number(family, owners)];
    delay = std::max(delay, family.fill_delay);
  }
  if (!scenario.follow.empty()) setup.follow = followed_key(scenario);
  return setup;
}

}  // namespace evictsim::scenarios
