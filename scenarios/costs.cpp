#include "scenarios/costs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include "sim/spelling.hpp"
#include "workloads/embedded_file.hpp"
#include "workloads/input_error.hpp"
#include "workloads/traces/input_file.hpp"

namespace evictsim::scenarios {

/// Defined by the build: the files in costs/.
std::span<const workloads::EmbeddedFile> measured_cost_files();

namespace {

using CostJson = nlohmann::ordered_json;

constexpr std::size_t max_cost_file_bytes = 1 << 16;
constexpr Duration max_unit_cost = 1s;

sim::CostTable read_unit_costs(const CostJson& units, const std::string& name) {
  const auto refuse = [&](std::string_view unit, std::string_view cause) {
    throw workloads::InputError{fmt::format("{}: /nanoseconds/{:.40}", name, unit), cause};
  };
  for (const auto& [unit, cost] : units.items())
    if (std::ranges::find(sim::work_units, unit, &sim::WorkUnit::name) == sim::work_units.end())
      refuse(unit, "unknown unit of work; " + sim::suggest(unit, sim::names_of(sim::work_units)));

  sim::CostTable costs{};
  for (std::size_t index = 0; index < costs.size(); ++index) {
    const std::string_view unit = sim::work_units[index].name;
    const auto cost = units.find(unit);
    if (cost == units.end()) refuse(unit, "is missing; `evictsim calibrate` writes a whole cost table");
    if (!cost->is_number() || *cost < 0 || *cost > max_unit_cost.count())
      refuse(unit, fmt::format("expected a number of nanoseconds from 0 to {}", max_unit_cost.count()));
    costs[index] = from_seconds(cost->get<double>() / 1e9);
  }
  return costs;
}

}  // namespace

CostFile load_costs(const std::string& path) {
  return parse_costs(workloads::InputFile{path}.read_all(max_cost_file_bytes), path);
}

CostFile parse_costs(std::string_view text, const std::string& name) try {
  const CostJson root = CostJson::parse(text);
  if (!root.contains("nanoseconds") || !root["nanoseconds"].is_object())
    throw workloads::InputError{name, "has no \"nanoseconds\" object; `evictsim calibrate` writes a cost table"};
  if (root.value("format", CostJson{}) != cost_file_format)
    throw workloads::InputError{name + ": /format", fmt::format("this release reads format {}", cost_file_format)};

  CostFile file{.server = root.value("server", ""),
                .hardware = root.value("hardware", ""),
                .costs = read_unit_costs(root["nanoseconds"], name)};
  for (const CostJson& row : root.value("residuals", CostJson::array()))
    file.residuals.push_back({row.at("experiment"), Duration{row.at("measured_ns").get<std::int64_t>()},
                              Duration{row.at("fitted_ns").get<std::int64_t>()}});
  return file;
} catch (const CostJson::parse_error& error) {
  // The library's own message quotes the text, and a file given by mistake may hold a password.
  const std::int64_t line = 1 + std::ranges::count(text.substr(0, error.byte - 1), '\n');
  throw workloads::InputError{name, line, "not valid JSON; `evictsim calibrate` writes a cost table"};
} catch (const CostJson::exception&) {
  throw workloads::InputError{name,
                              "expected text in /server and /hardware, and in /residuals an experiment's name with "
                              "the numbers measured_ns and fitted_ns"};
}

std::string costs_text(const CostFile& file) {
  CostJson root{{"format", cost_file_format}, {"server", file.server}, {"hardware", file.hardware}};
  for (const auto& [unit, cost] : std::views::zip(sim::work_units, file.costs))
    root["nanoseconds"][unit.name] = cost.count();
  for (const Residual& residual : file.residuals)
    root["residuals"].push_back({{"experiment", residual.experiment},
                                 {"measured_ns", residual.measured.count()},
                                 {"fitted_ns", residual.fitted.count()}});
  return root.dump(2, ' ', false, CostJson::error_handler_t::replace) + '\n';
}

const CostFile& default_cost_file(const sim::Version& version) {
  static const std::vector<CostFile> files = [] {
    std::vector<CostFile> parsed;
    for (const auto& [name, text] : measured_cost_files()) parsed.push_back(parse_costs(text, std::string{name}));
    return parsed;
  }();
  return *std::ranges::min_element(files, {}, [&](const CostFile& file) {
    const sim::Version* measured = sim::find_version(file.server);
    return std::pair{measured->table != version.table, std::abs(measured - sim::find_version(version.name))};
  });
}

std::string default_costs_note(const sim::Version& version) {
  const CostFile& file = default_cost_file(version);
  const std::string borrowed = file.server == version.name ? "" : fmt::format(" ({} has no table)", version.name);
  return fmt::format("CPU and latency use costs measured with {}{} on {}; `evictsim calibrate` measures your own.",
                     file.server, borrowed, file.hardware);
}

}  // namespace evictsim::scenarios
