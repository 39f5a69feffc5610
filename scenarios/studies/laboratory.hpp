#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/job_size.hpp"
#include "scenarios/studies/held_input.hpp"
#include "scenarios/studies/passes.hpp"
#include "scenarios/studies/study.hpp"

namespace evictsim::scenarios {

/// One run of a study.
struct StudyTrial {
  Changes changes;
  std::int64_t sampling = 1;
  Duration warmup{};
  int seed = 0;                 ///< Added to the scenario's.
  std::size_t alternative = 0;  ///< As in Scenario::with_alternative.
  bool measures_sampling_error = false;
  std::int64_t speed = 1;                ///< At which it is abridged.
  const Criteria* until_lost = nullptr;  ///< If given, the run is cut short once it has lost what these say to keep.

  [[nodiscard]] std::string key() const;
};

/// All that a study has measured. A study is a pure function of this, so shards need only pool theirs.
struct Notebook {
  std::optional<double> requests;  ///< Of one unsampled run.
  std::int64_t held_sampling = 1;  ///< At which a trace was held in memory.
  std::map<std::string, Measurement> by_trial;
};

/// Part `index`, from 1, of `count`.
struct Shard {
  std::int64_t index = 1;
  std::int64_t count = 1;
};

/// Runs a study's trials, each at most once, and keeps what they measure.
class Laboratory {
 public:
  Laboratory(Scenario scenario, Progress progress = {}, std::optional<Shard> shard = std::nullopt,
             Notebook notebook = {});

  [[nodiscard]] const Scenario& scenario() const { return scenario_; }
  [[nodiscard]] const Notebook& notebook() const { return notebook_; }

  /// Takes a setting out of the scenario's events, so that a trial's value of it lasts. Call it before any trial.
  void hold_setting(std::string_view name);

  /// About how many requests one unsampled run has.
  [[nodiscard]] double requests();

  /// The user's, or else 1, unless a pipe was too long to be held whole.
  [[nodiscard]] std::int64_t finest_sampling();

  /// Whether runs can be abridged at this speed. That takes every key of a trace, and room to hold what is left of it.
  [[nodiscard]] bool can_abridge(std::int64_t speed);

  std::vector<Measurement> measure(const std::vector<StudyTrial>& trials);
  /// Measures this shard's part of the trials that are new. Every shard must have measured the same before.
  void measure_own_part(const std::vector<StudyTrial>& trials) { measure(own_part(unmeasured(trials))); }

  /// The items of a list that this shard works on: all of them, unless the study is split.
  template <class Item>
  [[nodiscard]] std::vector<Item> own_part(const std::vector<Item>& items) const {
    if (!shard_) return items;
    std::vector<Item> part;
    for (auto index = shard_->index - 1; index < std::ssize(items); index += shard_->count)
      part.push_back(items[index]);
    return part;
  }
  [[nodiscard]] const std::optional<Shard>& shard() const { return shard_; }

 private:
  [[nodiscard]] std::vector<StudyTrial> unmeasured(const std::vector<StudyTrial>& trials) const;
  [[nodiscard]] JobSize recorded_size();
  [[nodiscard]] Job job_for(const StudyTrial& trial, const JobSize& recorded) const;
  void run_batch(const std::vector<StudyTrial>& trials, std::vector<Job> jobs, const Progress& progress);

  Scenario scenario_;
  Progress progress_;
  std::optional<Shard> shard_;
  Notebook notebook_;
  HeldInput input_;
  std::optional<JobSize> input_size_;  ///< As judged before reading it.
};

}  // namespace evictsim::scenarios
