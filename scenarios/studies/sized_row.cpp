#include "scenarios/studies/sized_row.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "sim/memory_model.hpp"

namespace evictsim::scenarios {
namespace {

/// The exact runs that were finished, but for any that a misled search made far past the size that holds everything.
SizeCurve points_to_show(const SizeSearch& search) {
  SizeCurve whole = search.exact;
  std::erase_if(whole, [](const SizePoint& point) { return point.run.is_cut_short; });
  const Bytes roomy = search.rough.back().maxmemory;
  const auto refutes_it = [&](const SizePoint& point) { return point.maxmemory >= roomy && point.run.fills_memory(); };
  if (search.rough.back().run.fills_memory() || std::ranges::any_of(search.exact, refutes_it)) return whole;
  const SizePoint* passing = first_passing(search.exact);
  const Bytes last =
      std::max(rounded_size(telling_gap * bytes_of(roomy)), passing != nullptr ? passing->maxmemory : roomy);
  std::erase_if(whole, [&](const SizePoint& point) { return point.maxmemory > last; });
  return whole;
}

SizedWorkload summed_up(const SizeSearch& search, double growth) {
  const SizeCurve whole = points_to_show(search);
  SizedWorkload sized{.curve = whole};
  const bool has_exact_most = !whole.empty() && whole.back().maxmemory >= search.rough.back().maxmemory;
  sized.roomiest = has_exact_most ? whole.back() : search.rough.back();
  if (const SizePoint* passing = first_passing(search.exact)) {
    sized.answer = *passing;
    if (passing != search.exact.data()) sized.just_short = *(passing - 1);
  } else if (!search.exact.empty()) {
    sized.roomiest.failures = search.exact.back().failures;
  }
  // Near the exact points the rough ones would only add noise.
  for (const SizePoint& point : search.rough) {
    const auto is_near = [&](const SizePoint& exact) {
      return std::abs(std::log(share(exact.maxmemory, point.maxmemory).value)) <= std::log(telling_gap);
    };
    if (std::ranges::none_of(whole, is_near) || (&point == &search.rough.back() && !has_exact_most))
      sized.curve.push_back(point);
  }
  // A sample misses rare losses and brief peaks, so the exact runs overrule its passes.
  for (SizePoint& point : sized.curve)
    if (point.passes() && (!sized.answer || point.maxmemory < sized.answer->maxmemory)) {
      point.failures = {"passes only in a thin sample"};
      point.slack = -std::numeric_limits<double>::infinity();
    }
  std::ranges::sort(sized.curve, {}, &SizePoint::maxmemory);
  if (growth == 1) return sized;
  const auto grow = [&](SizePoint& point) {
    point.maxmemory = rounded_size(std::lerp(bytes_of(search.least), bytes_of(point.maxmemory), growth));
  };
  std::ranges::for_each(sized.curve, grow);
  grow(sized.roomiest);
  if (sized.answer) grow(*sized.answer);
  if (sized.just_short) grow(*sized.just_short);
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

}  // namespace

std::optional<Bytes> SizedRow::maxmemory() const {
  return main().answer && !is_past_evidence ? std::optional{main().answer->maxmemory} : std::nullopt;
}

bool SizedRow::refuses_writes() const {
  return main().answer && !std::isnan(main().answer->run["first_rejected_write_s"]);
}

std::optional<Bytes> SizedRow::least_need() const {
  std::optional<Bytes> least;
  for (const SizedWorkload& sized : workloads)
    if (sized.answer) least = std::min(least.value_or(sized.answer->maxmemory), sized.answer->maxmemory);
  return least;
}

SizedRow sized_row(const Scenario& scenario, std::span<const SizeSubject> subjects, double growth) {
  SizedRow row{.changes = subjects.front().changes};
  for (const SizeSubject& subject : subjects) row.workloads.push_back(summed_up(subject.search, growth));
  const auto need = [](const SizedWorkload& sized) { return sized.answer ? sized.answer->maxmemory.count : INT64_MAX; };
  row.decisive = std::ranges::max_element(row.workloads, {}, need) - row.workloads.begin();
  row.knee = knee_of(row.main().curve);
  const Scenario changed = with_changes(scenario, row.changes);
  row.evidence = changed.node_evidence();
  row.is_past_evidence = !row.evidence.covers(row.main().answer.value_or(row.main().roomiest).maxmemory);
  if (const auto& answer = row.main().answer) {
    row.cliff = cliff_near(changed, answer->run.most_keys * growth);
    for (const SizePoint& point : row.main().curve)
      if (point.maxmemory > answer->maxmemory && !point.passes()) row.larger_failures.push_back(point.maxmemory);
  }
  return row;
}

}  // namespace evictsim::scenarios
