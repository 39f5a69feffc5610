#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/runner.hpp"
#include "scenarios/studies/measurement.hpp"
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

  [[nodiscard]] std::string key() const;
};

/// All that a study has measured. A study is a pure function of this, so shards need only pool theirs.
struct Notebook {
  std::optional<double> requests;  ///< Of one unsampled run.
  std::map<std::string, Measurement> by_trial;
};

/// Part `index`, from 1, of `count`.
struct Shard {
  std::int64_t index = 1;
  std::int64_t count = 1;
};

/// Runs a study's trials on all cores, each at most once. It reads a trace once and holds it in memory, thinned by key
/// if it is long; synthetic requests are generated once for several servers.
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

  [[nodiscard]] std::vector<Measurement> measure(const std::vector<StudyTrial>& trials);

  /// The items of a list that this shard works on: all of them, unless the study is split.
  template <class Item>
  [[nodiscard]] std::vector<Item> own_part(const std::vector<Item>& items) const {
    if (!shard_) return items;
    std::vector<Item> part;
    for (auto index = shard_->index - 1; index < std::ssize(items); index += shard_->count)
      part.push_back(items[index]);
    return part;
  }
  [[nodiscard]] bool is_shard() const { return shard_.has_value(); }

 private:
  struct Job {
    std::string key;
    Scenario scenario;
    bool measures_sampling_error = false;
  };

  [[nodiscard]] Job job_for(const StudyTrial& trial) const;
  /// Null if the scenario must be read from its files, as it needs more keys than are held.
  [[nodiscard]] std::shared_ptr<const Recording> recording_for(const Scenario& scenario);
  void run_jobs(std::vector<Job> jobs, const Progress& progress);

  Scenario scenario_;
  Progress progress_;
  std::optional<Shard> shard_;
  Notebook notebook_;
  std::map<std::int64_t, std::shared_ptr<const Recording>> recordings_;  ///< Of the unchanged trace, by sampling.
};

}  // namespace evictsim::scenarios
