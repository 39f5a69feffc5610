#include <fmt/format.h>

#include <algorithm>

#include "reports/documents/parts.hpp"
#include "reports/documents/size_verdict.hpp"
#include "reports/documents/studies.hpp"
#include "reports/documents/study_parts.hpp"
#include "workloads/quantities.hpp"

namespace evictsim::reports {
namespace {

using scenarios::SizedRow;
using scenarios::SizedWorkload;
using scenarios::SizePoint;
using scenarios::Sizing;
using scenarios::Study;

void add_size_findings(const SizedRow& row, std::vector<scenarios::Finding>& findings) {
  if (!row.larger_failures.empty())
    findings.push_back(
        {.id = "size-not-monotonic",
         .message = fmt::format("More memory does not always pass: {} fails.", human(row.larger_failures.back())),
         .advice = row.main().roomiest.passes()
                       ? "Keep to the size given or go above that one, and check it with `evictsim compare`."
                       : "Keep to the size given; `evictsim tune` may find a change that holds at any size."});
  if (row.cliff)
    findings.push_back(
        {.id = "table-cliff-nearby",
         .severity = scenarios::Severity::info,
         .message = fmt::format("This size is near {} keys on a node, where its table doubles and takes {} more; "
                                "around there, added memory buys a table and not keys.",
                                human(row.cliff->keys), human(row.cliff->table_growth)),
         .advice = "Allow that much more if values may shrink or the limit may be raised a little."});
}

std::vector<Highlight> size_highlights(const Study& study, const Sizing& sizing, Tone tone) {
  const SizedRow& row = sizing.rows[sizing.best];
  const scenarios::Host& host = study.scenario.host;
  std::vector<Highlight> shown;
  if (row.maxmemory()) {
    shown.push_back({"maxmemory", Cell{*row.maxmemory(), tone}, row.refuses_writes() ? "refuses writes" : ""});
    shown.push_back(
        {"Host RAM", *sizing.host_ram,
         fmt::format("assuming fragmentation of {} and a fork that copies {}{}", host.fragmentation,
                     human(share(host.fork_allowance)),
                     host.ram && *host.ram < *sizing.host_ram ? "; over the " + human(*host.ram) + " given" : "")});
    if (!sizing.managed_node.empty())
      shown.push_back({"Managed node", sizing.managed_node, "the smallest that holds it, after the reserve"});
    else if (sizing.outgrows_nodes)
      shown.push_back({"Managed node", Cell{"none", Tone::bad}, "no listed node holds it; try --primaries"});
  }
  if (row.knee) shown.push_back({"Knee", *row.knee, "past it, each byte buys fewer hits"});
  if (row.evidence.covers(row.main().roomiest.maxmemory))
    shown.push_back({"Eviction stops", row.main().roomiest.maxmemory,
                     fmt::format("{}in a run of {}", row.main().roomiest.run.is_rough() ? "roughly, " : "",
                                 human(row.main().roomiest.run.duration))});
  return shown;
}

/// The size holds only with the row's own settings.
Snippet config_snippet(const SizedRow& row) {
  Snippet snippet{"redis.conf", {"maxmemory " + workloads::size_text(*row.maxmemory())}};
  for (const scenarios::Change& change : row.changes)
    if (sim::find_setting(change.name) != nullptr) snippet.lines.push_back(change.name + ' ' + change.value);
  return snippet;
}

Table curve_table(const Sizing& sizing) {
  const SizedWorkload& sized = sizing.rows[sizing.best].main();
  std::vector<const scenarios::Measurement*> runs;
  runs.reserve(sized.curve.size());
  for (const SizePoint& point : sized.curve) runs.push_back(&point.run);
  std::vector<Column> columns = columns_for(sizing.criteria, runs);
  Table table{.title = "The curve", .headings = {"maxmemory"}};
  for (const Column& column : columns) table.headings.push_back(column.heading());
  table.headings.emplace_back("Passes");
  for (const SizePoint& point : sized.curve) {
    if (!sizing.rows[sizing.best].evidence.covers(point.maxmemory)) break;
    if (sized.answer && point.maxmemory == sized.answer->maxmemory) table.chosen_row = table.rows.size();
    std::vector<Cell>& cells = table.rows.emplace_back(1, point.maxmemory);
    for (const Column& column : columns) cells.emplace_back(column.of(point.run));
    cells.push_back(passes_cell(point.passes(), sizing.criteria, point.run));
  }
  std::vector<std::string> savings;
  const scenarios::Plan& rough = sizing.curve_plan;
  if (rough.sampling > sizing.plan.sampling) savings.push_back("one key in " + human(rough.sampling));
  if (rough.speed > 1) savings.push_back(fmt::format("runs abridged to 1/{} of their length", rough.speed));
  if (!savings.empty())
    table.note = fmt::format(
        "Sizes away from the answer come from {}, so their figures are rough, and rare losses and brief peaks may not "
        "show.",
        listed(savings));
  return table;
}

Table answers_table(const Sizing& sizing) {
  Table table{.title = "Each row",
              .headings = {"Row", "maxmemory", "Hit rate", "Knee", "Eviction stops", "Writes"},
              .chosen_row = sizing.best,
              .leads = true};
  for (const SizedRow& row : sizing.rows)
    table.rows.push_back(
        {label_of(row.changes),
         row.maxmemory() ? Cell{*row.maxmemory()} : Cell{row.is_past_evidence ? "cannot tell" : "none", Tone::bad},
         row.main().featured().run.get("hit_rate"), row.knee ? Quantity{*row.knee} : Quantity{},
         row.main().roomiest.maxmemory, row.refuses_writes() ? Cell{"some refused", Tone::bad} : Cell{"all taken"}});
  return table;
}

Chart curve_chart(const Sizing& sizing, std::string_view metric_name) {
  const scenarios::Metric& metric = scenarios::metric(metric_name);
  Chart chart{.title = fmt::format("{} by maxmemory", metric.label),
              .x_axis = {"maxmemory", Unit::bytes},
              .y_axis = {std::string{metric.label}, metric.unit},
              .markers = requirement_markers(sizing.criteria, metric_name),
              .in_text = metric_name == "hit_rate" && sizing.rows.size() == 1};
  for (const SizedRow& row : sizing.rows) {
    for (const SizedWorkload& sized : row.workloads) {
      const bool is_main = &sized == &row.main();
      if (!is_main && sizing.rows.size() > 1) continue;
      Line line{.name = !is_main              ? fmt::format("fitted workload {}", &sized - row.workloads.data() + 1)
                        : row.changes.empty() ? std::string{metric.label}
                                              : label_of(row.changes),
                .stroke = is_main ? Stroke::line : Stroke::dashed};
      for (const SizePoint& point : sized.curve) {
        if (!row.evidence.covers(point.maxmemory)) break;
        line.x.push_back(static_cast<double>(point.maxmemory.count));
        line.y.push_back(point.run[metric_name]);
      }
      chart.lines.push_back(std::move(line));
    }
  }
  if (const SizedRow& best = sizing.rows[sizing.best]; best.maxmemory())
    chart.markers.push_back(
        {"the answer", static_cast<double>(best.maxmemory()->count), best.main().answer->run[metric_name]});
  return chart;
}

Record answer_data(const SizedRow& row) {
  List curve;
  for (const SizePoint& point : row.main().curve) {
    if (!row.evidence.covers(point.maxmemory)) break;
    Record record{{"maxmemory", point.maxmemory},
                  {"passes", point.passes()},
                  {"sample", share(1, point.run.sampling)},
                  {"extrapolated", point.run.is_extended}};
    for (Member& figure : metrics_data(point.run.totals))
      if (figure.name != "maxmemory") record.push_back(std::move(figure));
    curve.emplace_back(std::move(record));
  }
  return {{"maxmemory", row.maxmemory()},
          {"maxmemory_low", row.least_need()},
          {"varied", changes_data(row.changes)},
          {"knee", row.knee},
          {"eviction_stops", row.main().roomiest.maxmemory},
          {"cliff", row.cliff.transform([](const auto& cliff) {
             return Record{{"keys", cliff.keys}, {"table_growth", cliff.table_growth}};
           })},
          {"past_evidence", row.is_past_evidence},
          {"refuses_writes", row.refuses_writes()},
          {"totals", totals_data(row.main().featured().run)},
          {"curve", std::move(curve)}};
}

}  // namespace

Document size_document(const Study& study, const Sizing& sizing) {
  const SizedRow& best = sizing.rows[sizing.best];
  const scenarios::Measurement& run = best.main().featured().run;
  Document document = study_document(study, sizing.plan, run);
  document.verdict = size_verdict(study, sizing);
  document.tone = best.maxmemory() && objection_to(study, sizing).empty() ? Tone::good : Tone::bad;
  document.highlights = size_highlights(study, sizing, document.tone);
  std::erase_if(document.findings,
                [](const scenarios::Finding& finding) { return finding.id == "maxmemory-unit-slip"; });
  add_size_findings(best, document.findings);
  if (document.tone == Tone::good) document.snippets.push_back(config_snippet(best));
  if (sizing.rows.size() > 1) document.tables.push_back(answers_table(sizing));
  document.tables.push_back(curve_table(sizing));
  const bool bounds_peak = !requirement_markers(sizing.criteria, "peak_misses_per_s").empty();
  for (const std::string_view name :
       {"hit_rate", bounds_peak ? "peak_misses_per_s" : "mean_misses_per_s", "evicted_keys"})
    if (best.main().curve.front().run[name] > 0 || run[name] > 0) document.charts.push_back(curve_chart(sizing, name));
  if (!run.has_settled)
    document.assumptions.emplace_back("The hit rate never settled at this size; a longer run may change the answer.");
  if (study.growth != 1 && study.scenario.is_recorded())
    document.assumptions.emplace_back(
        "Growth is taken as more keys like the recorded ones. The verdict and all sizes include it; the tables' counts "
        "and rates do not.");
  document.assumptions.emplace_back(
      "The answer lies just above a size that fails, and holds no safety margin; add one with --growth.");
  if (const auto& smaller = best.main().just_short; smaller && smaller->losses > 0 && run.fills_memory())
    document.assumptions.emplace_back(
        "Near this size, whether a key is lost is chance: another seed, or a longer run, may lose a few.");

  const Record answer = answer_data(best);
  document.data.append_range(answer);
  document.data.insert(document.data.end(),
                       {{"growth", study.growth},
                        {"safe_to_set", document.tone == Tone::good},
                        {"curve_sample", share(1, sizing.curve_plan.sampling)},
                        {"host_ram", sizing.host_ram},
                        {"managed_node", sizing.managed_node.empty() ? Data{} : Data{sizing.managed_node}}});
  List rows;
  for (const SizedRow& row : sizing.rows) rows.emplace_back(answer_data(row));
  if (rows.size() > 1) document.data.push_back({"runs", std::move(rows)});
  document.sheet = "curve";
  return document;
}

}  // namespace evictsim::reports
