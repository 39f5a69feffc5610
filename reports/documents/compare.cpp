#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "reports/documents/parts.hpp"
#include "reports/documents/studies.hpp"
#include "reports/documents/study_parts.hpp"
#include "sim/settings.hpp"

namespace evictsim::reports {
namespace {

using scenarios::ComparedRow;
using scenarios::Comparison;

std::string yardstick_sentence(const Comparison& comparison) {
  std::vector<std::string> phrases;
  const ComparedRow& best = comparison.rows[comparison.best.value_or(0)];
  const auto is_like_best = [&](const scenarios::Change& change) {
    return change.name == "maxmemory-policy" || std::ranges::contains(best.changes, change);
  };
  for (const ComparedRow& row : comparison.rows)
    if (row.is_yardstick && &row != &best && std::ranges::all_of(row.changes, is_like_best))
      phrases.push_back(fmt::format("{} would hit {}", label_of(row.changes), human(row.mean().get("hit_rate"))));
  return phrases.empty() ? "" : fmt::format(" For scale, {}.", listed(phrases));
}

std::string compare_verdict(const Comparison& comparison) {
  const ComparedRow& baseline = comparison.rows.front();
  const std::string base = label_of(baseline.changes);
  const auto failing = std::ranges::count_if(comparison.rows, [](const ComparedRow& row) { return !row.passes(); });
  if (failing == std::ssize(comparison.rows)) {
    const ComparedRow& closest = *std::ranges::max_element(comparison.rows, {}, &ComparedRow::slack);
    return fmt::format(
        "No row passes. The closest, {}, {}. Try `evictsim tune` for other settings, or `evictsim size` for more "
        "memory.",
        label_of(closest.changes), listed(closest.failures));
  }
  if (!comparison.best) return "Only yardsticks pass, or sizes that the evidence cannot speak for.";
  const ComparedRow& best = comparison.rows[*comparison.best];
  if (comparison.rows.size() == 1) return fmt::format("{} passes; give --vary more values to compare it with.", base);
  const std::string effects = effects_sentence(best, baseline);
  std::string text;
  if (!baseline.passes()) {
    text = fmt::format("Choose {}: {} {}.", label_of(best.changes), base, listed(baseline.failures));
    if (!effects.empty()) text += fmt::format(" The change {}.", effects);
  } else if (&best != &baseline) {
    text = fmt::format("Choose {}: against {}, it {}.", label_of(best.changes), base,
                       effects.empty() ? "makes no useful difference" : effects);
  } else {
    const auto is_alike = [&](const ComparedRow& row) {
      return row.is_yardstick || (row.passes() && effects_sentence(row, baseline).empty());
    };
    const auto is_unclear = [&](const ComparedRow& row) {
      return effect_on(scenarios::concerns.front(), row, baseline) == scenarios::Effect::unclear;
    };
    if (std::ranges::any_of(comparison.rows, is_unclear))
      text = fmt::format(
          "No row clearly betters {}, though some are too close to call; more --seeds or better evidence would tell.",
          base);
    else
      text = fmt::format(
          fmt::runtime(std::ranges::all_of(comparison.rows, is_alike) ? "There is no useful difference from {}."
                                                                      : "Keep {}: no other row does usefully better."),
          base);
  }
  if (failing > (baseline.passes() ? 0 : 1))
    text += fmt::format(" {} of the {} rows {}.", failing, comparison.rows.size(), failing == 1 ? "fails" : "fail");
  if (const auto unknown = std::ranges::count(comparison.rows, true, &ComparedRow::is_past_evidence); unknown > 0)
    text += fmt::format(" That leaves out {} larger than the evidence speaks for.", scenarios::counted(unknown, "row"));
  const auto is_idle_policy = [](const ComparedRow& row) {
    return !row.mean().fills_memory() &&
           std::ranges::contains(row.changes, "maxmemory-policy", &scenarios::Change::name);
  };
  if (std::ranges::all_of(comparison.rows, is_idle_policy))
    text += " Memory never fills, so no policy ever acts; try a lower --maxmemory or a longer run.";
  return text + yardstick_sentence(comparison);
}

Cell verdict_cell(const ComparedRow& row, const ComparedRow& baseline) {
  if (row.is_past_evidence) return {"the evidence cannot tell", Tone::warning};
  if (!row.passes()) return {"fails: " + listed(row.failures), Tone::bad};
  if (row.is_yardstick) return "yardstick";
  if (&row == &baseline) return "baseline";
  const Cell effects = effects_cell(row, baseline);
  return baseline.passes() ? effects : Cell{"passes; otherwise " + effects.text, Tone::good};
}

/// Says that they are the baseline's, and adds those of the chosen row.
void attribute_findings(std::vector<scenarios::Finding>& findings, const Comparison& comparison) {
  for (scenarios::Finding& finding : findings)
    finding.message += fmt::format(" This is of the baseline, {}.", label_of(comparison.rows.front().changes));
  if (comparison.best.value_or(0) == 0) return;
  const ComparedRow& best = comparison.rows[*comparison.best];
  for (const scenarios::Finding& finding : best.mean().findings)
    findings.emplace_back(finding).message += fmt::format(" This is of the choice, {}.", label_of(best.changes));
}

/// The verdict table, and one of the other figures, so that each fits a terminal.
std::vector<Table> compare_tables(const Comparison& comparison) {
  const ComparedRow& baseline = comparison.rows.front();
  const bool has_reads = !std::isnan(baseline.mean()["hit_rate"]);
  const bool has_ranges = has_reads && baseline.workloads.size() > 1;
  std::vector<const scenarios::Measurement*> runs;
  runs.reserve(comparison.rows.size());
  for (const ComparedRow& row : comparison.rows) runs.push_back(&row.mean());
  std::vector<Column> columns = columns_for(comparison.criteria, runs);
  std::erase_if(columns, [](const Column& column) { return column.metric == "hit_rate" && column.family.empty(); });

  Table verdicts{.title = "Against the baseline", .headings = {"Row"}, .chosen_row = comparison.best, .leads = true};
  if (has_reads) verdicts.headings.insert(verdicts.headings.end(), {"Hit rate", "Difference"});
  if (has_ranges) verdicts.headings.emplace_back("Over the fitted workloads");
  verdicts.headings.emplace_back("Verdict");
  if (has_reads && comparison.plan.seeds > 1)
    verdicts.note = fmt::format("± is a 95% interval over {} seeds; each seed gives every row the same requests.",
                                comparison.plan.seeds);
  Table figures{.title = "Load and cost", .headings = {"Row"}, .chosen_row = comparison.best};
  for (const Column& column : columns) figures.headings.push_back(column.heading());

  for (const ComparedRow& row : comparison.rows) {
    std::vector<Cell> cells{label_of(row.changes)};
    const auto [rate, margin] = row.estimate("hit_rate");
    const auto [change, change_margin] = row.difference(baseline, "hit_rate");
    const auto [low, high] = row.range("hit_rate");
    if (has_reads)
      cells.insert(cells.end(), {with_margin(share(rate), margin),
                                 &row == &baseline ? Cell{""} : change_with_margin(points(change), change_margin)});
    if (has_ranges) cells.emplace_back(span_text(share(low), share(high)));
    if (row.is_past_evidence) std::fill(cells.begin() + 1, cells.end(), Cell{share(no_value)});
    cells.push_back(verdict_cell(row, baseline));
    verdicts.rows.push_back(std::move(cells));
    if (row.is_past_evidence) continue;
    if (comparison.best && &row == &comparison.rows[*comparison.best]) figures.chosen_row = figures.rows.size();
    figures.rows.push_back({label_of(row.changes)});
    for (const Column& column : columns) figures.rows.back().emplace_back(column.of(row.mean()));
  }
  return {verdicts, figures};
}

/// Curves over maxmemory where that is varied, and otherwise a bar for each row.
Chart compare_chart(const Comparison& comparison, std::string_view metric_name) {
  const scenarios::Metric& metric = scenarios::metric(metric_name);
  Chart chart{.title = std::string{metric.label},
              .y_axis = {std::string{metric.label}, metric.unit},
              .markers = requirement_markers(comparison.criteria, metric_name)};
  std::vector<std::pair<double, const ComparedRow*>> by_size;
  for (const ComparedRow& row : comparison.rows) {
    const auto size = std::ranges::find(row.changes, "maxmemory", &scenarios::Change::name);
    if (!row.is_past_evidence)
      by_size.emplace_back(size == row.changes.end() ? 0 : sim::parse_memory(size->value).count, &row);
  }
  const bool is_curve = std::ranges::all_of(by_size, [](const auto& entry) { return entry.first > 0; });
  if (is_curve) {
    chart.x_axis = {"maxmemory", Unit::bytes};
    std::ranges::sort(by_size);
  }
  for (const auto& [size, row] : by_size) {
    scenarios::Changes others = row->changes;
    std::erase_if(others, [](const scenarios::Change& change) { return change.name == "maxmemory"; });
    const std::string name = is_curve && !others.empty() ? label_of(others) : std::string{metric.label};
    auto line = std::ranges::find(chart.lines, name, &Line::name);
    if (line == chart.lines.end())
      line = chart.lines.insert(line, {.name = name,
                                       .stroke = !is_curve           ? Stroke::bars
                                                 : row->is_yardstick ? Stroke::dashed
                                                                     : Stroke::line});
    const auto [mean, margin] = row->estimate(metric_name);
    const auto [low, high] = row->range(metric_name);
    line->y.push_back(mean);
    line->low.push_back(std::fmin(mean - margin, low));
    line->high.push_back(std::fmax(mean + margin, high));
    const bool is_chosen = comparison.best && row == &comparison.rows[*comparison.best];
    if (is_curve) {
      line->x.push_back(size);
      if (is_chosen) chart.markers.push_back({"chosen", size, mean});
    } else {
      chart.categories.push_back(label_of(row->changes) + (row->passes() ? "" : " (fails)"));
      line->tones.push_back(is_chosen ? Tone::good : row->passes() ? Tone::plain : Tone::bad);
    }
  }
  return chart;
}

}  // namespace

Document compare_document(const scenarios::Study& study, const Comparison& comparison) {
  const ComparedRow& baseline = comparison.rows.front();
  Document document = study_document(study, comparison.plan, baseline.mean());
  document.verdict = compare_verdict(comparison);
  document.tone = comparison.best ? Tone::plain : Tone::bad;
  attribute_findings(document.findings, comparison);
  document.tables = compare_tables(comparison);
  for (const std::string_view name : {"hit_rate", "peak_misses_per_s", "cpu_share", "worst_stall_ms"})
    if (baseline.mean()[name] > 0) document.charts.push_back(compare_chart(comparison, name));

  std::vector<const scenarios::Row*> shown;
  for (const ComparedRow& row : comparison.rows)
    if (!row.is_past_evidence) shown.push_back(&row);
  const ComparedRow& best = comparison.rows[comparison.best.value_or(0)];
  if (baseline.mean()["keyspace_misses"] > 0 && shown.size() > 1)
    document.charts.push_back(
        trade_off_chart(shown, comparison.best ? &best : nullptr, comparison.criteria, "cpu_share"));
  doubt_move(document, study.scenario, baseline, best);
  if (!baseline.is_past_evidence) document.highlights = effect_highlights(best, baseline);

  List runs;
  std::vector<std::string> unsettled;
  for (const ComparedRow& row : comparison.rows) {
    Record record = row_data(row, baseline);
    record.insert(record.end(), {{"yardstick", row.is_yardstick}, {"past_evidence", row.is_past_evidence}});
    runs.emplace_back(std::move(record));
    if (!row.mean().has_settled) unsettled.push_back(label_of(row.changes));
  }
  constexpr std::size_t most_named = 4;
  if (!unsettled.empty())
    document.assumptions.push_back(
        fmt::format("The hit rate never settled with {}. A longer run may change the answer.",
                    unsettled.size() == comparison.rows.size() ? "any row"
                    : unsettled.size() > most_named            ? fmt::format("{} of the rows", unsettled.size())
                                                               : fmt::to_string(fmt::join(unsettled, "; "))));
  document.data.insert(
      document.data.end(),
      {{"best", comparison.best ? Data{changes_data(comparison.rows[*comparison.best].changes)} : Data{}},
       {"runs", std::move(runs)}});
  document.sheet = "runs";
  return document;
}

}  // namespace evictsim::reports
