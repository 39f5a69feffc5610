#include "scenarios/studies/study.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "scenarios/fields.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::scenarios {
namespace {

std::string without_margins(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ')));
  return std::string{text.substr(0, text.find_last_not_of(' ') + 1)};
}

}  // namespace

std::vector<std::string> split_list(std::string_view text) {
  std::vector<std::string> items(1);
  int depth = 0;
  for (const char letter : text) {
    if (letter == '{' || letter == '[') ++depth;
    if (letter == '}' || letter == ']') --depth;
    if (letter == ',' && depth == 0)
      items.emplace_back();
    else
      items.back() += letter;
  }
  std::ranges::transform(items, items.begin(), without_margins);
  return items;
}

std::vector<Changes> crossed(const std::vector<std::string>& axes) {
  std::vector<Changes> rows(1);
  for (const std::string& axis : axes) {
    const std::size_t equals = axis.find('=');
    const std::string name = without_margins(axis.substr(0, equals));
    const std::vector<std::string> values = split_list(axis.substr(equals + 1));
    if (equals == std::string::npos || std::ranges::contains(values, ""))
      throw workloads::InputError{"--vary", "expected NAME=A,B,..., such as maxmemory=1gb,2gb"};
    if (std::ranges::contains(rows.front(), name, &Change::name))
      throw workloads::InputError{"--vary", fmt::format("{} is varied twice; list its values together", name)};
    if (rows.size() * values.size() > max_study_rows)
      throw workloads::InputError{"--vary", fmt::format("over {} combinations; vary less at once", max_study_rows)};
    std::vector<Changes> longer;
    for (const Changes& row : rows)
      for (const std::string& value : values) longer.emplace_back(row).push_back({name, value});
    rows = std::move(longer);
  }
  return rows;
}

std::string policy_axis(const Scenario& scenario) {
  const sim::Policy own = config_of(scenario).maxmemory_policy;
  std::string axis = fmt::format("maxmemory-policy={}", own.name);
  for (const sim::Policy& policy : sim::policies)
    if (policy != own && !policy.is_yardstick() && scenario.version->offers(policy))
      axis += fmt::format(",{}", policy.name);
  return axis;
}

Scenario with_changes(Scenario scenario, const Changes& changes) {
  for (const Change& change : changes) set_field(scenario, change.name, change.value, "--vary");
  check(scenario);
  return scenario;
}

bool has_fixed_popularity(const Scenario& scenario) {
  return scenario.trace.empty() && std::ranges::none_of(scenario.families, [](const workloads::Family& family) {
           // A scan that ends leaves no hot keys behind to be forgotten.
           const bool has_hot_keys = !std::holds_alternative<workloads::Unique>(family.popularity) &&
                                     !std::holds_alternative<workloads::Sequential>(family.popularity);
           return family.drift > 0 || (family.end && has_hot_keys);
         });
}

std::string label_of(const Changes& changes) {
  std::vector<std::string> parts;
  for (const Change& change : changes) {
    const bool speaks_for_itself = change.name == "maxmemory-policy" || change.name == "server";
    parts.push_back(speaks_for_itself ? change.value : change.name + ' ' + change.value);
  }
  return parts.empty() ? "as it is" : fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace evictsim::scenarios
