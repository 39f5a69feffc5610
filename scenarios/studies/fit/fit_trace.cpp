#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "scenarios/forwarding_source.hpp"
#include "scenarios/human.hpp"
#include "scenarios/studies/fit/families.hpp"
#include "scenarios/studies/fit/fit.hpp"
#include "scenarios/studies/fit/reuse_gaps.hpp"
#include "scenarios/studies/fit/trial.hpp"
#include "sim/simulation.hpp"
#include "workloads/input_error.hpp"
#include "workloads/traces/trace_statistics.hpp"

namespace evictsim::scenarios {
namespace {

using fitting::Population;
using workloads::Choice;
using workloads::TrafficStatistics;

/// Replays the requests and times their gaps as they pass, so that a pipe is read only once.
class TappedSource final : public ForwardingSource {
 public:
  TappedSource(const Scenario& recorded, const Progress& progress)
      : ForwardingSource{open_requests(recorded)}, replay{make_setup(recorded)}, progress_{progress} {
    while (!next_stored_keys().empty()) continue;  // Both the replay and the fitted workload start cold.
  }

  std::span<const sim::Request> next_batch() override {
    const auto batch = ForwardingSource::next_batch();
    replay.serve(batch);
    gaps.add(batch);
    if (!batch.empty()) end = batch.back().at;
    if (progress_) progress_(progress());
    return batch;
  }

  sim::Simulation replay;
  fitting::ReuseGaps gaps;
  Instant end;

 private:
  const Progress& progress_;
};

/// Joins the bins that `class_of` puts together.
std::vector<Choice> choices_of(const workloads::Spread& spread, auto class_of) {
  std::map<std::int64_t, Choice> classes;
  for (const auto& [mean, part] : spread.bins) {
    Choice& sum = classes.try_emplace(class_of(mean), Choice{0, 0}).first->second;
    sum = {sum.value + mean * part, sum.weight + part};
  }
  std::vector<Choice> choices;
  for (const auto& [number, sum] : classes)
    if (sum.weight > 0) choices.push_back({sum.value / sum.weight, sum.weight});
  return choices;
}

workloads::Distribution sizes_of(const workloads::Spread& spread, sim::Allocator allocator, double otherwise) {
  std::vector<Choice> sizes =
      choices_of(spread, [&](double size) { return allocated(allocator, {sim::sds_size(std::llround(size))}).count; });
  for (Choice& size : sizes) size.value = std::round(size.value);
  return sizes.empty() ? otherwise : fitting::distribution_of(std::move(sizes));
}

std::int64_t calls_of(sim::Command command, const TrafficStatistics& traffic) {
  return traffic.commands[std::to_underlying(command)];
}

std::vector<workloads::MixShare> mix_of(const TrafficStatistics& traffic) {
  using sim::Command;
  const bool has_ttl = !traffic.ttl_seconds.bins.empty();
  std::vector<workloads::MixShare> mix;
  for (const workloads::Operation& operation : workloads::operations) {
    const Command command = operation.command;
    const bool is_variant =
        operation.condition != sim::Condition::always || operation.keeps_ttl || operation.name == "ttl";
    const bool is_possible = (command != Command::expire || has_ttl) &&
                             ((command != Command::pop && command != Command::trim) || is_collection(traffic.type));
    std::int64_t count = calls_of(command, traffic);
    if (command == Command::get) count = operation.fills ? traffic.filling_reads : count - traffic.filling_reads;
    if (count > 0 && !is_variant && is_possible)
      mix.push_back({std::string{operation.name}, fitting::rounded(share(count, traffic.requests).value)});
  }
  if (mix.empty()) mix.push_back({"exists"});
  return mix;
}

Population population_of(const TrafficStatistics& traffic, sim::Allocator allocator) {
  Population population{.family = {.name = traffic.name,
                                   .mix = mix_of(traffic),
                                   .key_size = sizes_of(traffic.key_bytes, allocator, 1),
                                   .value_size = sizes_of(traffic.value_bytes, allocator, 0),
                                   .type = traffic.type}};
  if (is_collection(traffic.type)) population.family.elements = sizes_of(traffic.elements, allocator, 1);
  if (traffic.type == sim::ValueType::hash) population.family.field_size = std::llround(traffic.field_bytes.mean());
  if (traffic.ttl_seconds.bins.empty()) return population;
  population.ttls =
      choices_of(traffic.ttl_seconds, [](double ttl) { return std::llround(4 * std::log2(std::max(ttl, 1e-3))); });
  if (traffic.no_ttl_share > 0) population.ttls.push_back({fitting::endless, traffic.no_ttl_share});
  return population;
}

fitting::Figures figures_of(const sim::Summary& totals, double seconds) {
  return {totals.counters.hit_rate(), static_cast<double>(totals.counters.evicted_keys()) / seconds,
          static_cast<double>(totals.counters.expired_keys()) / seconds, static_cast<double>(totals.gauges.keys),
          static_cast<double>(totals.gauges.used_memory().count)};
}

/// Says which sizes the capture can speak for, and tries a few of them.
void add_reach(Fit& fit, const Scenario& as_captured, bool is_open_ended) {
  const sim::Config config = config_of(as_captured);
  fit.policy = fitting::evicting_policy(config);
  const sim::Summary unlimited = run_workload(fitting::limited_to(as_captured, {}, fit.policy), {}).outcome.totals;
  const Bytes filled = unlimited.peaks.used_memory;
  if (is_open_ended) {
    fit.scenario.evidence.largest_maxmemory = filled;
    fit.next_measurement = "For a larger node, capture for longer, or fit from INFO and a dump saved under LRU.";
  }
  fit.present_size = config.maxmemory > Bytes{} ? std::min(config.maxmemory, filled) : filled;
  for (const int quarters : {1, 2, 4})
    if (const Bytes size = fit.present_size * quarters / 4; size > unlimited.gauges.overhead_bytes)
      fit.sizes.push_back(size);

  Scenario settled = fit.scenario;
  fitting::set_sample(settled, static_cast<double>(unlimited.gauges.keys), 25'000, 4e6);
  std::vector<Scenario> sized;
  sized.reserve(fit.sizes.size());
  for (const Bytes size : fit.sizes) sized.push_back(fitting::limited_to(settled, size, fit.policy));
  if (sized.empty()) return;
  for (const Result& result : run_together(sized))
    fit.workloads[0].hit_rates.push_back(result.outcome.totals.counters.hit_rate());
}

}  // namespace

Fit fit_trace(Scenario recorded, const Progress& progress) {
  TappedSource source{recorded, progress};
  const workloads::TraceStatistics trace = measure_trace(source);
  const double span = to_seconds(source.end);
  if (trace.total.requests < 1000 || span < 0.1)
    throw workloads::InputError{
        recorded.trace, fmt::format("has {} requests in {}, and it takes 1,000 in 100 ms or more to fit a workload",
                                    human(trace.total.requests), human(source.end))};
  source.gaps.finish(source.end);

  const std::vector<std::string> names = source.family_names();
  fitting::Explanation explanation{.workload = fitting::Workload(trace.families.size())};
  std::vector<double> unseen(trace.families.size());
  tbb::parallel_for(0uz, trace.families.size(), [&](std::size_t i) {
    const TrafficStatistics& traffic = trace.families[i];
    Population& population = explanation.workload[i] = population_of(traffic, recorded.allocator);
    const std::size_t number = std::ranges::find(names, traffic.name) - names.begin();
    unseen[i] = source.gaps.fit(population, number, static_cast<double>(traffic.requests) / span, span);
    unseen[i] *= share(traffic.filling_reads, traffic.requests).value;
    // More memory cannot keep keys for longer than the capture if they all expire within it.
    if (population.ttls.back().value < span) unseen[i] = 0;
  });

  Fit fit{.method = FitMethod::trace,
          .scenario = std::move(recorded),
          .observed = figures_of(source.replay.finish(source.end).totals, span),
          .reads = static_cast<double>(calls_of(sim::Command::get, trace.total) +
                                       calls_of(sim::Command::peek, trace.total)) /
                   span};
  Scenario& scenario = fit.scenario;
  scenario.trace.clear();
  scenario.snapshot.clear();
  scenario.trace_flags.clear();
  scenario.notes.append_range(trace.notes);
  const double usual_ttl = trace.total.ttl_seconds.bins.empty() ? 0 : trace.total.ttl_seconds.quantile(0.9);
  fitting::set_workloads(scenario, {&explanation, 1}, std::max({60.0, 4 * span, std::min(4 * usual_ttl, 100 * span)}));
  fitting::set_sample(scenario, trace.total.distinct_keys, 100'000, 4e7);

  Scenario as_captured = scenario;
  as_captured.duration = source.end - time_zero;
  as_captured.warmup.reset();
  fitting::set_sample(as_captured, trace.total.distinct_keys, 50'000, 1e7);
  fit.workloads = {{"fitted", figures_of(run_workload(as_captured, {}).outcome.totals, span)}};
  fit.agrees = agree(fit.observed, fit.workloads[0].simulated);
  add_reach(fit, as_captured, std::ranges::fold_left(unseen, 0.0, std::plus{}) > 0.002 * trace.total.rate);

  std::vector<std::string>& caveats = scenario.evidence.notes;
  caveats.push_back(
      fmt::format("Fitted to a capture of {}, whose mean rates are taken to hold throughout.", human(source.end)));
  if (usual_ttl > span)
    caveats.push_back(
        fmt::format("TTLs of up to {} outlast the capture, so what expiry does is worked out from them, not observed.",
                    human({usual_ttl, Unit::seconds})));
  if (!fit.agrees)
    caveats.emplace_back(
        "The fitted workload does not reproduce a replay of the capture, so its answers are unsupported.");
  return fit;
}

}  // namespace evictsim::scenarios
