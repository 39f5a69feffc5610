#include "reports/documents/study_parts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "reports/documents/parts.hpp"
#include "sim/spelling.hpp"

namespace evictsim::reports {
namespace {

using scenarios::Concern;
using scenarios::Effect;
using scenarios::Measurement;
using scenarios::Row;

/// "Worst stall" becomes "worst stall", and "CPU share" stays.
std::string in_sentence(std::string_view label) {
  return label.starts_with("CPU") ? std::string{label} : sim::lower_case(label);
}

std::vector<std::string> plan_notes(const scenarios::Scenario& scenario, const scenarios::Plan& plan,
                                    const Measurement& run) {
  std::vector<std::string> notes = run.notes;
  if (plan.warmup > 0s)
    notes.push_back(fmt::format("Figures leave out the first {} of {}, {}.", human(plan.warmup), human(run.duration),
                                scenario.warmup ? "as asked" : "which is the warm-up; --warmup 0s counts it"));
  else if (!scenario.warmup)
    notes.emplace_back("Figures count from time zero: there is no warm-up, or leaving it out could hide an incident.");
  if (plan.sampling > 1)
    notes.push_back(fmt::format(
        "One key in {} was simulated{}, which leaves a hit rate uncertain by {} either way, and "
        "understates brief peaks of misses and the tail of latency; --sample 1 simulates all.",
        human(plan.sampling), scenario.sample ? "" : " to keep the study short", human(points(plan.sampling_error))));
  if (!scenario.alternatives.empty())
    notes.push_back(fmt::format("{} workloads fit the evidence. Ranges span them, and to pass is to pass under all.",
                                scenario.alternatives.size() + 1));
  return notes;
}

/// What a change is made for: a required peak, or else the first of these that `chosen` improves, or that arises.
std::string_view benefit_of(const Row* chosen, const Row& baseline, const scenarios::Criteria& criteria) {
  if (!requirement_markers(criteria, "peak_misses_per_s").empty()) return "peak_misses_per_s";
  for (const std::string_view name : {"keyspace_misses", "peak_misses_per_s", "mean_stale_bytes"})
    if (const Concern& concern = *std::ranges::find(scenarios::concerns, name, &Concern::metric);
        chosen != nullptr && effect_on(concern, *chosen, baseline) == Effect::better)
      return name;
  return baseline.mean()["keyspace_misses"] > 0 ? "keyspace_misses" : "mean_stale_bytes";
}

/// A study never picks such a sample itself, but a user may.
void doubt_requirements(Document& document, const scenarios::Criteria& criteria, std::int64_t sampling) {
  for (const scenarios::Requirement& requirement : criteria.requirements()) {
    if (static_cast<double>(sampling) <= requirement.coarsest_sampling()) continue;
    const auto enough = static_cast<double>(scenarios::power_of_two_within(requirement.coarsest_sampling()));
    document.findings.push_back(
        {.id = "sample-too-thin",
         .message = fmt::format("One key in {} understates brief peaks, so {} may pass here and fail on the server.",
                                human(sampling), requirement.text),
         .advice = fmt::format("Confirm it with --sample {:.2g}, on a shorter --duration if need be.", 1 / enough)});
  }
}

}  // namespace

Document study_document(const scenarios::Study& study, const scenarios::Plan& plan, const Measurement& run) {
  const scenarios::Scenario& scenario = study.scenario;
  Document document{
      .title = fmt::format("evictsim {}: {}", study.kind, scenario.name),
      .subtitle = fmt::format("{}, {}, seed {}", scenario.version->name, human(run.duration), scenario.seed),
      .findings = run.findings,
      .assumptions = plan_notes(scenario, plan, run),
      .settings = setting_lines(scenario),
      .command = study.command_line,
      .data = {{"server", scenario.version->name},
               {"settings", settings_data(config_of(scenario), *scenario.version)},
               {"seed", scenario.seed},
               {"seeds", plan.seeds},
               {"duration", run.duration},
               {"warmup", plan.warmup},
               {"sample", share(1, plan.sampling)},
               {"sampling_error", plan.sampling_error},
               {"requirements", texts_data(study.requirements)}}};
  doubt_requirements(document, {scenario, study.requirements}, plan.sampling);
  return document;
}

bool add_requirements(Document& document, const scenarios::Criteria& criteria, std::span<const Measurement> workloads) {
  if (criteria.requirements().empty()) return true;
  List data;
  std::vector<std::string> unmet;
  for (const scenarios::Requirement& requirement : criteria.requirements()) {
    const Measurement& worst =
        *std::ranges::min_element(workloads, {}, [&](auto& run) { return requirement.slack(run); });
    const bool is_met = requirement.is_met(worst);
    if (!is_met) unmet.push_back(fmt::format("{} (it gives {})", requirement.text, human(requirement.value_in(worst))));
    data.emplace_back(Record{{"require", requirement.text}, {"value", requirement.value_in(worst)}, {"met", is_met}});
  }
  document.data.push_back({"requirements", std::move(data)});
  doubt_requirements(document, criteria, workloads.front().sampling);
  const auto failing = std::ranges::find_if_not(workloads, [&](auto& run) { return criteria.are_met_by(run); });
  if (failing == workloads.end()) {
    document.verdict.insert(0, "Every requirement is met. ");
    return true;
  }
  document.tone = Tone::bad;
  if (!unmet.empty())
    document.verdict.insert(0, fmt::format("Fails {}. ", listed(unmet)));
  else if (failing != workloads.begin())  // The verdict already names a loss under the scenario's own workload.
    document.verdict.insert(0, fmt::format("Fails: a protected family loses keys or writes under fitted workload {}. ",
                                           failing - workloads.begin() + 1));
  return false;
}

void doubt_move(Document& document, const scenarios::Scenario& scenario, const Row& from, const Row& to) {
  if (const Measurement& run = to.mean(); run.outgrows_limit() && !run.fills_memory())
    document.verdict += fmt::format(" That holds for the {} that were run, at whose end the data still grows by {}.",
                                    human(run.duration), scenarios::hourly(run.growth));
  if (to.endangers_locks(from))
    document.verdict += " It evicts keys that look like locks or queues; if they must stay, name them with --protect.";
  const auto is_lfu = [&](const Row& row) {
    return config_of(with_changes(scenario, row.changes)).maxmemory_policy.ranking == sim::Ranking::frequency;
  };
  if (is_lfu(to) && !is_lfu(from) && has_fixed_popularity(scenario))
    document.verdict +=
        " The hot keys of this workload never change, which favours LFU; if yours do, confirm it on a trace or with "
        "drift.";
}

std::vector<Marker> requirement_markers(const scenarios::Criteria& criteria, std::string_view metric_name) {
  std::vector<Marker> markers;
  for (const scenarios::Requirement& requirement : criteria.requirements())
    if (requirement.metric->name == metric_name && requirement.family.empty())
      markers.push_back({.label = requirement.text, .y = requirement.bound});
  return markers;
}

std::string Column::heading() const {
  const std::string label{scenarios::metric(metric).label};
  return family.empty() ? label : family + ": " + label;
}

std::vector<Column> columns_for(const scenarios::Criteria& criteria, const std::vector<const Measurement*>& runs) {
  const auto arises = [&](std::string_view name) {
    return std::ranges::any_of(runs, [&](auto* run) { return (*run)[name] > 0; });
  };
  // Peaks from samples of different shares, or from abridged runs and whole ones, cannot be set side by side.
  const bool shows_peaks = std::ranges::all_of(runs, [&](auto* run) {
    return run->sampling == runs.front()->sampling && run->is_extended == runs.front()->is_extended;
  });
  std::vector<Column> columns;
  for (const std::string name : {"hit_rate", shows_peaks ? "peak_misses_per_s" : "mean_misses_per_s", "evicted_keys",
                                 "rejected_writes", "mean_stale_bytes", "cpu_share"})
    if (arises(name)) columns.push_back({name});
  if (shows_peaks && arises("worst_stall_ms")) columns.push_back({"worst_stall_ms"});
  for (const scenarios::Requirement& requirement : criteria.requirements()) {
    const Column column{std::string{requirement.metric->name}, requirement.family};
    if (!std::ranges::contains(columns, column.heading(), &Column::heading)) columns.push_back(column);
  }
  return columns;
}

Cell passes_cell(bool passes, const scenarios::Criteria& criteria, const Measurement& run) {
  if (passes) return {"yes", Tone::good};
  const std::vector<scenarios::BrokenRule> rules = criteria.broken_rules(run);
  return {rules.empty() ? "no" : "no: " + rules.front().what, Tone::bad};
}

Cell effects_cell(const Row& row, const Row& baseline) {
  std::vector<std::string> phrases;
  std::optional<Tone> tone;
  for (const Concern& concern : scenarios::concerns) {
    const Effect effect = effect_on(concern, row, baseline);
    if (effect != Effect::better && effect != Effect::worse) continue;
    phrases.push_back(fmt::format("{} {}", concern.words, effect == Effect::better ? "down" : "up"));
    tone = tone.value_or(effect == Effect::better ? Tone::good : Tone::warning);
  }
  if (row.endangers_locks(baseline)) phrases.emplace_back("evicts locks or queues"), tone = Tone::warning;
  if (tone) return {fmt::to_string(fmt::join(phrases, ", ")), *tone};
  return effect_on(scenarios::concerns.front(), row, baseline) == Effect::unclear ? "too close to call"
                                                                                  : "no useful difference";
}

std::vector<Highlight> effect_highlights(const Row& row, const Row& baseline) {
  std::vector<Highlight> shown;
  for (const Concern& concern : scenarios::concerns) {
    const Effect effect = effect_on(concern, row, baseline);
    if (effect != Effect::better && effect != Effect::worse) continue;
    const std::string_view name = &concern == scenarios::concerns.data() ? "hit_rate" : concern.metric;
    shown.push_back({std::string{scenarios::metric(name).label},
                     Cell{row.mean().get(name), effect == Effect::better ? Tone::good : Tone::warning},
                     "from " + human(baseline.mean().get(name))});
  }
  return shown;
}

std::string effects_sentence(const Row& row, const Row& baseline) {
  std::vector<std::string> phrases;
  for (const Highlight& effect : effect_highlights(row, baseline))
    phrases.push_back(fmt::format("the {} {} to {}", in_sentence(effect.label), effect.detail, effect.value.text));
  return phrases.empty() ? "" : "takes " + listed(phrases);
}

Chart trade_off_chart(const std::vector<const Row*>& rows, const Row* chosen, const scenarios::Criteria& criteria,
                      std::string_view cost_name) {
  const scenarios::Metric& cost = scenarios::metric(cost_name);
  const scenarios::Metric& benefit = scenarios::metric(benefit_of(chosen, *rows.front(), criteria));
  Chart chart{.title = fmt::format("{} against {}", benefit.label, in_sentence(cost.label)),
              .x_axis = {std::string{cost.label}, cost.unit},
              .y_axis = {std::string{benefit.label}, benefit.unit},
              .lines = {{.name = "passes", .stroke = Stroke::dots}, {.name = "fails", .stroke = Stroke::dots}},
              .markers = requirement_markers(criteria, benefit.name)};
  for (const Row* row : rows) {
    Line& line = chart.lines[row->passes() ? 0 : 1];
    line.x.push_back(row->mean()[cost.name]);
    line.y.push_back(row->mean()[benefit.name]);
    line.labels.push_back(label_of(row->changes));
    if (row == rows.front() || row == chosen)
      chart.markers.push_back({line.labels.back(), line.x.back(), line.y.back()});
  }
  std::erase_if(chart.lines, [](const Line& line) { return line.y.empty(); });
  return chart;
}

Record changes_data(const scenarios::Changes& changes) {
  Record record;
  for (const scenarios::Change& change : changes) record.push_back({change.name, change.value});
  return record;
}

Record metrics_data(const scenarios::Figures& figures, bool of_family) {
  Record record;
  for (const auto& [metric, figure] : std::views::zip(scenarios::metrics(), figures))
    if (!of_family || metric.in_families()) record.push_back({std::string{metric.name}, figure});
  return record;
}

Record totals_data(const Measurement& run) {
  Record record = metrics_data(run.totals);
  record.insert(record.begin(), {"time", run.duration});
  return record;
}

List texts_data(const std::vector<std::string>& texts) { return {std::from_range, texts}; }

Record row_data(const Row& row, const Row& baseline) {
  Record margins;
  Record differences;
  Record ranges;
  std::vector<std::string_view> names{"hit_rate", "settled_hit_rate", "evicted_keys", "expired_keys"};
  for (const Concern& concern : scenarios::concerns) names.push_back(concern.metric);
  for (const std::string_view name : names) {
    const auto [change, margin] = row.difference(baseline, name);
    margins.push_back({std::string{name}, row.estimate(name).margin});
    differences.push_back({std::string{name}, Record{{"mean", change}, {"margin", margin}}});
    ranges.push_back({std::string{name}, Record{{"low", row.range(name).first}, {"high", row.range(name).second}}});
  }
  Record families;
  for (const scenarios::FamilyFigures& family : row.mean().families)
    families.push_back({family.name, metrics_data(family.figures, true)});
  Record record{{"varied", changes_data(row.changes)},  {"passes", row.passes()},
                {"failures", texts_data(row.failures)}, {"effect", effects_cell(row, baseline).text},
                {"settled", row.mean().has_settled},    {"totals", totals_data(row.mean())},
                {"margins", std::move(margins)},        {"differences", std::move(differences)},
                {"families", std::move(families)},      {"findings", findings_data(row.mean().findings)}};
  if (row.workloads.size() > 1) record.push_back({"ranges", std::move(ranges)});
  return record;
}

}  // namespace evictsim::reports
