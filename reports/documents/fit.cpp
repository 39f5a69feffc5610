#include "reports/documents/fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "reports/documents/parts.hpp"

namespace evictsim::reports {
namespace {

using scenarios::Fit;
using scenarios::FitMethod;
using scenarios::FittedWorkload;
using scenarios::fitting::Figures;

struct FitMethodName {
  std::string_view id;
  std::string_view evidence;
};
constexpr std::array fit_method_names{FitMethodName{"idle_times", "INFO and the dump's idle times"},
                                      FitMethodName{"counters", "the counters of INFO"},
                                      FitMethodName{"trace", "a trace"}};

struct FitFigure {
  std::string_view name;
  std::string_view label;
  double Figures::* field;
  Unit unit;
};
constexpr std::array fit_figures{
    FitFigure{"hit_rate", "hit rate", &Figures::hit_rate, Unit::share},
    FitFigure{"evictions_per_s", "evictions", &Figures::evictions, Unit::per_second},
    FitFigure{"expiries_per_s", "expiries", &Figures::expiries, Unit::per_second},
    FitFigure{"keys", "keys", &Figures::keys, Unit::count},
    FitFigure{"used_memory", "used_memory", &Figures::used_memory, Unit::bytes},
};

Record figures_data(const Figures& figures) {
  Record record;
  for (const FitFigure& figure : fit_figures) record.push_back({std::string{figure.name}, figures.*figure.field});
  return record;
}

struct HitRange {
  double low = 1;
  double high = 0;
};

HitRange hit_range_at(const Fit& fit, std::size_t size) {
  HitRange range;
  for (const FittedWorkload& workload : fit.workloads)
    range = {std::min(range.low, workload.hit_rates[size]), std::max(range.high, workload.hit_rates[size])};
  return range;
}

std::string fit_verdict(const Fit& fit) {
  const Figures& simulated = fit.workloads[0].simulated;
  const std::string_view source = fit.method == FitMethod::trace ? "a replay of the trace" : "the server";
  if (!fit.agrees)
    return fmt::format(
        "This evidence cannot tell what another size would do. The best fit hits {} with {} keys, and {} {} with {}.",
        human(share(simulated.hit_rate)), human({simulated.keys, Unit::count}), source,
        human(share(fit.observed.hit_rate)), human({fit.observed.keys, Unit::count}));
  std::string verdict = fmt::format("The fitted workload hits {}, and {} {}.", human(share(simulated.hit_rate)), source,
                                    human(share(fit.observed.hit_rate)));
  if (const auto half = std::ranges::find(fit.sizes, fit.present_size / 2); half != fit.sizes.end()) {
    const auto [low, high] = hit_range_at(fit, half - fit.sizes.begin());
    verdict += fmt::format(" At {} it would hit {}, with {} misses.", human(*half), span_text(share(low), share(high)),
                           span_text(per_second((1 - high) * fit.reads), per_second((1 - low) * fit.reads)));
  }
  if (const auto& largest = fit.scenario.evidence.largest_maxmemory)
    verdict += fmt::format(" The evidence cannot speak for more than {}.", human(*largest));
  return verdict;
}

Table agreement_table(const Fit& fit) {
  Table table{.title = "Observed against simulated",
              .headings = {"", fit.method == FitMethod::trace ? "replayed" : "observed"}};
  if (fit.method == FitMethod::trace) table.note = "Both from an empty server, for the length of the trace.";
  for (const FittedWorkload& workload : fit.workloads) table.headings.push_back(workload.label);
  for (const FitFigure& figure : fit_figures) {
    auto& row =
        table.rows.emplace_back(std::vector<Cell>{figure.label, Quantity{fit.observed.*figure.field, figure.unit}});
    for (const FittedWorkload& workload : fit.workloads)
      row.emplace_back(Quantity{workload.simulated.*figure.field, figure.unit});
  }
  return table;
}

Chart agreement_chart(const Fit& fit) {
  Chart chart{.title = "Simulated as a share of observed",
              .y_axis = {"simulated over observed", Unit::share},
              .lines = {{.name = fit.workloads[0].label, .stroke = Stroke::bars}},
              .markers = {{.label = "observed", .y = 1}}};
  for (const FitFigure& figure : fit_figures) {
    // The ratio of a rare kind of removal says nothing of the fit.
    const double least = figure.unit == Unit::per_second ? 0.05 * (fit.observed.evictions + fit.observed.expiries) : 0;
    if (fit.observed.*figure.field <= least) continue;
    chart.categories.emplace_back(figure.label);
    chart.lines[0].y.push_back(fit.workloads[0].simulated.*figure.field / fit.observed.*figure.field);
  }
  return chart;
}

void add_fitted_sizes(Document& document, const Fit& fit) {
  Table table{.title = fmt::format("Other sizes, under {}", fit.policy),
              .headings = {"maxmemory", "settled hit rate", "misses"}};
  Chart chart{
      .title = "Hit rate by size", .x_axis = {"maxmemory", Unit::bytes}, .y_axis = {"settled hit rate", Unit::share}};
  if (fit.method != FitMethod::trace)
    chart.markers = {{"observed", Quantity{fit.present_size}.value, fit.observed.hit_rate}};
  Line& line = chart.lines.emplace_back(Line{.name = fit.workloads[0].label, .y = fit.workloads[0].hit_rates});
  List curve;
  for (std::size_t size = 0; size < fit.sizes.size() && fit.agrees; ++size) {
    const auto [low, high] = hit_range_at(fit, size);
    auto& row = table.rows.emplace_back(
        std::vector<Cell>{fit.sizes[size], span_text(share(low), share(high)),
                          span_text(per_second((1 - high) * fit.reads), per_second((1 - low) * fit.reads))});
    for (Cell& cell : row) cell.numeric = true;
    chart.x.push_back(Quantity{fit.sizes[size]}.value);
    if (fit.workloads.size() > 1) line.low.push_back(low), line.high.push_back(high);
    curve.emplace_back(Record{
        {"maxmemory", fit.sizes[size]}, {"hit_rate", line.y[size]}, {"hit_rate_low", low}, {"hit_rate_high", high}});
  }
  document.data.push_back({"curve", std::move(curve)});
  if (table.rows.empty()) return;
  document.tables.push_back(std::move(table));
  document.charts.insert(document.charts.begin(), std::move(chart));
}

Chart idle_fit_chart(const Fit& fit) {
  Chart chart{.title = "Idle times",
              .x_axis = {"idle for at most", Unit::seconds},
              .y_axis = {"keys"},
              .lines = {{.name = "in the dump", .stroke = Stroke::dots}, {.name = "fitted"}}};
  for (const scenarios::fitting::IdlePoint& point : fit.idle_curve) {
    chart.x.push_back(point.seconds);
    chart.lines[0].y.push_back(point.observed);
    chart.lines[1].y.push_back(point.fitted);
  }
  return chart;
}

std::string popularity_text(const workloads::Popularity& popularity) {
  if (const auto* zipf = std::get_if<workloads::Zipf>(&popularity))
    return zipf->exponent == 0 ? "uniform" : fmt::format("Zipf {}", zipf->exponent);
  const auto* tiers = std::get_if<workloads::Tiers>(&popularity);
  return tiers != nullptr ? fmt::format("{} tiers", tiers->size() + 1) : "unique";
}

Table fitted_families_table(const Fit& fit) {
  Table table{.title = "Fitted families",
              .headings = {"family", "requests", "popularity", "mean value", "mean TTL"},
              .brief_rows = 20};
  for (const workloads::Family& family : fit.scenario.families) {
    const double ttl = mean_of(family.ttl);
    table.rows.push_back(
        {family.name, per_second(family.rate), popularity_text(family.popularity),
         Quantity{family.fill ? mean_of(family.value_size) * mean_of(family.elements) : no_value, Unit::bytes},
         Quantity{ttl > 0 ? ttl : no_value, Unit::seconds}});
  }
  if (fit.method == FitMethod::idle_times && table.rows.size() > 1)
    table.note =
        "A dump shows each family's misses, but not how often its hottest keys hit: the requests are estimates.";
  return table;
}

}  // namespace

Document fit_document(const Fit& fit, const std::string& path) {
  const scenarios::Scenario& scenario = fit.scenario;
  const FitMethodName& method = fit_method_names[std::to_underlying(fit.method)];
  List workloads;
  for (const FittedWorkload& workload : fit.workloads)
    workloads.emplace_back(Record{{"label", workload.label}, {"simulated", figures_data(workload.simulated)}});
  Document document{.title = "evictsim fit: " + path,
                    .subtitle = fmt::format("{}, from {}", scenario.version->name, method.evidence),
                    .verdict = fit_verdict(fit),
                    .tone = fit.agrees ? Tone::plain : Tone::bad,
                    .charts = {agreement_chart(fit)},
                    .tables = {agreement_table(fit)},
                    .assumptions = scenario.evidence.notes,
                    .settings = setting_lines(scenario),
                    .data = {{"method", method.id},
                             {"agrees", fit.agrees},
                             {"observed", figures_data(fit.observed)},
                             {"simulated", figures_data(fit.workloads[0].simulated)},
                             {"workloads", std::move(workloads)},
                             {"largest_maxmemory", scenario.evidence.largest_maxmemory}},
                    .sheet = "curve"};
  add_fitted_sizes(document, fit);
  if (!fit.idle_curve.empty()) document.charts.push_back(idle_fit_chart(fit));
  document.tables.push_back(fitted_families_table(fit));
  document.assumptions.append_range(scenario.notes);
  if (!fit.next_measurement.empty())
    document.findings.push_back({"next-measurement", scenarios::Severity::info, fit.next_measurement});
  return document;
}

}  // namespace evictsim::reports
