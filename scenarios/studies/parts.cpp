#include "scenarios/studies/parts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

#include "scenarios/costs.hpp"
#include "scenarios/fields.hpp"
#include "scenarios/metrics.hpp"
#include "sim/spelling.hpp"
#include "workloads/input_error.hpp"
#include "workloads/quantities.hpp"
#include "workloads/traces/input_file.hpp"

namespace evictsim::scenarios {
namespace {

using json::Codec;
using json::Need;
using json::Node;
using workloads::InputError;

constexpr std::size_t largest_part = 1 << 30;
constexpr double any_size = std::numeric_limits<double>::max();

template <class Owner, class Value>
json::Field<Owner> member(std::string_view name, Value Owner::* pointer, const Codec<Value>& codec) {
  return json::field(name, pointer, codec, "");
}

Codec<std::string> any_text() { return json::words(largest_part); }
Codec<std::vector<std::string>> texts() { return json::list_of(any_text(), largest_part); }
Codec<double> any_number() { return json::number(-any_size, any_size); }

Codec<Figures> figures() {
  return {{},
          [read = any_number().read](const Node& node) {
            Figures values(metrics().size(), no_value);
            for (const auto& [name, value] : node.members())
              values[json::position_of(name, sim::names_of(metrics()), "metric", value)] = read(value);
            return values;
          },
          [](const Figures& values) {
            json::Members members;
            for (const auto& [metric, value] : std::views::zip(metrics(), values))
              if (std::isfinite(value)) members.emplace_back(metric.name, fmt::to_string(value));
            return json::object_text(members);
          }};
}

Codec<Measurement> measurement() {
  const auto family = json::object<FamilyFigures>(
      "family", {member("name", &FamilyFigures::name, any_text()),
                 json::field("figures", &FamilyFigures::figures, figures(), "", Need::required)});
  const auto finding = json::object<Finding>(
      "finding",
      {member("id", &Finding::id, any_text()),
       member("severity", &Finding::severity, json::as<Severity>(json::choice({std::from_range, severity_names}))),
       member("message", &Finding::message, any_text()), member("advice", &Finding::advice, any_text())});
  const auto nanoseconds = Codec<Duration>{
      {},
      [](const Node& node) { return Duration{node.parsed([](const std::string& text) { return std::stoll(text); })}; },
      [](Duration span) { return std::to_string(span.count()); }};
  return json::object<Measurement>(
      "run", {json::field("totals", &Measurement::totals, figures(), "", Need::required),
              member("families", &Measurement::families, json::list_of(family, sim::max_families)),
              member("findings", &Measurement::findings, json::list_of(finding, largest_part)),
              member("notes", &Measurement::notes, texts()), member("duration_ns", &Measurement::duration, nanoseconds),
              member("cold_start_ns", &Measurement::cold_start, nanoseconds),
              member("first_surge_ns", &Measurement::first_surge, nanoseconds),
              member("has_settled", &Measurement::has_settled, json::truth()),
              member("is_cut_short", &Measurement::is_cut_short, json::truth()),
              member("is_extended", &Measurement::is_extended, json::truth()),
              member("most_keys", &Measurement::most_keys, any_number()),
              member("fullest_node_bytes", &Measurement::fullest_node_bytes, any_number()),
              member("growth", &Measurement::growth, any_number()),
              member("sampling_error", &Measurement::sampling_error, any_number()),
              member("sampling", &Measurement::sampling, json::count(1, INT32_MAX))});
}

Codec<Notebook> notebook() {
  using Runs = std::map<std::string, Measurement>;
  const Codec<Measurement> run = measurement();
  const Codec<Runs> runs{{},
                         [read = run.read](const Node& node) {
                           Runs by_trial;
                           for (const auto& [key, value] : node.members()) by_trial[key] = read(value);
                           return by_trial;
                         },
                         [write = run.write](const Runs& by_trial) {
                           json::Members members;
                           for (const auto& [key, value] : by_trial) members.emplace_back(key, write(value));
                           return json::object_text(members);
                         }};
  return json::object<Notebook>("notebook",
                                {member("requests", &Notebook::requests, json::maybe(any_number())),
                                 member("held_sampling", &Notebook::held_sampling, json::count(1, INT32_MAX)),
                                 member("runs", &Notebook::by_trial, runs)});
}

/// A scenario file, then what a report shows that such a file does not hold.
Codec<Scenario> stored_scenario() {
  const auto setting = json::object<SettingValue>(
      "setting", {member("name", &SettingValue::name, any_text()), member("text", &SettingValue::text, any_text()),
                  member("origin", &SettingValue::origin, any_text())});
  const Codec<sim::CostTable> costs{
      {},
      [](const Node& node) { return parse_costs(node.text(), node.place()).costs; },
      [](const sim::CostTable& table) { return json::string_text(costs_text({.costs = table})); }};
  // An object's members are read in the order of their names, so "file" comes before the rest.
  return json::object<Scenario>("scenario",
                                {{{.name = "file", .need = Need::required},
                                  [](Scenario& scenario, const Node& node) {
                                    scenario = parse_scenario(node.text(), node.place());
                                    scenario.server_origin = scenario.allocator_origin = "";
                                  },
                                  [](const Scenario& scenario) { return json::string_text(scenario_text(scenario)); }},
                                 member("given_costs", &Scenario::costs, json::maybe(costs)),
                                 member("name", &Scenario::name, any_text()),
                                 member("notes", &Scenario::notes, texts()),
                                 member("origin_of_allocator", &Scenario::allocator_origin, any_text()),
                                 member("origin_of_server", &Scenario::server_origin, any_text()),
                                 member("settings", &Scenario::settings, json::list_of(setting, largest_part))});
}

Codec<Study> study() {
  return json::object<Study>(
      "study",
      {member("kind", &Study::kind, any_text()), member("command", &Study::command_line, any_text()),
       json::field("scenario", &Study::scenario, stored_scenario(), "", Need::required),
       member("vary", &Study::axes, texts()), member("require", &Study::requirements, texts()),
       member("seeds", &Study::seeds, json::maybe(json::as<int>(json::count(1, max_seeds)))),
       member("yardsticks", &Study::with_yardsticks, json::truth()), member("growth", &Study::growth, any_number()),
       member("jitter", &Study::jitters, texts()), member("jitter_direction", &Study::jitter_direction, any_text())});
}

const Codec<StudyPart>& part_codec() {
  const Codec<Shard> shard{{},
                           [](const Node& node) { return node.parsed(parse_shard); },
                           [](const Shard& part) { return fmt::format("\"{}/{}\"", part.index, part.count); }};
  static const auto codec = json::object<StudyPart>(
      "part", {{{.name = "format", .need = Need::required},
                [](StudyPart& /*part*/, const Node& node) { json::count(1, part_format).read(node); },
                [](const StudyPart& /*part*/) { return std::to_string(part_format); }},
               member("program", &StudyPart::program, any_text()),
               json::field("shard", &StudyPart::shard, shard, "", Need::required),
               json::field("study", &StudyPart::study, study(), "", Need::required),
               member("notebook", &StudyPart::notebook, notebook())});
  return codec;
}

StudyPart load_part(const std::string& path) {
  const Node root = Node::parse(workloads::InputFile{path}.read_all(largest_part), path);
  if (std::ranges::none_of(root.members(), [](const auto& each) { return each.first == "shard"; }))
    throw InputError{path, "not a part of a study, as --shard writes"};
  return part_codec().read(root);
}

}  // namespace

Shard parse_shard(std::string_view text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string::npos) throw std::invalid_argument{"expected I/N, such as 1/8"};
  const std::int64_t count = workloads::parse_count(text.substr(slash + 1), 1, max_shards);
  return {.index = workloads::parse_count(text.substr(0, slash), 1, count), .count = count};
}

std::string part_text(const StudyPart& part) { return part_codec().write(part) + '\n'; }

StudyPart merge_parts(const std::vector<std::string>& paths) {
  StudyPart whole = load_part(paths.front());
  const auto study_text = study().write;
  const auto run_text = measurement().write;
  std::map<std::int64_t, std::string> seen{{whole.shard.index, paths.front()}};
  for (const std::string& path : std::span{paths}.subspan(1)) {
    const StudyPart part = load_part(path);
    const auto expect = [&](bool matches, std::string_view what) {
      if (!matches) throw InputError{path, fmt::format("it does not match {}: {}", paths.front(), what)};
    };
    expect(part.program == whole.program, "another release of evictsim ran it");
    expect(part.shard.count == whole.shard.count,
           fmt::format("it is one of {} parts, not {}", part.shard.count, whole.shard.count));
    expect(study_text(part.study) == study_text(whole.study), "its scenario or its options differ");
    expect(part.notebook.requests == whole.notebook.requests, "its trace or its dump differs");
    if (const auto [earlier, is_new] = seen.emplace(part.shard.index, path); !is_new)
      throw InputError{path, fmt::format("part {} is repeated; {} holds it too", part.shard.index, earlier->second)};
    for (const auto& [key, run] : part.notebook.by_trial) {
      const auto [known, is_new] = whole.notebook.by_trial.emplace(key, run);
      expect(is_new || run_text(known->second) == run_text(run), "its trace or its dump differs");
    }
  }
  std::vector<std::int64_t> missing;
  for (std::int64_t index = 1; index <= whole.shard.count; ++index)
    if (!seen.contains(index)) missing.push_back(index);
  if (!missing.empty())
    throw InputError{"merge", fmt::format("of {} parts, these are missing: {:.200}", whole.shard.count,
                                          fmt::to_string(fmt::join(missing, ", ")))};
  return whole;
}

}  // namespace evictsim::scenarios
