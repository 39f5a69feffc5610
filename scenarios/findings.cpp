#include "scenarios/findings.hpp"

#include <algorithm>

#include "scenarios/findings/checks.hpp"

namespace evictsim::scenarios {

std::vector<Finding> worst_first(std::vector<Finding> found) {
  std::ranges::stable_sort(found, std::greater{}, &Finding::severity);
  return found;
}

const sim::Config& checks::config_at(const Result& result, Instant time) {
  const sim::Config* config = &result.setup.config;
  Instant since = time_zero;
  for (const sim::Event& event : result.setup.events) {
    const auto* change = std::get_if<sim::ChangeSettings>(&event.action);
    if (change == nullptr || event.at > time || event.at < since) continue;
    config = &change->config;
    since = event.at;
  }
  return *config;
}

std::vector<const sim::Reading*> checks::measured_rows(const Result& result) {
  static const sim::Reading empty_server{};
  std::vector<const sim::Reading*> rows{&empty_server};
  for (const sim::Reading& row : result.outcome.series) {
    if (row.time <= time_zero + result.setup.warmup) rows.clear();
    rows.push_back(&row);
  }
  return rows;
}

std::vector<Finding> findings_of(const ServerFacts& facts) {
  std::vector<Finding> found;
  checks::unit_slip(facts.config, found);
  checks::fragmentation(facts, found);
  checks::risky_settings(facts, found);
  return worst_first(std::move(found));
}

std::vector<Finding> findings_of(const Result& result) {
  std::vector<Finding> found;
  checks::unit_slip(result.setup.config, found);
  checks::fragmentation({.fragmentation = result.scenario.evidence.fragmentation}, found);
  for (const auto check : {checks::memory, checks::eviction, checks::expiry, checks::load}) check(result, found);
  return worst_first(std::move(found));
}

}  // namespace evictsim::scenarios
