#include "scenarios/studies/laboratory.hpp"

#include <fmt/core.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>
#include <utility>

#include "scenarios/feed.hpp"
#include "scenarios/fields.hpp"
#include "scenarios/job_size.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::scenarios {
namespace {

/// 1.4 GB. A fixed number, so that every machine thins a trace alike.
constexpr std::int64_t most_held_requests = 30'000'000;

bool draws_jitter(const Scenario& scenario) {
  return std::ranges::any_of(trace_options_of(scenario).changes, [](const workloads::FamilyChange& change) {
    return change.jitter_share > 0 || change.jitter_time > 0s;
  });
}

/// Equal for scenarios that read the same requests from their files.
std::string reading_key(const Scenario& scenario) {
  const bool needs_slots = scenario.primaries > 1;
  return scenario_text({.primaries = needs_slots ? 2 : 1,
                        .duration = scenario.duration,
                        .seed = draws_jitter(scenario) && scenario.can_be_reread() ? scenario.seed : 0,
                        .trace = scenario.trace,
                        .snapshot = scenario.snapshot,
                        .trace_flags = scenario.trace_flags});
}

/// Equal for scenarios that have the very same requests.
std::string requests_key(const Scenario& scenario) {
  return reading_key(scenario) + scenario_text({.seed = scenario.families.empty() ? 0 : scenario.seed,
                                                .sample = scenario.sample,
                                                .families = scenario.families,
                                                .events = scenario.events});
}

/// How many servers to feed from one pass over the requests.
std::size_t servers_per_pass(const Scenario& scenario) {
  constexpr double most_keys = 4e6;
  constexpr double most_generated = 8;
  constexpr std::size_t most_read = 64;
  // Replaying costs next to nothing, and a server that runs alone keeps its table in the processor's cache.
  if (scenario.is_recorded()) return scenario.recording ? 1 : most_read;
  const double keys = synthetic_size(scenario).resident_keys / static_cast<double>(scenario.sampling());
  return static_cast<std::size_t>(std::clamp(most_keys / keys, 1.0, most_generated));
}

/// No more than fit in half of the machine's memory.
int passes_at_once(const Scenario& scenario) {
  double keys = synthetic_size(scenario).resident_keys / static_cast<double>(scenario.sampling());
  if (const auto& held = scenario.recording)
    keys += static_cast<double>(held->requests + std::ssize(held->stored_keys));
  const double bytes = keys * bytes_per_simulated_key.count * static_cast<double>(servers_per_pass(scenario));
  return static_cast<int>(std::clamp<double>(static_cast<double>(machine_memory().count) / 2 / bytes, 1,
                                             tbb::this_task_arena::max_concurrency()));
}

}  // namespace

std::string StudyTrial::key() const {
  std::string text = fmt::format("1/{} after {} ns, seed +{}, workload {}{}", sampling, warmup.count(), seed,
                                 alternative, measures_sampling_error ? ", in parts" : "");
  for (const Change& change : changes) text += fmt::format(", {}={}", change.name, change.value);
  return text;
}

Laboratory::Laboratory(Scenario scenario, Progress progress, std::optional<Shard> shard, Notebook notebook)
    : scenario_{std::move(scenario)}, progress_{std::move(progress)}, shard_{shard}, notebook_{std::move(notebook)} {
  refuse_if_distorted(scenario_);
}

void Laboratory::hold_setting(std::string_view name) {
  const auto is_held = [&](const SettingValue& value) {
    return sim::find_setting(value.name) == sim::find_setting(name);
  };
  std::size_t dropped = 0;
  for (Event& event : scenario_.events)
    if (auto* values = std::get_if<SettingValues>(&event.action)) dropped += std::erase_if(*values, is_held);
  if (dropped > 0)
    scenario_.notes.push_back(
        fmt::format("Each {} holds for the whole run; the scenario's events do not change it.", name));
}

double Laboratory::requests() {
  if (notebook_.requests) return *notebook_.requests;
  double count = synthetic_size(scenario_).requests;
  if (scenario_.is_recorded()) {
    (void)recording_for(scenario_);
    const Recording& held = *recordings_.begin()->second;
    count += static_cast<double>((held.requests + std::ssize(held.stored_keys)) * held.sampling);
  }
  return *(notebook_.requests = count);
}

Laboratory::Job Laboratory::job_for(const StudyTrial& trial) const {
  Scenario scenario = scenario_.with_alternative(trial.alternative);
  scenario.sample = 1 / static_cast<double>(trial.sampling);
  scenario.warmup = trial.warmup;
  scenario = with_changes(std::move(scenario), trial.changes);
  scenario.seed += trial.seed;
  scenario.repetition = trial.seed;
  return {
      .key = trial.key(), .scenario = std::move(scenario), .measures_sampling_error = trial.measures_sampling_error};
}

std::shared_ptr<const Recording> Laboratory::recording_for(const Scenario& scenario) {
  const auto read = [&](const Scenario& wanted) {
    return record(open_recorded(wanted), wanted.sampling(), progress_, most_held_requests);
  };
  const auto expect_files = [&] {
    if (!scenario.can_be_reread())
      throw workloads::InputError{scenario.name, "this study reads its input more than once; give a file, not a pipe"};
  };
  std::shared_ptr<const Recording> recording;
  if (reading_key(scenario) != reading_key(scenario_)) {
    expect_files();
    recording = read(scenario);
  } else {
    if (recordings_.empty()) {
      recording = read(scenario_);
      recordings_[recording->sampling] = recording;
    }
    recording = std::prev(recordings_.upper_bound(std::max(scenario.sampling(), recordings_.begin()->first)))->second;
    if (recording->sampling < scenario.sampling()) {
      Scenario thinner = scenario;
      thinner.recording = recording;
      recording = recordings_[scenario.sampling()] = read(thinner);
    }
  }
  if (recording->sampling <= scenario.sampling()) return recording;
  if (&scenario != &scenario_) expect_files();
  return nullptr;
}

std::vector<Measurement> Laboratory::measure(const std::vector<StudyTrial>& trials) {
  std::map<std::pair<std::string, std::int64_t>, std::vector<Job>> by_reading;
  std::set<std::string> wanted;
  for (const StudyTrial& trial : trials) {
    if (notebook_.by_trial.contains(trial.key()) || !wanted.insert(trial.key()).second) continue;
    Job job = job_for(trial);
    refuse_if_too_big(job.scenario);
    const bool is_recorded = job.scenario.is_recorded();
    by_reading[{is_recorded ? reading_key(job.scenario) : "", is_recorded ? trial.sampling : 0}].push_back(
        std::move(job));
  }
  double done = 0;
  for (auto& entry : by_reading) {
    std::vector<Job>& jobs = entry.second;
    if (jobs.front().scenario.is_recorded()) {
      const auto recording = recording_for(jobs.front().scenario);
      for (Job& job : jobs) job.scenario.recording = recording;
    }
    const double weight = static_cast<double>(jobs.size()) / static_cast<double>(wanted.size());
    run_jobs(std::move(jobs), [&](std::optional<double> share) {
      if (progress_) progress_(done + weight * *share);
    });
    done += weight;
  }
  std::vector<Measurement> measurements;
  measurements.reserve(trials.size());
  for (const StudyTrial& trial : trials) measurements.push_back(notebook_.by_trial.at(trial.key()));
  return measurements;
}

void Laboratory::run_jobs(std::vector<Job> jobs, const Progress& progress) {
  std::vector<std::vector<const Job*>> passes;
  std::map<std::string, std::size_t> open_passes;
  for (const Job& job : jobs) {
    const auto [open, is_new] =
        open_passes.try_emplace(job.measures_sampling_error ? job.key : requests_key(job.scenario));
    if (is_new || passes[open->second].size() >= servers_per_pass(job.scenario)) {
      open->second = passes.size();
      passes.emplace_back();
    }
    passes[open->second].push_back(&job);
  }

  std::mutex mutex;
  double jobs_done = 0;
  const auto run_pass = [&](const std::vector<const Job*>& pass) {
    const Progress report = [&, reported = 0.0](std::optional<double> share) mutable {
      const std::unique_lock lock{mutex, std::try_to_lock};
      if (!lock || !share) return;
      jobs_done += (*share - std::exchange(reported, *share)) * static_cast<double>(pass.size());
      progress(jobs_done / static_cast<double>(jobs.size()));
    };
    std::vector<Scenario> scenarios;
    scenarios.reserve(pass.size());
    for (const Job* job : pass) scenarios.push_back(job->scenario);
    const std::vector<Result> results =
        pass.front()->measures_sampling_error
            ? std::vector{run_workload(scenarios.front(), {.measures_sampling_error = true}, report)}
            : run_together(scenarios, report);
    for (std::size_t index = 0; index < pass.size(); ++index) {
      Measurement measurement = measurement_of(results[index]);
      const std::scoped_lock lock{mutex};
      notebook_.by_trial[pass[index]->key] = std::move(measurement);
    }
  };
  int workers = tbb::this_task_arena::max_concurrency();
  for (const auto& pass : passes) workers = std::min(workers, passes_at_once(pass.front()->scenario));
  std::atomic<std::size_t> next_pass = 0;
  tbb::parallel_for(0, workers, [&](int /*worker*/) {
    // Without isolation, a thread that waits within one pass would start on others.
    for (std::size_t index = next_pass++; index < passes.size(); index = next_pass++)
      tbb::this_task_arena::isolate([&] { run_pass(passes[index]); });
  });
}

}  // namespace evictsim::scenarios
