#include "scenarios/fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "scenarios/family_fields.hpp"
#include "scenarios/scenario_fields.hpp"
#include "sim/spelling.hpp"
#include "workloads/input_error.hpp"
#include "workloads/traces/input_file.hpp"

namespace evictsim::scenarios {
namespace {

using json::Codec;
using json::Node;
using workloads::Family;

const Codec<Scenario>& scenario_codec() {
  static const auto codec = json::object("scenario", scenario_fields());
  return codec;
}

/// Sets the field at a dotted path, such as "popularity.zipf". Members that the path does not name keep their values.
template <class Owner>
void set_path(Owner& owner, const std::vector<json::Field<Owner>>& fields, std::string_view path,
              std::string_view value, const std::string& origin) {
  const Node node = Node::from_flag(value, origin);
  const std::size_t dot = path.find('.');
  const auto& row = fields[json::position_of(path.substr(0, dot), sim::names_of(fields), "field", node)];
  if (dot == std::string::npos) return row.read(owner, node);
  const std::string member{path.substr(dot + 1)};
  json::Members members{
      {member, node.is_object() || node.is_list() ? std::string{value} : json::string_text(node.text())}};
  if (const std::string current = row.write(owner); row.form.has_free_members && !current.empty())
    for (const auto& [name, other] : Node::from_flag(current, origin).members())
      if (json::folded(name) != json::folded(member)) members.emplace_back(name, other.json_text());
  row.read(owner, Node::from_flag(json::object_text(members), origin));
}

/// False if no synthetic family has the name that starts `path`.
bool set_family_field(Scenario& scenario, std::string_view path, std::string_view value, const std::string& origin) {
  std::string name = path.starts_with("*.") ? "*" : "";
  for (const Family& family : scenario.families)
    if (path.starts_with(family.name + '.') && family.name.size() > name.size()) name = family.name;
  if (name.empty()) return false;
  const auto set_in = [&](std::vector<Family>& families) {
    for (Family& family : families)
      if (name == "*" || family.name == name)
        set_path(family, family_fields(), path.substr(name.size() + 1), value, origin);
  };
  set_in(scenario.families);
  std::ranges::for_each(scenario.alternatives, set_in);
  return name != "*" || !scenario.is_recorded();
}

}  // namespace

Scenario load_scenario(const std::string& path) {
  workloads::InputFile file{path};
  file.decode_text();
  const std::string_view head = file.peek(1000);
  const std::size_t first = head.find_first_not_of(" \t\r\n");
  if (first == std::string::npos) throw workloads::InputError{file.name(), "the file is empty"};
  const bool may_be_json = std::string_view{"{/#`"}.contains(head[first]);
  const std::string text = may_be_json ? file.read_all(largest_scenario_file.count) : "";
  if (!text.contains('{'))
    throw workloads::InputError{file.name(),
                                "not a scenario, which is a JSON object; give a trace with --trace, a dump with "
                                "--snapshot and a redis.conf with --config"};
  Scenario scenario = parse_scenario(text, file.name());
  for (std::string* input : {&scenario.trace, &scenario.snapshot})
    if (!input->empty() && *input != "-") *input = std::filesystem::path{path}.parent_path() / *input;
  return scenario;
}

Scenario parse_scenario(std::string_view text, const std::string& name) {
  const Node root = Node::parse(text, name);
  // A later format may have fields that this release would only call misspelt.
  for (const auto& [member, value] : root.members())
    if (member == "format" && json::count(1, INT32_MAX).read(value) > scenario_format)
      value.fail(fmt::format("this release reads formats up to {}; use a newer evictsim", scenario_format));
  Scenario scenario = scenario_codec().read(root);
  scenario.name = name;
  return scenario;
}

std::string scenario_text(const Scenario& scenario) {
  const Scenario defaults;
  json::Members members{{"format", std::to_string(scenario_format)}};
  for (const auto& row : scenario_fields())
    if (std::string value = row.write(scenario); value != row.write(defaults) || row.name == "server")
      members.emplace_back(row.name, std::move(value));
  return json::object_text(members) + '\n';
}

void set_field(Scenario& scenario, std::string_view name, std::string_view value, const std::string& origin) {
  if (const sim::Setting* setting = sim::find_setting(name)) {
    scenario.settings.push_back({std::string{setting->name}, std::string{value}, origin});
    return;
  }
  if (set_family_field(scenario, name, value, origin)) return;
  if (const auto rest = name.substr(name.find('.') + 1); name.starts_with("settings.") && sim::find_setting(rest))
    return set_field(scenario, rest, value, origin);
  const std::string_view head = name.substr(0, name.find('.'));
  std::vector<std::string_view> known = sim::names_of(scenario_fields());
  if (head != name && scenario.is_recorded() && !std::ranges::contains(known, head)) {
    scenario.trace_flags.push_back({"rewrite", fmt::format("{}={}", name, value), origin});
    return;
  }
  for (const auto& names : {sim::names_of(sim::settings), sim::names_of(scenario.families)}) known.append_range(names);
  const Node node = Node::from_flag(value, origin);
  const std::size_t position = json::position_of(head, known, head == name ? "setting or field" : "family", node);
  if (position >= scenario_fields().size() + sim::settings.size())
    node.fail(fmt::format("expected a field of the family, as in {}.ttl", known[position]));
  if (position < scenario_fields().size()) return set_path(scenario, scenario_fields(), name, value, origin);
  if (head != name) node.fail(fmt::format("{} has no fields", known[position]));
  set_field(scenario, known[position], value, origin);
}

std::vector<FieldDescription> describe_fields() { return scenario_codec().form.fields; }

std::string scenario_schema() {
  json::Members schema{{"$schema", R"("http://json-schema.org/draft-07/schema#")"},
                       {"title", R"("evictsim scenario")"}};
  schema.append_range(scenario_codec().form.schema);
  return json::object_text(schema) + '\n';
}

}  // namespace evictsim::scenarios
