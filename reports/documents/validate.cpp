#include "reports/documents/validate.hpp"

#include <fmt/format.h>

#include <ranges>

#include "reports/documents/parts.hpp"
#include "sim/spelling.hpp"

namespace evictsim::reports {
namespace {

using live::Observation;
using live::Validation;

struct ObservedFigure {
  std::string_view name;
  Quantity (*read)(const Observation&);
};

constexpr std::array observed_figures{
    ObservedFigure{"keyspace_hits", [](const Observation& row) -> Quantity { return row.keyspace_hits; }},
    ObservedFigure{"keyspace_misses", [](const Observation& row) -> Quantity { return row.keyspace_misses; }},
    ObservedFigure{"evicted_keys", [](const Observation& row) -> Quantity { return row.evicted_keys; }},
    ObservedFigure{"expired_keys", [](const Observation& row) -> Quantity { return row.expired_keys; }},
    ObservedFigure{"rejected_writes", [](const Observation& row) -> Quantity { return row.rejected_writes; }},
    ObservedFigure{"keys", [](const Observation& row) -> Quantity { return row.keys; }},
    ObservedFigure{"used_memory", [](const Observation& row) -> Quantity { return row.used_memory; }},
    ObservedFigure{
        "expire_cycle_cpu_milliseconds",
        [](const Observation& row) { return Quantity{to_milliseconds(row.expire_cycle_time), Unit::milliseconds}; }},
    ObservedFigure{"cpu_milliseconds",
                   [](const Observation& row) { return Quantity{to_milliseconds(row.cpu), Unit::milliseconds}; }},
};

std::string validation_verdict(const Validation& validation) {
  const std::string& release = validation.server.release;
  if (validation.passes()) {
    const live::Check& hit_rate = validation.checks.front();
    const std::string figure =
        std::isnan(hit_rate.real.value)
            ? ""
            : fmt::format(" It hit {}, against {} predicted.", human(hit_rate.real), human(hit_rate.predicted));
    return fmt::format("A real {} agrees with the prediction on every figure.{}", release, figure);
  }
  std::string failures;
  bool is_chance = true;
  for (const auto& [check, chance] : std::views::zip(validation.checks, validation.chance)) {
    if (check.passes()) continue;
    failures += fmt::format("{}{} is off by {}", failures.empty() ? "" : "; ", sim::lower_case(check.label),
                            human({std::abs(check.error.value), check.error.unit}));
    is_chance = is_chance && 2 * std::abs(chance.error.value) > std::abs(check.error.value);
  }
  return fmt::format(
      "A real {} disagrees with the prediction: {}.{}", release, failures,
      is_chance ? " Two runs of the model differ nearly as much, so try more keys or a longer run." : "");
}

Table checks_table(const Validation& validation) {
  Table table{.title = "Real and predicted",
              .headings = {"Figure", "Real", "Predicted", "Error", "Limit", "By chance", "Result"},
              .note =
                  "A figure over time shows its mean, and its mean error. By chance is the error between two runs of "
                  "the model."};
  for (const auto& [check, chance] : std::views::zip(validation.checks, validation.chance)) {
    const auto size = [&](double value) { return Quantity{std::abs(value), check.error.unit}; };
    table.rows.push_back({check.label, check.real, check.predicted, size(check.error.value), size(check.limit),
                          size(chance.error.value),
                          check.passes() ? Cell{"agrees", Tone::good} : Cell{"DISAGREES", Tone::bad}});
  }
  return table;
}

Table cpu_table(const Validation& validation) {
  const Observation& real = validation.real.series.back();
  const Observation& predicted = validation.predicted.series.back();
  return {.title = "CPU",
          .headings = {"Figure", "Real", "Predicted"},
          .rows = {{"Main thread", real.cpu, predicted.cpu},
                   {"Expiry cycles", real.expire_cycle_time, predicted.expire_cycle_time},
                   {"Worst stall", validation.real.worst_stall, validation.predicted.worst_stall}},
          .note = "These depend on the hardware and are no part of the verdict."};
}

/// `read` takes a row, and what was counted since the row before.
Chart paired_chart(const Validation& validation, std::string title, Unit unit, auto read) {
  Chart chart{.title = title, .x_axis = {"Time", Unit::seconds}, .y_axis = {std::move(title), unit}};
  for (const Observation& row : validation.real.series) chart.x.push_back(to_seconds(row.time));
  chart.lines = {{.name = "Real"}, {.name = "Predicted", .stroke = Stroke::dashed}};
  for (const auto& [side, line] : {std::pair{&validation.real, 0}, {&validation.predicted, 1}})
    for (Observation before; const Observation& row : side->series) {
      chart.lines[line].y.push_back(Quantity{read(row, row.since(before))}.value);
      before = row;
    }
  return chart;
}

std::vector<Chart> validation_charts(const Validation& validation) {
  const Observation& real = validation.real.series.back();
  const Observation& predicted = validation.predicted.series.back();
  std::vector<Chart> charts;
  if (real.reads() > 0)
    charts.push_back(paired_chart(validation, "Hit rate", Unit::share, [](auto&, const Observation& lately) {
      return share(lately.keyspace_hits, lately.reads());
    }));
  charts.push_back(
      paired_chart(validation, "Memory", Unit::bytes, [](auto& row, const auto&) { return row.used_memory; }));
  for (const auto& [title, field] : {std::pair{"Keys", &Observation::keys},
                                     {"Keys evicted so far", &Observation::evicted_keys},
                                     {"Keys expired so far", &Observation::expired_keys},
                                     {"Writes refused so far", &Observation::rejected_writes}})
    if (real.*field + predicted.*field > 0 || field == &Observation::keys)
      charts.push_back(paired_chart(validation, title, Unit::count,
                                    [member = field](auto& row, const auto&) { return row.*member; }));
  return charts;
}

Record side_data(const live::Side& side) {
  const Observation& last = side.series.back();
  Record record{{"hit_rate", share(last.keyspace_hits, last.reads())}};
  for (const ObservedFigure& figure : observed_figures) record.push_back({std::string{figure.name}, figure.read(last)});
  record.push_back({"worst_stall_ms", to_milliseconds(side.worst_stall)});
  return record;
}

Grid paired_series(const Validation& validation) {
  std::vector<std::string> names{"time"};
  for (const ObservedFigure& figure : observed_figures)
    for (const char* side : {"real", "predicted"}) names.push_back(fmt::format("{}_{}", side, figure.name));
  return {
      std::move(names), validation.real.series.size(),
      [real = validation.real.series, predicted = validation.predicted.series](std::size_t row, std::size_t column) {
        if (column == 0) return to_seconds(real[row].time);
        return observed_figures[(column - 1) / 2].read((column % 2 == 1 ? real : predicted)[row]).value;
      }};
}

Record checks_data(const Validation& validation) {
  Record record;
  for (const auto& [check, chance] : std::views::zip(validation.checks, validation.chance)) {
    record.push_back({std::string{check.name}, Record{{"real", check.real},
                                                      {"predicted", check.predicted},
                                                      {"error", check.error},
                                                      {"limit", check.limit},
                                                      {"by_chance", std::abs(chance.error.value)},
                                                      {"passes", check.passes()}}});
  }
  return record;
}

}  // namespace

Document validate_document(const Validation& validation) {
  const scenarios::Scenario& scenario = validation.scenario;
  const sim::Config config = scenarios::config_of(scenario);
  const std::string_view allocator = name_of(scenario.allocator);
  return {.title = "evictsim validate: " + scenario.name,
          .subtitle = fmt::format("{} with {}, {}, {} requests over {}, seed {}", scenario.version->name, allocator,
                                  config.maxmemory_policy.name, human(validation.requests),
                                  human(validation.real.series.back().time), scenario.seed),
          .verdict = validation_verdict(validation),
          .tone = validation.passes() ? Tone::good : Tone::bad,
          .charts = validation_charts(validation),
          .tables = {checks_table(validation), cpu_table(validation)},
          .assumptions = validation.notes,
          .settings = setting_lines(scenario),
          .data = {{"passes", validation.passes()},
                   {"release", validation.server.release},
                   {"server", scenario.version->name},
                   {"allocator", allocator},
                   {"settings", settings_data(config, *scenario.version)},
                   {"seed", scenario.seed},
                   {"requests", validation.requests},
                   {"checks", checks_data(validation)},
                   {"real", side_data(validation.real)},
                   {"predicted", side_data(validation.predicted)},
                   {"series", paired_series(validation)}},
          .sheet = "checks"};
}

}  // namespace evictsim::reports
