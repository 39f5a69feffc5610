#include "scenarios/studies/laboratory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <tuple>
#include <utility>

#include "scenarios/input_size.hpp"
#include "scenarios/studies/abridgement.hpp"

namespace evictsim::scenarios {

std::string StudyTrial::key() const {
  std::string text = fmt::format("1/{} after {} ns, seed +{}, workload {}{}", sampling, warmup.count(), seed,
                                 alternative, measures_sampling_error ? ", in parts" : "");
  if (speed > 1) text += fmt::format(", abridged {} times", speed);
  if (until_lost != nullptr) text += ", until a loss";
  for (const Change& change : changes) text += fmt::format(", {}={}", change.name, change.value);
  return text;
}

Laboratory::Laboratory(Scenario scenario, Progress progress, std::optional<Shard> shard, Notebook notebook)
    : scenario_{std::move(scenario)},
      progress_{std::move(progress)},
      shard_{shard},
      notebook_{std::move(notebook)},
      input_{scenario_, progress_} {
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
    refuse_if_too_long(scenario_, recorded_size().requests);
    const Recording& held = input_.fullest();
    notebook_.held_sampling = held.sampling;
    count += static_cast<double>((held.requests + std::ssize(held.stored_keys)) * held.sampling);
  }
  return *(notebook_.requests = count);
}

std::int64_t Laboratory::finest_sampling() {
  if (scenario_.sample || scenario_.can_be_reread()) return scenario_.sampling();
  (void)requests();
  return notebook_.held_sampling;
}

bool Laboratory::can_abridge(std::int64_t speed) {
  return !scenario_.is_recorded() || ((scenario_.can_be_reread() || finest_sampling() == 1) &&
                                      requests() <= static_cast<double>(speed * most_held_requests));
}

/// The largest run so far tells it best. Before the first, the start of the files must do.
JobSize Laboratory::recorded_size() {
  if (!scenario_.is_recorded()) return {};
  if (notebook_.by_trial.empty()) {
    // With no limit and no sample, as a trial may lift either.
    if (!input_size_)
      input_size_ = input_size({.duration = scenario_.duration,
                                .trace = scenario_.trace,
                                .snapshot = scenario_.snapshot,
                                .trace_flags = scenario_.trace_flags});
    return *input_size_;
  }
  const auto keys_of = [](const auto& entry) { return entry.second.most_keys; };
  const Measurement& largest = std::ranges::max_element(notebook_.by_trial, {}, keys_of)->second;
  return {.resident_keys = largest.most_keys,
          .resident_bytes = largest.fullest_node_bytes * scenario_.primaries,
          .loaded_keys = scenario_.snapshot.empty() ? 0 : largest.most_keys};
}

Job Laboratory::job_for(const StudyTrial& trial, const JobSize& recorded) const {
  Scenario scenario = scenario_.with_alternative(trial.alternative);
  scenario.sample = 1 / static_cast<double>(trial.sampling);
  scenario.warmup = trial.warmup;
  scenario = with_changes(std::move(scenario), trial.changes);
  shrink_unsplittable_keys(scenario);
  scenario.seed += trial.seed;
  scenario.repetition = trial.seed;
  refuse_if_too_big(scenario, scenario_.sample == 1 ? JobSize{} : recorded);
  const double keys = simulated_keys(scenario, recorded);
  return {std::move(scenario), trial.measures_sampling_error, keys, trial.until_lost};
}

std::vector<StudyTrial> Laboratory::unmeasured(const std::vector<StudyTrial>& trials) const {
  std::vector<StudyTrial> fresh;
  std::set<std::string> keys;
  for (const StudyTrial& trial : trials)
    if (!notebook_.by_trial.contains(trial.key()) && keys.insert(trial.key()).second) fresh.push_back(trial);
  return fresh;
}

/// The trials have one speed, and their jobs replay one recording or need none.
void Laboratory::run_batch(const std::vector<StudyTrial>& trials, std::vector<Job> jobs, const Progress& progress) {
  const std::int64_t speed = trials.front().speed;
  std::shared_ptr<const Recording> held;
  if (const Scenario& first = jobs.front().scenario; first.is_recorded())
    held = speed > 1 ? input_.abridged_for(first, speed) : input_.recording_for(first);
  for (Job& job : jobs) {
    job.scenario.recording = held;
    abridge(job.scenario, speed);
    if (held && job.scenario.families.empty())
      job.simulated_keys =
          std::min(job.simulated_keys, static_cast<double>(held->requests + std::ssize(held->stored_keys)));
  }
  std::vector<Measurement> runs = run_jobs(jobs, progress);
  for (const auto& [run, trial] : std::views::zip(runs, trials)) notebook_.by_trial[trial.key()] = std::move(run);
}

std::vector<Measurement> Laboratory::measure(const std::vector<StudyTrial>& trials) {
  struct Batch {
    std::vector<StudyTrial> trials;
    std::vector<Job> jobs;
  };
  std::map<std::tuple<std::string, std::int64_t, std::int64_t>, Batch> batches;
  const std::vector<StudyTrial> fresh = unmeasured(trials);
  const JobSize recorded = fresh.empty() ? JobSize{} : recorded_size();
  for (const StudyTrial& trial : fresh) {
    Job job = job_for(trial, recorded);
    const bool is_recorded = job.scenario.is_recorded();
    Batch& batch =
        batches[{is_recorded ? reading_key(job.scenario) : "", is_recorded ? trial.sampling : 0, trial.speed}];
    batch.trials.push_back(trial);
    batch.jobs.push_back(std::move(job));
  }

  double done = 0;
  for (auto& [key, batch] : batches) {
    const double weight = static_cast<double>(batch.jobs.size()) / static_cast<double>(fresh.size());
    run_batch(batch.trials, std::move(batch.jobs), [&](std::optional<double> share) {
      if (progress_) progress_(done + weight * *share);
    });
    done += weight;
  }
  std::vector<Measurement> measurements;
  measurements.reserve(trials.size());
  for (const StudyTrial& trial : trials) measurements.push_back(notebook_.by_trial.at(trial.key()));
  return measurements;
}

}  // namespace evictsim::scenarios
