#include "tests/incidents/incident.hpp"

#include <cmath>

#include "scenarios/costs.hpp"
#include "sim/memory_model.hpp"

namespace evictsim::testing {

sim::Setup server_with(std::string_view version, NamedSettings settings) {
  sim::Setup setup{.version = sim::find_version(version), .unix_time_at_zero = 1'800'000'000s};
  setup.costs = scenarios::default_costs(*setup.version);
  for (const auto& [name, text] : settings) sim::apply_setting(setup.config, *setup.version, name, text);
  return setup;
}

void Script::send(sim::Command command, const Keys& keys, std::optional<Instant> deadline) {
  std::vector<sim::Request> requests;
  for (std::int64_t number = keys.first; number < keys.first + keys.count; ++number, now_ += 10us)
    requests.push_back(sim::Request{.at = now_,
                                    .key = keys.id(number),
                                    .ttl = deadline ? *deadline - now_ : keys.ttl,
                                    .value = keys.value,
                                    .key_bytes = 20,
                                    .family = keys.family,
                                    .database = keys.database,
                                    .command = command,
                                    .fixed_deadline = deadline.has_value()});
  simulation_.serve(requests);
}

sim::Summary Script::probe_until(Instant time) {
  for (; now_ < time; now_ += 2ms) read({.family = 9, .count = 1});
  return finish().totals;
}

Script loaded_to_the_limit(sim::Setup setup, const std::function<void(Script&)>& load, double share) {
  const auto loaded = [&] {
    Script script{setup};
    load(script);
    script.wait_until(limit_set_at);
    return script;
  };
  // INFO allocates its latency histogram after the figure is read.
  const Bytes shown = loaded().info().gauges.used_memory();
  sim::Config limited = setup.config;
  limited.maxmemory = Bytes{std::llround(static_cast<double>(shown.count) * share)} - sim::latency_histogram_bytes;
  setup.events.push_back({limit_set_at, sim::ChangeSettings{limited}});
  return loaded();
}

bool is_of_the_order_of(Duration predicted, Duration measured) {
  return predicted * 10 > measured && predicted < measured * 10;
}

}  // namespace evictsim::testing
