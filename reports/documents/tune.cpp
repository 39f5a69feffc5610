#include <fmt/format.h>

#include <algorithm>

#include "reports/documents/parts.hpp"
#include "reports/documents/studies.hpp"
#include "reports/documents/study_parts.hpp"

namespace evictsim::reports {
namespace {

using scenarios::Change;
using scenarios::Row;
using scenarios::Tuning;

/// Keys with no TTL are often not a cache's, and nothing in a workload says so unless they are protected.
std::string exposure_warning(const scenarios::Scenario& scenario, const Tuning& tuning) {
  const auto evicts_all = [&](const Row& row) {
    return config_of(with_changes(scenario, row.changes)).maxmemory_policy.keys == sim::KeySet::all;
  };
  const scenarios::Measurement& now = tuning.current.mean();
  if (evicts_all(tuning.current) || !evicts_all(tuning.chosen) || now["keys"] == now["expires"]) return "";
  return " Keys with no TTL can then be evicted; if any must stay, name their family with --protect and tune again.";
}

std::string tune_verdict(const scenarios::Study& study, const Tuning& tuning) {
  const Row& current = tuning.current;
  const Row& chosen = tuning.chosen;
  if (!chosen.passes()) {
    return fmt::format("No change tried is enough. {} {}. Try {}more memory, with `evictsim size`.",
                       chosen.changes.empty() ? "None comes closer than the server as it is, which"
                                              : "The closest, " + label_of(chosen.changes) + ",",
                       listed(chosen.failures),
                       label_of(chosen.changes).contains("ttl_jitter") ? "a larger --jitter, or " : "");
  }
  if (chosen.changes.empty())
    return fmt::format("Keep what you have: {}.{}",
                       study.requirements.empty() ? "no change that was tried is worth making"
                                                  : "it already meets " + listed(study.requirements),
                       current.mean().fills_memory() ? "" : " Memory never fills, so no eviction setting was tried.");
  std::string text = fmt::format("Change to {}.", label_of(chosen.changes));
  if (!current.passes()) text += fmt::format(" As it is, the server {}.", listed(current.failures));
  if (const std::string effects = effects_sentence(chosen, current); !effects.empty())
    text += fmt::format(" The change {}.", effects);
  return text + fmt::format(" It held on {} fresh seeds.", tuning.plan.seeds) +
         exposure_warning(study.scenario, tuning);
}

std::vector<Snippet> tune_snippets(const scenarios::Scenario& scenario, const scenarios::Changes& changes) {
  Snippet file{"redis.conf"};
  Snippet apply{"To apply it to a running server"};
  Snippet undo{"To undo it"};
  Snippet application{"In the application"};
  for (const Change& change : changes) {
    if (const sim::Setting* setting = sim::find_setting(change.name)) {
      file.lines.push_back(fmt::format("{} {}", change.name, change.value));
      apply.lines.push_back("CONFIG SET " + file.lines.back());
      undo.lines.insert(undo.lines.begin(),
                        fmt::format("CONFIG SET {} {}", change.name, setting_text(config_of(scenario), *setting)));
    } else if (change.name.ends_with(".ttl_jitter")) {
      const bool is_share = change.value.find_first_not_of("0123456789.") == std::string::npos;
      application.lines.push_back(fmt::format("Move each TTL of {} at random by up to {}",
                                              change.name.substr(0, change.name.rfind('.')),
                                              is_share ? human(share(std::stod(change.value))) : change.value));
    } else if (change.value != "both") {
      application.lines.back() += ", only ever making it " + change.value;
    }
  }
  std::vector<Snippet> snippets;
  apply.lines.emplace_back("CONFIG REWRITE");
  undo.lines.emplace_back("CONFIG REWRITE");
  if (!file.lines.empty()) snippets = {file, apply, undo};
  if (!application.lines.empty()) snippets.push_back(application);
  return snippets;
}

Table rows_table(std::string title, const std::vector<const Row*>& rows, const Tuning& tuning) {
  std::vector<const scenarios::Measurement*> runs;
  runs.reserve(rows.size());
  for (const Row* row : rows) runs.push_back(&row->mean());
  std::vector<Column> columns = columns_for(tuning.criteria, runs);
  Table table{.title = std::move(title), .headings = {"Change"}};
  for (const Column& column : columns) table.headings.push_back(column.heading());
  table.headings.emplace_back("Passes");
  for (const Row* row : rows) {
    if (row->changes == tuning.chosen.changes) table.chosen_row = table.rows.size();
    std::vector<Cell>& cells = table.rows.emplace_back(1, label_of(row->changes));
    for (const Column& column : columns) {
      const bool has_margin = column.metric == "hit_rate" && column.family.empty();
      cells.push_back(with_margin(column.of(row->mean()), has_margin ? row->estimate(column.metric).margin : no_value));
    }
    cells.push_back(passes_cell(row->passes(), tuning.criteria, row->mean()));
  }
  return table;
}

}  // namespace

Document tune_document(const scenarios::Study& study, const Tuning& tuning) {
  constexpr std::size_t brief_rows = 15;
  const Row& chosen = tuning.chosen;
  Document document = study_document(study, tuning.plan, chosen.mean());
  document.verdict = tune_verdict(study, tuning);
  doubt_move(document, study.scenario, tuning.current, chosen);
  document.tone = chosen.passes() ? Tone::good : Tone::bad;
  for (scenarios::Finding& finding : document.findings)
    if (!chosen.changes.empty()) finding.message += " This is after the change.";
  if (chosen.passes()) document.snippets = tune_snippets(study.scenario, chosen.changes);

  std::vector<const Row*> rows{&tuning.current};
  if (!chosen.changes.empty()) rows.push_back(&chosen);
  document.tables.push_back(rows_table(fmt::format("On {} fresh seeds", tuning.plan.seeds), rows, tuning));
  document.tables.back().leads = true;
  rows.clear();
  List tried;
  for (const Row& row : tuning.tried) {
    rows.push_back(&row);
    tried.emplace_back(Record{{"varied", changes_data(row.changes)},
                              {"passes", row.passes()},
                              {"failures", texts_data(row.failures)},
                              {"totals", totals_data(row.mean())}});
  }
  std::stable_sort(rows.begin() + 1, rows.end(), [&](const Row* a, const Row* b) {
    const auto rank = [&](const Row* row) {
      return std::tuple{row->changes != chosen.changes, !row->passes(), row->mean()["keyspace_misses"]};
    };
    return rank(a) < rank(b);
  });
  document.tables.push_back(rows_table("What was tried, on one seed", rows, tuning));
  document.tables.back().brief_rows = brief_rows;
  document.tables.back().note = "A change is chosen only if it also passes on fresh seeds.";
  const auto is_chosen = [&](const Row* row) { return row->changes == chosen.changes; };
  const auto tried_choice = std::ranges::find_if(rows, is_chosen);
  for (const std::string_view cost : {"cpu_share", "worst_stall_ms"})
    if (rows.size() > 1)
      document.charts.push_back(
          trade_off_chart(rows, tried_choice == rows.end() ? nullptr : *tried_choice, tuning.criteria, cost));
  document.highlights = effect_highlights(chosen, tuning.current);
  if (!study.scenario.preset.empty() && !chosen.changes.empty())
    document.assumptions.emplace_back("A managed service may refuse CONFIG; then make the change in its own settings.");
  if (!chosen.mean().has_settled)
    document.assumptions.emplace_back("The hit rate never settled; a longer run may change the answer.");
  document.assumptions.emplace_back(
      "Each row runs with its settings from the start. A live switch between LRU and LFU misreads old keys for a "
      "while.");

  document.data.insert(document.data.end(),
                       {{"recommended", changes_data(chosen.passes() ? chosen.changes : scenarios::Changes{})},
                        {"passes", chosen.passes()},
                        {"current", row_data(tuning.current, tuning.current)},
                        {"chosen", row_data(chosen, tuning.current)},
                        {"runs", std::move(tried)}});
  document.sheet = "runs";
  return document;
}

}  // namespace evictsim::reports
