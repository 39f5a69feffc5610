#include "scenarios/studies/passes.hpp"

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <ranges>
#include <utility>

#include "scenarios/fields.hpp"
#include "scenarios/job_size.hpp"
#include "scenarios/studies/abridgement.hpp"
#include "scenarios/studies/held_input.hpp"

namespace evictsim::scenarios {
namespace {

/// The places of the jobs that one pass over the requests feeds.
using SharedPass = std::vector<std::size_t>;

/// Equal for scenarios that have the very same requests.
std::string requests_key(const Scenario& scenario) {
  const bool draws = !scenario.families.empty() ||
                     std::ranges::any_of(trace_options_of(scenario).changes, [](const workloads::FamilyChange& change) {
                       return change.jitter != workloads::Jitter{};
                     });
  return reading_key(scenario) + scenario_text({.seed = draws ? scenario.seed : 0,
                                                .sample = scenario.sample,
                                                .families = scenario.families,
                                                .events = scenario.events,
                                                .trace = scenario.trace,
                                                .trace_flags = scenario.trace_flags});
}

double affordable_keys() { return share(machine_memory() / 2, bytes_per_simulated_key).value; }

std::size_t servers_per_pass(const Job& job) {
  constexpr double most_keys = 4e6;
  constexpr double most_generated = 8;
  constexpr double most_read = 64;
  // Replaying costs next to nothing, and a server that runs alone keeps its table in the processor's cache.
  if (job.scenario.recording || job.measures_sampling_error) return 1;
  const bool reads = job.scenario.is_recorded();
  const double fitting = (reads ? affordable_keys() : most_keys) / std::max(1.0, job.simulated_keys);
  return static_cast<std::size_t>(std::clamp(fitting, 1.0, reads ? most_read : most_generated));
}

std::vector<SharedPass> passes_for(const std::vector<Job>& jobs) {
  std::vector<SharedPass> passes;
  std::map<std::pair<std::string, const Criteria*>, std::size_t> open_passes;
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    const std::size_t room = servers_per_pass(jobs[index]);
    std::size_t place = passes.size();
    if (room > 1) {
      const std::pair key{requests_key(jobs[index].scenario), jobs[index].until_lost};
      std::size_t& open = open_passes.try_emplace(key, place).first->second;
      if (open < place && passes[open].size() >= room) open = place;
      place = open;
    }
    passes.resize(std::max(passes.size(), place + 1));
    passes[place].push_back(index);
  }
  // The longest go first. A core that runs out of passes joins in on the servers of those that are left.
  std::ranges::stable_sort(passes, std::greater{}, [&](const SharedPass& pass) {
    return pass.size() + (jobs[pass[0]].measures_sampling_error ? 1 : 0);
  });
  return passes;
}

Cutoff cutoff_for(const Job& job) {
  if (job.until_lost == nullptr) return {};
  return
      [criteria = job.until_lost](const Result& so_far) { return !criteria->losses(measurement_of(so_far)).empty(); };
}

int passes_at_once(const std::vector<SharedPass>& passes, const std::vector<Job>& jobs) {
  double most_keys = 1;
  for (const SharedPass& pass : passes) {
    double keys = 0;
    for (const std::size_t job : pass) keys += jobs[job].simulated_keys;
    most_keys = std::max(most_keys, keys);
  }
  const int cores =
      std::min(tbb::this_task_arena::max_concurrency(),
               static_cast<int>(tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism)));
  return static_cast<int>(std::clamp<double>(affordable_keys() / most_keys, 1, cores));
}

}  // namespace

std::vector<Measurement> run_jobs(const std::vector<Job>& jobs, const Progress& progress) {
  const std::vector<SharedPass> passes = passes_for(jobs);
  std::vector<Measurement> measurements(jobs.size());
  std::mutex mutex;
  double jobs_done = 0;
  const auto run_pass = [&](const SharedPass& pass) {
    const Progress report = [&, reported = 0.0](std::optional<double> share) mutable {
      const std::unique_lock lock{mutex, std::try_to_lock};
      if (!lock || !share) return;
      jobs_done += (*share - std::exchange(reported, *share)) * static_cast<double>(pass.size());
      progress(jobs_done / static_cast<double>(jobs.size()));
    };
    std::vector<Scenario> scenarios;
    scenarios.reserve(pass.size());
    for (const std::size_t job : pass) scenarios.push_back(jobs[job].scenario);
    const Job& first = jobs[pass[0]];
    const bool is_alone = jobs.size() == 1 && first.until_lost == nullptr;
    const RunOptions options{is_alone ? Fetching::ahead : Fetching::in_turn, first.measures_sampling_error};
    std::vector<Result> results;
    if (is_alone || first.measures_sampling_error)
      results.push_back(run_workload(scenarios.front(), options, report));
    else
      results = run_together(scenarios, report, cutoff_for(first));
    for (const auto& [job, result] : std::views::zip(pass, results))
      measurements[job] = measurement_of(extended(std::move(result)));
  };
  std::atomic<std::size_t> next_pass = 0;
  tbb::parallel_for(0, passes_at_once(passes, jobs), [&](int /*worker*/) {
    // Without isolation, a thread that waits within one pass would start on others.
    for (std::size_t index = next_pass++; index < passes.size(); index = next_pass++)
      tbb::this_task_arena::isolate([&] { run_pass(passes[index]); });
  });
  return measurements;
}

}  // namespace evictsim::scenarios
