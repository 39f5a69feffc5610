#include "scenarios/studies/requirement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "sim/spelling.hpp"
#include "workloads/input_error.hpp"
#include "workloads/quantities.hpp"

namespace evictsim::scenarios {
namespace {

constexpr double any_sampling = std::numeric_limits<double>::infinity();

double parse_bound(const std::string& text, Unit unit) {
  constexpr double largest = 1e18;
  const bool has_unit = !text.empty() && std::isalpha(static_cast<unsigned char>(text.back())) != 0;
  switch (unit) {
    case Unit::bytes: return static_cast<double>(workloads::parse_size(text).count);
    case Unit::seconds: return to_seconds(workloads::parse_duration(text));
    case Unit::milliseconds: return to_milliseconds(workloads::parse_duration(has_unit ? text : text + "ms"));
    case Unit::per_second: return workloads::parse_number(text.substr(0, text.find("/s")), 0, largest);
    case Unit::share:
      if (workloads::parse_number(text, 0, largest) > 1)
        throw std::invalid_argument{"expected a share up to 1, or a percentage with its sign, such as 95%"};
      [[fallthrough]];
    default: return workloads::parse_number(text, 0, largest);
  }
}

void expect_family(const Measurement& run, const std::string& name, bool may_be_idle, std::string_view flag) {
  const auto family = std::ranges::find(run.families, name, &FamilyFigures::name);
  if (family == run.families.end())
    throw workloads::InputError{
        flag, fmt::format("there is no family \"{}\"; {}", name, sim::suggest(name, sim::names_of(run.families)))};
  if (!may_be_idle && std::ranges::none_of(family->figures, [](double figure) { return figure > 0; }))
    throw workloads::InputError{flag, fmt::format("the family \"{}\" has no keys; check its --family pattern", name)};
}

}  // namespace

Requirement Requirement::parse(const std::string& text) {
  return workloads::blaming(fmt::format("--require {:.80}", text), [&] {
    const std::size_t sign = text.find_first_of("<>=");
    const std::size_t value = text.find_first_not_of("<>= ", sign);
    if (value == std::string::npos)
      throw std::invalid_argument{"expected METRIC>=VALUE or METRIC<=VALUE, in quotes, such as 'hit_rate>=0.95'"};
    std::string name = text.substr(0, sign);
    name.erase(name.find_last_not_of(' ') + 1).erase(0, name.find_first_not_of(' '));
    const std::size_t dot = name.rfind('.');
    const std::string signs = text.substr(sign, value - sign);
    const auto has = [&](char letter) { return signs.contains(letter); };
    Requirement requirement{.text = text,
                            .family = dot == std::string::npos ? "" : name.substr(0, dot),
                            .metric = &scenarios::metric(sim::lower_case(name.substr(dot + 1))),
                            .is_floor = has('>'),
                            .is_strict = !has('=')};
    requirement.bound = parse_bound(text.substr(value), requirement.metric->unit);
    if (has('<') == has('>') && (has('<') || requirement.bound != 0))
      throw std::invalid_argument{"expected >= or <=; only 0 can be asked for with ="};
    if (!requirement.family.empty() && !requirement.metric->in_families())
      throw std::invalid_argument{fmt::format("a family has no {} of its own", requirement.metric->name)};
    return requirement;
  });
}

bool Requirement::is_met(const Measurement& run) const { return is_strict ? slack(run) > 0 : slack(run) >= 0; }

double Requirement::slack(const Measurement& run) const {
  const double value = value_in(run).value;
  if (std::isnan(value)) return metric->unit == Unit::share ? -1 : 1;
  const double scale = metric->unit == Unit::share ? 1 : std::max(value, bound);
  return value == bound ? 0 : (is_floor ? value - bound : bound - value) / scale;
}

double Requirement::coarsest_sampling() const {
  constexpr double misses_that_time_a_peak = 2500;
  if (metric->name == "peak_misses_per_s") return std::max(1.0, bound / misses_that_time_a_peak);
  return metric->name.ends_with("_ms") ? 1 : any_sampling;
}

std::string BrokenRule::phrase() const {
  return std::isnan(since.value) ? what : fmt::format("{} from {}", what, human(since));
}

Criteria::Criteria(const Scenario& scenario, const std::vector<std::string>& requirements, Refusals refusals)
    : protected_{scenario.protect},
      synthetic_{workloads::owner_names(scenario.families)},
      allows_refusals_{refusals == Refusals::pass},
      has_own_warmup_{scenario.warmup.has_value()} {
  for (const workloads::Family& family : scenario.families)
    if (family.protect) protected_.push_back(family.owner());
  std::ranges::sort(protected_);
  protected_.erase(std::ranges::unique(protected_).begin(), protected_.end());
  for (const std::string& text : requirements) {
    const Requirement& requirement = requirements_.emplace_back(Requirement::parse(text));
    if (requirement.metric->name == "rejected_writes" && requirement.family.empty())
      allows_refusals_ = requirement.is_floor || requirement.bound > 0;
  }
}

// The times of the first losses are used because, unlike the counts, they include the warm-up.
std::vector<BrokenRule> Criteria::broken_rules(const Measurement& run) const {
  std::vector<BrokenRule> rules;
  const auto note = [&](std::string_view first, std::string_view count, const std::string& family,
                        const std::string& what) {
    if (const Quantity time = run.get(first, family); !std::isnan(time.value))
      rules.push_back({what, time, run.get(count, family).value});
  };
  if (!allows_refusals_) note("first_rejected_write_s", "rejected_writes", "", "refuses writes");
  // With nothing to evict or no write yet, a server sits over its limit and seems to do well. One that evicts is only
  // over by its last write.
  const double overshoot = run.fills_memory() ? 1.02 : 1;
  if (run["maxmemory"] > 0 && run["used_memory"] > overshoot * run["maxmemory"] &&
      std::isnan(run["first_rejected_write_s"]))
    rules.push_back({"ends over its maxmemory"});
  for (const std::string& family : protected_) {
    note("first_live_eviction_s", "evicted_live", family, fmt::format("evicts protected {} keys", family));
    if (allows_refusals_)
      note("first_rejected_write_s", "rejected_writes", family, fmt::format("refuses protected {} writes", family));
  }
  // A cold start is no cause of eviction, so a warm-up that the study chose must not excuse any.
  for (const Requirement& requirement : requirements_) {
    const std::string_view name = requirement.metric->name;
    if (has_own_warmup_ || !requirement.allows_none() || !requirement.is_met(run)) continue;
    if (name == "evicted_keys" || name == "evicted_live")
      note(name == "evicted_keys" ? "first_eviction_s" : "first_live_eviction_s", name, requirement.family,
           "fails " + requirement.text);
  }
  return rules;
}

void Criteria::check_families(const Measurement& run) const {
  const auto expect = [&](const std::string& family, std::string_view flag) {
    expect_family(run, family, run.sampling > 1 || std::ranges::contains(synthetic_, family), flag);
  };
  for (const std::string& family : protected_) expect(family, "--protect");
  for (const Requirement& requirement : requirements_)
    if (!requirement.family.empty()) expect(requirement.family, "--require");
}

bool Criteria::are_met_by(const Measurement& run) const {
  const auto is_whole = [&](const std::string& family) {
    return run.get("evicted_live", family).value + run.get("rejected_writes", family).value == 0;
  };
  return requirements_.empty() || (std::ranges::all_of(protected_, is_whole) &&
                                   std::ranges::all_of(requirements_, [&](auto& each) { return each.is_met(run); }));
}

std::vector<std::string> Criteria::failures(const Measurement& run) const {
  std::vector<std::string> phrases;
  if (run.is_cut_short) {
    for (const Loss& loss : losses(run)) phrases.push_back(loss.phrase);
    return phrases;
  }
  check_families(run);
  for (const BrokenRule& rule : broken_rules(run)) phrases.push_back(rule.phrase());
  for (const Requirement& requirement : requirements_) {
    if (requirement.is_met(run)) continue;
    const Quantity value{requirement.value_in(run).value * requirement.growth, requirement.metric->unit};
    const bool rounds_to_bound = human(value) == human({requirement.bound * requirement.growth, value.unit});
    phrases.push_back(rounds_to_bound ? "just fails " + requirement.text
                                      : fmt::format("fails {} (it gives {})", requirement.text, human(value)));
  }
  return phrases;
}

double Criteria::slack(const Measurement& run) const {
  double least = 1;
  for (const Requirement& requirement : requirements_)
    if (requirement.bound != 0 || !requirement.is_met(run)) least = std::min(least, requirement.slack(run));
  const auto broken = static_cast<double>(broken_rules(run).size());
  return broken == 0 ? least : std::min(least, 0.0) - broken;
}

bool Criteria::forbids_losses() const {
  return !allows_refusals_ || !protected_.empty() || std::ranges::any_of(requirements_, &Requirement::allows_none);
}

std::vector<Loss> Criteria::losses(const Measurement& run) const {
  std::vector<Loss> all;
  for (const BrokenRule& rule : broken_rules(run))
    if (!std::isnan(rule.since.value)) all.push_back({rule.phrase(), rule.count});
  for (const Requirement& requirement : requirements_)
    if (requirement.allows_none() && !requirement.is_met(run))
      all.push_back({"fails " + requirement.text, requirement.value_in(run).value});
  return all;
}

double Criteria::coarsest_sampling() const {
  double coarsest = any_sampling;
  for (const Requirement& requirement : requirements_) coarsest = std::min(coarsest, requirement.coarsest_sampling());
  return coarsest;
}

bool Criteria::counts_every_key() const {
  return !protected_.empty() || std::ranges::any_of(requirements_, [](const Requirement& requirement) {
    return !requirement.family.empty() && requirement.metric->unit == Unit::count && requirement.bound == 0;
  });
}

void Criteria::divide_amounts(double growth) {
  for (Requirement& requirement : requirements_) {
    const Unit unit = requirement.metric->unit;
    const bool is_cpu = requirement.metric->name.contains("cpu");
    if (unit == Unit::milliseconds && !is_cpu && growth != 1)
      throw workloads::InputError{"--growth", "a recording cannot tell how latency grows; use --scale-traffic instead"};
    if (unit != Unit::count && unit != Unit::per_second && unit != Unit::bytes && !is_cpu) continue;
    requirement.bound /= growth;
    requirement.growth = growth;
  }
}

}  // namespace evictsim::scenarios
