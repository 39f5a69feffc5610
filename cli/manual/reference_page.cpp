#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <utility>

#include "cli/manual/manual.hpp"
#include "reports/writers/markdown.hpp"
#include "scenarios/fields.hpp"
#include "scenarios/library.hpp"
#include "scenarios/metrics.hpp"
#include "sim/settings.hpp"

namespace evictsim::cli {
namespace {

using reports::markdown_table;
using reports::Table;

std::string commands_reference() {
  Table usages{.headings = {"Usage", "Purpose"}};
  for (const Command& command : commands()) usages.rows.push_back({usage_of(command), command.summary});
  std::string text = markdown_table(usages);
  for (const OptionSection& section : option_sections()) {
    Table table{.headings = {"Option", "Meaning"}};
    for (const Option& option : section.options)
      if (option.is_positional() || sim::find_setting(option.name.substr(2)) == nullptr)
        table.rows.push_back({usage_of(option), description_of(option)});
    if (!table.rows.empty())
      text +=
          fmt::format("\n### {} ({})\n\n{}", section.group, fmt::join(section.commands, ", "), markdown_table(table));
  }
  return text;
}

std::string settings_reference() {
  Table table{.headings = {"Setting", "Default", "Meaning", "Differs in"}};
  for (const sim::Setting& setting : sim::settings) {
    const auto default_in = [&](const sim::Version& version) {
      return setting.exists_in(version) ? sim::setting_text(sim::default_config(version), setting) : "absent";
    };
    const std::string usual = default_in(*sim::default_version);
    std::vector<std::string> exceptions;
    for (const sim::Version& version : sim::versions)
      if (default_in(version) != usual) exceptions.push_back(fmt::format("{}: {}", version.name, default_in(version)));
    std::string meaning{setting.help};
    if (setting.max != sim::Setting{}.max) meaning += fmt::format(" ({} to {})", setting.min, setting.max);
    if (!setting.alias.empty()) meaning += fmt::format("; also {}", setting.alias);
    if (std::holds_alternative<sim::Policy sim::Config::*>(setting.field))
      for (const sim::Policy& policy : sim::policies)
        meaning += fmt::format("{} {}", &policy == sim::policies.data() ? ':' : ',', policy.name);
    table.rows.push_back({setting.name, usual, meaning, fmt::to_string(fmt::join(exceptions, ", "))});
  }
  return markdown_table(table);
}

std::string fields_reference() {
  std::vector<Table> objects;
  for (const scenarios::FieldDescription& field : scenarios::describe_fields()) {
    auto table = std::ranges::find(objects, field.object, &Table::title);
    if (table == objects.end())
      table = objects.insert(table, {.title = field.object, .headings = {"Field", "Type", "Default", "Meaning"}});
    table->rows.push_back({field.name, field.type, field.default_value, field.help});
  }
  std::string text;
  for (const Table& table : objects) text += fmt::format("\n### {}\n\n{}", table.title, markdown_table(table));
  return text;
}

std::string metrics_reference() {
  static constexpr std::array unit_names{"count",    "per second", "bytes",        "fraction",
                                         "fraction", "seconds",    "milliseconds", "number"};
  Table table{.headings = {"Metric", "Unit", "Meaning", "Also in", "In OpenMetrics"}};
  for (const scenarios::Metric& metric : scenarios::metrics()) {
    std::vector<std::string_view> places;
    if (metric.in_series()) places.emplace_back("series");
    if (metric.in_families()) places.emplace_back("families");
    if (metric.in_nodes()) places.emplace_back("nodes");
    table.rows.push_back({metric.name, unit_names[std::to_underlying(metric.unit)], metric.help,
                          fmt::to_string(fmt::join(places, ", ")), metric.exporter_name});
  }
  return markdown_table(table);
}

std::string library_reference() {
  Table table{.headings = {"Name", "Question"}};
  for (const workloads::EmbeddedFile& file : scenarios::library_files())
    table.rows.push_back({file.name, scenarios::parse_scenario(file.text, std::string{file.name}).question});
  return markdown_table(table);
}

}  // namespace

std::string reference_page() {
  return fmt::format(R"(# Reference

`evictsim docs reference` writes this page from the tables that define the program.

[Commands](#commands) · [Server settings](#server-settings) · [Scenario fields](#scenario-fields) ·
[Metrics](#metrics) · [Built-in scenarios](#built-in-scenarios)

## Commands

{}
## Server settings

Each is a flag (`--hz 50`), a member of a scenario's `settings` and a name for `--vary`. Defaults are those of {}.

{}
## Scenario fields

`evictsim docs schema` prints these as a JSON Schema.
{}
## Metrics

Every metric is in a result's `totals`. One that does not apply, such as the time of an eviction that never came, is null.

{}
## Built-in scenarios

{})",
                     commands_reference(), sim::default_version->name, settings_reference(), fields_reference(),
                     metrics_reference(), library_reference());
}

}  // namespace evictsim::cli
