#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "scenarios/runner.hpp"
#include "scenarios/scenario.hpp"
#include "sim/spelling.hpp"
#include "workloads/input_error.hpp"
#include "workloads/quantities.hpp"

namespace evictsim::scenarios {
namespace {

using workloads::Family;
using workloads::InputError;

bool sends(const Family& family, std::string_view operation) {
  return std::ranges::contains(family.mix, operation, &workloads::MixShare::operation);
}

/// The field that is at odds with the others and why, or nothing.
std::pair<std::string, std::string> fault_in(const Family& family, const sim::Config& config) {
  const bool is_unique = std::holds_alternative<workloads::Unique>(family.popularity);
  const bool has_ttl = workloads::mean_of(family.ttl) > 0 || family.expire_at;
  const auto* jitter_time = std::get_if<Duration>(&family.ttl_jitter);
  if (family.name.empty() || family.name == "*") return {"name", "expected a name"};
  // A family with no keys and no traffic is the zero of a series such as 0, 10,000, 100,000.
  if (family.keys == 0 && family.rate > 0 && !is_unique)
    return {"keys", R"(expected how many keys there are, or "popularity": "unique")"};
  if (family.keys == 0 && family.rate > 0 && family.preload) return {"keys", "expected how many keys to preload"};
  if (family.end && *family.end <= family.start) return {"end", "the traffic ends before it starts"};
  if (family.drift > 0 && is_unique) return {"drift", "unique keys cannot drift"};
  if (family.database >= config.databases)
    return {"database", fmt::format("the server has only {} databases", config.databases)};
  if (sends(family, "expire") && !has_ttl) return {"mix", R"(expire needs the family's "ttl")"};
  if ((sends(family, "pop") || sends(family, "trim")) && !sim::is_collection(family.type))
    return {"mix", R"(pop and trim need a collection, such as "type": "list")"};
  if (workloads::mean_of(family.elements) > 1 && !sim::is_collection(family.type))
    return {"elements", R"(only a collection has elements; add a type, such as "type": "hash")"};
  if (jitter_time != nullptr && family.jitter_direction != workloads::JitterDirection::longer && !family.expire_at &&
      has_ttl && to_seconds(*jitter_time) > workloads::mean_of(family.ttl))
    return {"ttl_jitter",
            R"(longer than the TTL that it would shorten; lower it, or add "jitter_direction": "longer")"};
  for (const workloads::Burst& burst : family.bursts)
    if (burst.every && *burst.every < burst.lasts) return {"bursts", "a burst repeats before it has ended"};
  return {};
}

void check_families(const std::vector<Family>& families, const sim::Config& config, const std::string& place) {
  std::map<std::string_view, const Family*> by_name;
  for (const Family& family : families) by_name.emplace(family.name, &family);
  for (const Family& family : families) {
    auto [field, cause] = fault_in(family, config);
    if (by_name[family.name] != &family) field = "name", cause = "another family has this name";
    if (!family.same_keys_as.empty()) {
      const auto owner = by_name.find(family.same_keys_as);
      if (owner == by_name.end())
        field = "same_keys_as", cause = "no such family; " + sim::suggest(family.same_keys_as, sim::names_of(families));
      else if (!owner->second->same_keys_as.empty())
        field = "same_keys_as", cause = "name the family that owns the keys";
      else if (owner->second->database != family.database)
        field = "database", cause = "the family that owns the keys is in another database";
    }
    if (!cause.empty()) throw InputError{fmt::format("{}/{}/{}", place, &family - families.data(), field), cause};
  }
}

void check_event(const Scenario& scenario, const sim::Config& config, const Event& event, const std::string& place) {
  if (std::holds_alternative<sim::Failover>(event.action) && scenario.replication.replicas == 0)
    throw InputError{place, R"(a failover needs a replica; add "replication": {"replicas": 1})"};
  const std::int64_t databases = config.databases;
  if (const auto* flush = std::get_if<sim::Flush>(&event.action); flush != nullptr && flush->database >= databases)
    throw InputError{place + "/flush/database", fmt::format("the server has only {} databases", databases)};
  if (const auto* values = std::get_if<SettingValues>(&event.action);
      values != nullptr && changed(config, *scenario.version, *values).databases != databases)
    throw InputError{place + "/settings/databases", "a running server cannot change this"};
  const auto* load = std::get_if<BulkLoad>(&event.action);
  if (load == nullptr) return;
  const auto family = std::ranges::find(scenario.families, load->family, &Family::name);
  if (family == scenario.families.end())
    throw InputError{place + "/load/family",
                     "no such family; " + sim::suggest(load->family, sim::names_of(scenario.families))};
  if (load->keys == 0 && family->keys == 0) throw InputError{place + "/load/keys", "expected how many keys to write"};
}

void check_times(const Scenario& scenario) {
  if (!scenario.end()) return;
  const Duration duration = *scenario.end() - time_zero;
  if (scenario.warmup >= duration)
    throw InputError{"warmup", fmt::format("it leaves nothing of a run of {}", workloads::duration_text(duration))};
  if (scenario.interval && duration / *scenario.interval > sim::max_series_rows)
    throw InputError{"interval", fmt::format("it gives {} rows, and the limit is {}; choose a longer one",
                                             duration / *scenario.interval, sim::max_series_rows)};
}

}  // namespace

void check(const Scenario& scenario) {
  if (scenario.families.empty() && !scenario.is_recorded())
    throw InputError{scenario.name, R"(nothing to run; expected "families", a trace or a snapshot)"};
  const sim::Config config = config_of(scenario);
  check_families(scenario.families, config, scenario.name + ": /families");
  for (const auto& [index, families] : std::views::enumerate(scenario.alternatives)) {
    const std::string place = fmt::format("{}: /alternatives/{}", scenario.name, index);
    check_families(families, config, place);
    if (sim::names_of(families) != sim::names_of(scenario.families))
      throw InputError{place, R"(expected the same family names as in "families")"};
  }
  for (const auto& [index, event] : std::views::enumerate(scenario.events))
    check_event(scenario, config, event, fmt::format("{}: /events/{}", scenario.name, index));
  check_times(scenario);
  if (!scenario.follow.empty() && scenario.sampling() > 1)
    throw InputError{"--follow", "a sample may leave the key out; add --sample 1"};
  (void)make_setup(scenario);
}

}  // namespace evictsim::scenarios
