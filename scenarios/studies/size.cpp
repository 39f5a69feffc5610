#include "scenarios/studies/size.hpp"

#include <algorithm>
#include <cmath>

#include "scenarios/job_size.hpp"
#include "sim/memory_model.hpp"
#include "workloads/input_error.hpp"
#include "workloads/server_files/presets.hpp"

namespace evictsim::scenarios {
namespace {

/// One configuration under one workload.
struct Subject {
  Changes changes;
  std::size_t alternative = 0;
  SizeSearch search;
};

Changes at_size(Changes changes, Bytes maxmemory) {
  changes.push_back({"maxmemory", std::to_string(maxmemory.count)});
  return changes;
}

double bytes_of(Bytes size) { return static_cast<double>(size.count); }

/// Measures each subject at the sizes that `sizes_for` gives, into one of its curves. False if there were none.
bool extend(Laboratory& laboratory, const Plan& plan, const Criteria& criteria, std::vector<Subject>& subjects,
            SizeCurve SizeSearch::* curve, const std::function<std::vector<Bytes>(const SizeSearch&)>& sizes_for) {
  std::vector<StudyTrial> trials;
  std::vector<std::pair<SizeCurve*, Bytes>> places;
  for (Subject& subject : subjects) {
    for (const Bytes size : sizes_for(subject.search)) {
      trials.push_back(plan.trial(at_size(subject.changes, size), 0, subject.alternative));
      places.emplace_back(&(subject.search.*curve), size);
    }
  }
  std::vector<Measurement> runs = laboratory.measure(trials);
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const auto [points, size] = places[index];
    const auto place = std::ranges::lower_bound(*points, size, {}, &SizePoint::maxmemory);
    if (place == points->end() || place->maxmemory != size)
      points->insert(place, {size, runs[index], criteria.failures(runs[index]), criteria.slack(runs[index])});
  }
  return !trials.empty();
}

std::vector<Bytes> sizes_across(const SizeSearch& search) {
  constexpr std::array shares{1. / 256, 1. / 64, 1. / 32, 1. / 16, 0.09, 0.125, 0.18, 0.25, 0.35, 0.5, 0.65, 0.8};
  std::vector<Bytes> sizes{search.most};
  for (const double share : shares)
    sizes.push_back(
        std::min(search.most, rounded_size(std::lerp(bytes_of(search.least), bytes_of(search.most), share))));
  return sizes;
}

/// Sizes between the last rough point that fails and the first that passes.
std::vector<Bytes> sizes_at_the_edge(const SizeSearch& search) {
  const SizePoint* passing = first_passing(search.rough);
  if (passing == nullptr) return {};
  const double high = bytes_of(passing->maxmemory);
  const double low = bytes_of(passing == search.rough.data() ? search.least : (passing - 1)->maxmemory);
  return {rounded_size(std::lerp(low, high, 1.0 / 3)), rounded_size(std::lerp(low, high, 2.0 / 3))};
}

SizedWorkload summed_up(const SizeSearch& search, double growth) {
  SizedWorkload sized{.curve = search.exact};
  const bool has_exact_most = !search.exact.empty() && search.exact.back().maxmemory == search.most;
  sized.roomiest = has_exact_most ? search.exact.back() : search.rough.back();
  if (const SizePoint* passing = first_passing(search.exact)) sized.answer = *passing;
  // Near the exact points the rough ones would only add noise.
  constexpr double gap = 1.15;
  for (const SizePoint& point : search.rough)
    if (search.exact.empty() || bytes_of(point.maxmemory) * gap < bytes_of(search.exact.front().maxmemory) ||
        bytes_of(point.maxmemory) > gap * bytes_of(search.exact.back().maxmemory) ||
        (point.maxmemory == search.most && !has_exact_most))
      sized.curve.push_back(point);
  std::ranges::sort(sized.curve, {}, &SizePoint::maxmemory);
  if (growth == 1) return sized;
  const auto grow = [&](SizePoint& point) {
    point.maxmemory = rounded_size(std::lerp(bytes_of(search.least), bytes_of(point.maxmemory), growth));
  };
  std::ranges::for_each(sized.curve, grow);
  grow(sized.roomiest);
  if (sized.answer) grow(*sized.answer);
  return sized;
}

/// The point furthest above the straight line between the curve's ends, if the curve bends at all.
std::optional<Bytes> knee_of(const SizeCurve& curve) {
  constexpr double least_bend = 0.1;
  const auto way_along = [&](const SizePoint& point, auto value) {
    return (value(point) - value(curve.front())) / (value(curve.back()) - value(curve.front()));
  };
  const auto bend = [&](const SizePoint& point) {
    return way_along(point, [](const SizePoint& each) { return each.run["hit_rate"]; }) -
           way_along(point, [](const SizePoint& each) { return bytes_of(each.maxmemory); });
  };
  const SizePoint& knee = *std::ranges::max_element(curve, {}, bend);
  const bool rises = curve.back().run["hit_rate"] > curve.front().run["hit_rate"] + 0.01;
  return rises && bend(knee) > least_bend ? std::optional{knee.maxmemory} : std::nullopt;
}

std::optional<Cliff> cliff_near(const Scenario& scenario, double all_keys) {
  constexpr double reach = 1.12;
  const sim::MemoryModel model{*scenario.version, scenario.allocator, config_of(scenario)};
  const double keys = all_keys / scenario.primaries;
  std::int64_t below = std::llround(keys / reach);
  std::int64_t above = std::llround(keys * reach);
  // Some tables also grow a little with every key, so the cliff is in whichever half grows more.
  while (above - below > 1) {
    const std::int64_t middle = (below + above) / 2;
    const bool is_lower =
        model.table_bytes(middle) - model.table_bytes(below) > model.table_bytes(above) - model.table_bytes(middle);
    (is_lower ? above : below) = middle;
  }
  const Bytes step = model.table_bytes(above) - model.table_bytes(below);
  if (step.count <= below || step < kibibytes(64)) return std::nullopt;
  return Cliff{.keys = below, .table_growth = step};
}

SizedRow sized_row(const Scenario& scenario, std::span<const Subject> subjects, double growth) {
  SizedRow row{.changes = subjects.front().changes};
  for (const Subject& subject : subjects) row.workloads.push_back(summed_up(subject.search, growth));
  const auto need = [](const SizedWorkload& sized) { return sized.answer ? sized.answer->maxmemory.count : INT64_MAX; };
  row.decisive = std::ranges::max_element(row.workloads, {}, need) - row.workloads.begin();
  row.knee = knee_of(row.main().curve);
  if (const auto& answer = row.main().answer) {
    row.cliff = cliff_near(with_changes(scenario, row.changes), answer->run.most_keys * growth);
    row.is_past_evidence = !scenario.evidence.covers(answer->maxmemory);
    for (const SizePoint& point : row.main().curve)
      if (point.maxmemory > answer->maxmemory && !point.passes()) row.larger_failures.push_back(point.maxmemory);
  }
  return row;
}

/// Runs with no limit say how much memory there is to use, and so where to look and how thin a sample will do.
std::vector<Subject> survey(Laboratory& laboratory, const Criteria& criteria, const std::vector<Changes>& rows,
                            Sizing& sizing) {
  constexpr double curve_requests = 1e5;
  constexpr double curve_keys = 12'000;
  constexpr double curve_runs = 16;
  constexpr double headroom = 1.03;
  const Scenario& scenario = laboratory.scenario();
  const std::vector<Measurement> pilots = pilot(laboratory, {at_size(rows.front(), {})}, curve_requests, curve_keys);
  sizing.plan.warmup = choose_warmup(scenario, pilots);
  sizing.curve_sampling = std::max(
      scenario.sampling(),
      std::min({power_of_two_within(pilots.front().most_keys / curve_keys),
                power_of_two_within(criteria.coarsest_sampling()),
                power_of_two_within(laboratory.requests() / curve_requests), coarsest_sampling(scenario, rows)}));
  refuse_if_too_long(scenario, curve_runs * static_cast<double>(rows.size()) * laboratory.requests() /
                                   static_cast<double>(sizing.curve_sampling));
  std::vector<Subject> subjects;
  std::vector<StudyTrial> unlimited;
  for (const Changes& changes : rows) {
    for (std::size_t index = 0; index <= scenario.alternatives.size(); ++index) {
      subjects.push_back({.changes = changes, .alternative = index});
      unlimited.push_back({.changes = at_size(changes, {}), .sampling = sizing.curve_sampling, .alternative = index});
    }
  }
  const std::vector<Measurement> runs = laboratory.measure(unlimited);
  for (std::size_t index = 0; index < subjects.size(); ++index) {
    const Scenario row = with_changes(scenario, subjects[index].changes);
    SizeSearch& search = subjects[index].search;
    search.least = row.startup_memory.value_or(row.version->startup_memory);
    search.most = rounded_size(headroom * std::max(runs[index].fullest_node_bytes, bytes_of(search.least)));
  }
  return subjects;
}

/// A hit rate has already paid for the writes that were refused. A server that refuses them all would meet most other
/// bounds, such as on evictions, by holding nothing.
Refusals refusals_under(const std::vector<std::string>& requirements) {
  const auto is_on_hits = [](const std::string& text) {
    const Requirement requirement = Requirement::parse(text);
    return requirement.metric->name.ends_with("hit_rate") && requirement.is_floor && requirement.bound > 0;
  };
  return std::ranges::all_of(requirements, is_on_hits) ? Refusals::pass : Refusals::fail;
}

void add_hardware(const Scenario& scenario, Sizing& sizing) {
  const std::optional<Bytes> maxmemory = sizing.rows[sizing.best].maxmemory();
  if (!maxmemory) return;
  sizing.host_ram = scenario.host.ram_for(*maxmemory);
  if (scenario.preset.empty()) return;
  const workloads::Preset preset = workloads::find_preset(scenario.preset);
  const auto node =
      std::ranges::find_if(preset.nodes, [&](auto& each) { return preset.maxmemory_of(each.memory) >= *maxmemory; });
  if (node != preset.nodes.end()) sizing.managed_node = node->name;
}

}  // namespace

std::optional<Bytes> SizedRow::maxmemory() const {
  return main().answer && !is_past_evidence ? std::optional{main().answer->maxmemory} : std::nullopt;
}

bool SizedRow::refuses_writes() const {
  return main().answer && !std::isnan(main().answer->run["first_rejected_write_s"]);
}

Scenario grown(const Study& study) {
  Scenario scenario = study.scenario;
  if (scenario.is_recorded()) return scenario;
  const auto grow_count = [&](std::int64_t& keys) {
    keys = std::llround(std::ceil(static_cast<double>(keys) * study.growth));
  };
  const auto grow = [&](std::vector<workloads::Family>& families) {
    for (workloads::Family& family : families) {
      grow_count(family.keys);
      family.rate *= study.growth;
      family.drift *= study.growth;
    }
  };
  grow(scenario.families);
  std::ranges::for_each(scenario.alternatives, grow);
  for (Event& event : scenario.events)
    if (auto* load = std::get_if<BulkLoad>(&event.action)) grow_count(load->keys), load->rate *= study.growth;
  if (auto& largest = scenario.evidence.largest_maxmemory) grow_count(largest->count);
  return scenario;
}

std::optional<Sizing> find_size(const Study& study, Laboratory& laboratory) {
  constexpr double exact_runs = 4;
  laboratory.hold_setting("maxmemory");
  const Scenario& scenario = laboratory.scenario();
  const std::vector<Changes> rows = crossed(study.axes);
  if (std::ranges::count(rows.front(), "maxmemory", &Change::name) > 0)
    throw workloads::InputError{"--vary", "size chooses maxmemory itself; to set sizes side by side, use compare"};
  const double growth = scenario.is_recorded() ? study.growth : 1;
  Sizing sizing{.criteria = {scenario, study.requirements, refusals_under(study.requirements)}};
  Criteria criteria = sizing.criteria;
  criteria.divide_amounts(growth);

  std::vector<Subject> subjects = survey(laboratory, criteria, rows, sizing);
  const Plan rough{.sampling = sizing.curve_sampling, .warmup = sizing.plan.warmup};
  for (const auto sizes_for : {sizes_across, sizes_at_the_edge})
    extend(laboratory, rough, criteria, subjects, &SizeSearch::rough, sizes_for);

  std::vector<Measurement> near_answers;
  for (const Subject& subject : subjects) {
    const SizePoint* passing = first_passing(subject.search.rough);
    near_answers.push_back((passing != nullptr ? *passing : subject.search.rough.back()).run);
  }
  const double runs = exact_runs * static_cast<double>(subjects.size());
  sizing.plan.sampling = std::min(choose_sampling(laboratory, criteria, near_answers, runs), sizing.curve_sampling);
  refuse_if_too_long(scenario, runs * laboratory.requests() / static_cast<double>(sizing.plan.sampling));
  std::vector<Subject> own = laboratory.own_part(subjects);
  while (extend(laboratory, sizing.plan, criteria, own, &SizeSearch::exact, &SizeSearch::next_sizes)) continue;
  if (laboratory.is_shard()) return std::nullopt;

  const std::size_t workloads = 1 + scenario.alternatives.size();
  for (std::size_t first = 0; first < own.size(); first += workloads)
    sizing.rows.push_back(sized_row(scenario, std::span{own}.subspan(first, workloads), growth));
  const auto need = [](const SizedRow& row) {
    return std::tuple{!row.maxmemory(), row.refuses_writes(), row.maxmemory()};
  };
  sizing.best = std::ranges::min_element(sizing.rows, {}, need) - sizing.rows.begin();
  if (const SizePoint* answer = first_passing(own[sizing.best * workloads].search.exact))
    for (const Measurement& run :
         laboratory.measure(error_trials(sizing.plan, at_size(rows[sizing.best], answer->maxmemory))))
      sizing.plan.sampling_error = run.sampling_error;
  add_hardware(scenario, sizing);
  return sizing;
}

}  // namespace evictsim::scenarios
