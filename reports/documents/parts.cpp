#include "reports/documents/parts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "scenarios/metrics.hpp"
#include "workloads/quantities.hpp"

namespace evictsim::reports {

std::string listed(const std::vector<std::string>& phrases) {
  if (phrases.size() < 2) return phrases.empty() ? "" : phrases.front();
  return fmt::format("{} and {}", fmt::join(phrases.begin(), phrases.end() - 1, ", "), phrases.back());
}

Record totals_data(const scenarios::Result& result) {
  Record record{{"time", result.outcome.totals.time}};
  for (const auto& metric : scenarios::metrics()) record.push_back({std::string{metric.name}, metric.of(result)});
  return record;
}

Record families_data(const scenarios::Result& result) {
  Record families;
  for (std::size_t family = 0; family < result.family_names.size(); ++family) {
    const sim::Summary& summary = result.outcome.families[family];
    Record record;
    for (const auto& metric : scenarios::metrics())
      if (metric.in_families()) record.push_back({std::string{metric.name}, metric.of(summary)});
    families.push_back({result.family_names[family], std::move(record)});
  }
  return families;
}

Grid series_data(std::span<const sim::Reading> series) {
  std::vector<std::string> names{"time"};
  std::vector<const scenarios::Metric*> columns{nullptr};
  for (const auto& metric : scenarios::metrics()) {
    if (!metric.in_series()) continue;
    names.emplace_back(metric.name);
    columns.push_back(&metric);
  }
  return {std::move(names), series.size(), [series, columns](std::size_t row, std::size_t column) {
            return column == 0 ? to_seconds(series[row].time) : columns[column]->of(series[row]).value;
          }};
}

Record settings_data(const sim::Config& config, const sim::Version& version) {
  Record record;
  for (const sim::Setting& setting : sim::settings)
    if (setting.exists_in(version)) record.push_back({std::string{setting.name}, sim::setting_text(config, setting)});
  return record;
}

std::vector<SettingLine> setting_lines(const scenarios::Scenario& scenario) {
  const auto or_default = [](const std::string& origin) { return origin.empty() ? "default" : origin; };
  const std::string_view allocator = name_of(scenario.allocator);
  std::vector<SettingLine> lines{{"server", std::string{scenario.version->name}, or_default(scenario.server_origin)},
                                 {"allocator", std::string{allocator}, or_default(scenario.allocator_origin)}};
  const sim::Config config = scenarios::config_of(scenario);
  for (const sim::Setting& setting : sim::settings) {
    std::string origin = scenarios::origin_of(scenario, setting);
    if (!setting.exists_in(*scenario.version) || (setting.yardstick && origin == "default")) continue;
    std::string value = sim::setting_text(config, setting);
    if (const auto* size = std::get_if<Bytes sim::Config::*>(&setting.field))
      value = workloads::size_text(config.**size);
    lines.push_back({std::string{setting.name}, std::move(value), std::move(origin)});
  }
  return lines;
}

List findings_data(std::span<const scenarios::Finding> findings) {
  List list;
  for (const scenarios::Finding& finding : findings) {
    list.emplace_back(Record{{"id", finding.id},
                             {"severity", name_of(finding.severity)},
                             {"message", finding.message + (finding.advice.empty() ? "" : " ") + finding.advice}});
  }
  return list;
}

Record closing_data(const Document& document) {
  return {{"findings", findings_data(document.findings)},
          {"verdict", document.verdict},
          {"assumptions", List(document.assumptions.begin(), document.assumptions.end())},
          {"command", document.command}};
}

std::string span_text(Quantity low, Quantity high) {
  return human(low) == human(high) ? human(low) : fmt::format("{} to {}", human(low), human(high));
}

}  // namespace evictsim::reports
