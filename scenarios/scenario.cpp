#include "scenarios/scenario.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "scenarios/horizon.hpp"
#include "workloads/input_error.hpp"
#include "workloads/server_files/presets.hpp"

namespace evictsim::scenarios {
namespace {

SettingValues preset_then_own_settings(const Scenario& scenario) {
  SettingValues values;
  if (!scenario.preset.empty())
    for (const auto& stated : workloads::find_preset(scenario.preset).facts.settings_for(*scenario.version))
      values.push_back({stated.name, stated.value, stated.origin});
  values.append_range(scenario.settings);
  return values;
}

}  // namespace

Bytes Host::ram_for(Bytes peak_used_memory) const {
  return {std::llround(static_cast<double>(peak_used_memory.count) * fragmentation * (1 + fork_allowance))};
}

Scenario Scenario::with_alternative(std::size_t index) const {
  Scenario alone = *this;
  if (index > 0) alone.families = alternatives[index - 1];
  alone.alternatives.clear();
  return alone;
}

bool Scenario::can_be_reread() const {
  const auto is_no_pipe = [](const std::string& path) {
    return path.empty() || (path != "-" && std::filesystem::is_regular_file(path));
  };
  return is_no_pipe(trace) && is_no_pipe(snapshot);
}

bool Scenario::protects(std::string_view family) const {
  return std::ranges::contains(protect, family) || std::ranges::any_of(families, [&](const workloads::Family& each) {
           return each.protect && each.owner() == family;
         });
}

Evidence Scenario::node_evidence() const {
  Evidence each = evidence;
  if (each.largest_maxmemory) each.largest_maxmemory = *each.largest_maxmemory / primaries;
  return each;
}

std::optional<Instant> Scenario::end() const {
  if (!duration && !trace.empty()) return std::nullopt;
  if (duration) return time_zero + *duration;
  const Duration past_all = std::chrono::ceil<std::chrono::minutes>((last_appointment(*this).at - time_zero) / 2 * 3);
  return time_zero + std::clamp<Duration>(past_all, 10min, sim::max_run_time);
}

std::int64_t Scenario::sampling() const { return std::int64_t{1} << std::lround(-std::log2(sample.value_or(1))); }

sim::Config changed(sim::Config config, const sim::Version& version, const SettingValues& changes) {
  for (const SettingValue& value : changes)
    workloads::blaming(value.origin, [&] { sim::apply_setting(config, version, value.name, value.text); });
  return config;
}

sim::Config config_of(const Scenario& scenario) {
  return changed(sim::default_config(*scenario.version), *scenario.version, preset_then_own_settings(scenario));
}

std::string origin_of(const Scenario& scenario, const sim::Setting& setting) {
  std::string origin = "default";
  for (const SettingValue& value : preset_then_own_settings(scenario))
    if (sim::find_setting(value.name) == sim::find_setting(setting.name)) origin = value.origin;
  return origin;
}

workloads::TraceOptions trace_options_of(const Scenario& scenario) {
  workloads::TraceOptions options{.seed = scenario.seed, .needs_slots = scenario.primaries > 1};
  for (const SettingValue& value : scenario.trace_flags)
    std::ranges::find(workloads::trace_flags(), value.name, &workloads::TraceFlag::name)->set(options, value.text);
  return options;
}

}  // namespace evictsim::scenarios
