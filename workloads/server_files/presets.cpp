#include "workloads/server_files/presets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <stdexcept>

#include "sim/spelling.hpp"
#include "workloads/embedded_file.hpp"
#include "workloads/input_error.hpp"
#include "workloads/server_files/text_lines.hpp"

namespace evictsim::workloads {

std::span<const EmbeddedFile> preset_files();

namespace {

Preset parse_preset(const EmbeddedFile& file) {
  Preset preset{.name = std::string{file.name}, .facts = {.origin = fmt::format("preset {}", file.name)}};
  std::string assumed;
  for_each_stated_line(file.text, [&](std::string_view line, std::int64_t /*number*/) {
    const auto [name, value] = Directive{line};
    if (name == "service") {
      preset.service = value;
    } else if (name == "source") {
      preset.source = value;
    } else if (name == "assumed") {
      assumed = value;
    } else if (name == "reserved-percent") {
      preset.reserved_share = std::stod(std::string{value}) / 100;
    } else if (name == "node") {
      const Directive node{value};
      preset.nodes.push_back({std::string{node.name}, sim::parse_memory(node.arguments)});
    } else {
      preset.facts.state({std::string{name}, std::string{value}, preset.facts.origin});
    }
  });
  preset.facts.notes.push_back(fmt::format("The defaults of {} are from {}. Assumed: {}. Vendors run modified servers.",
                                           preset.service, preset.source, assumed));
  return preset;
}

Bytes node_memory(const Preset& preset, std::string_view node) {
  if (node.starts_with("cache.")) node.remove_prefix(6);  // As AWS spells its node types.
  const auto named = std::ranges::find(preset.nodes, node, &ManagedNode::name);
  if (named != preset.nodes.end()) return named->memory;
  try {
    return sim::parse_memory(node);
  } catch (const std::invalid_argument&) {
    const std::string names = preset.nodes.empty() ? "" : sim::suggest(node, sim::names_of(preset.nodes)) + " Or ";
    throw InputError{"--preset",
                     fmt::format("unknown node \"{:.40}\"; {}give its memory, as in {}:6gb", node, names, preset.name)};
  }
}

}  // namespace

Bytes Preset::maxmemory_of(Bytes node_memory) const {
  return {std::llround(static_cast<double>(node_memory.count) * (1 - reserved_share))};
}

const std::vector<Preset>& presets() {
  static const std::vector<Preset> all{std::from_range, preset_files() | std::views::transform(parse_preset)};
  return all;
}

Preset find_preset(std::string_view spelling) {
  const std::string lowered = sim::lower_case(spelling);
  const std::size_t colon = lowered.find(':');
  const std::string name = lowered.substr(0, colon);
  const auto found = std::ranges::find(presets(), name, &Preset::name);
  if (found == presets().end())
    throw InputError{"--preset",
                     fmt::format("unknown service \"{:.40}\"; {}", name, sim::suggest(name, sim::names_of(presets())))};
  Preset preset = *found;
  if (colon != std::string::npos) {
    const Bytes maxmemory = preset.maxmemory_of(node_memory(preset, std::string_view{lowered}.substr(colon + 1)));
    preset.facts.state({"maxmemory", std::to_string(maxmemory.count), "preset " + lowered});
  }
  return preset;
}

}  // namespace evictsim::workloads
