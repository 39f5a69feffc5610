#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "scenarios/fields.hpp"
#include "scenarios/findings.hpp"
#include "scenarios/library.hpp"
#include "scenarios/metrics.hpp"
#include "scenarios/runner.hpp"

namespace evictsim::scenarios {

using Changes = std::initializer_list<std::pair<std::string_view, std::string_view>>;

/// Runs a built-in scenario, or JSON, with fields changed as by --vary.
inline Result run_with(std::string_view name_or_json, Changes changes = {}) {
  const auto* file = workloads::find_file(library_files(), name_or_json);
  Scenario scenario = parse_scenario(file != nullptr ? file->text : name_or_json, "test");
  for (const auto& [name, value] : changes) set_field(scenario, name, value, "test");
  return run(scenario);
}

inline double total(const Result& result, std::string_view name) { return metric(name).of(result).value; }

inline double of_family(const Result& result, std::string_view family, std::string_view name) {
  const auto index = std::ranges::find(result.family_names, family) - result.family_names.begin();
  return metric(name).of(result.outcome.families.at(index)).value;
}

/// The last row of the series at or before `time`.
inline const sim::Reading& row_at(const Result& result, Duration time) {
  return *std::prev(std::ranges::upper_bound(result.outcome.series, time_zero + time, {}, &sim::Reading::time));
}

inline double hit_rate_between(const Result& result, Duration from, Duration to) {
  sim::KeyCounters counters = row_at(result, to).counters;
  counters.add(row_at(result, from).counters, -1);
  return counters.hit_rate();
}

/// The ids of the findings, with spaces between.
inline std::string found_in(const auto& subject) {
  std::string ids;
  for (const Finding& finding : findings_of(subject)) ids += (ids.empty() ? "" : " ") + finding.id;
  return ids;
}

}  // namespace evictsim::scenarios
