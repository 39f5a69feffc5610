#include "scenarios/studies/held_input.hpp"

#include <algorithm>

#include "scenarios/feed.hpp"
#include "scenarios/fields.hpp"
#include "scenarios/rewriting.hpp"
#include "scenarios/studies/abridgement.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::scenarios {
namespace {

void expect_files(const Scenario& scenario) {
  if (!scenario.can_be_reread())
    throw workloads::InputError{scenario.name, "this study reads its input more than once; give a file, not a pipe"};
}

}  // namespace

std::string reading_key(const Scenario& scenario) {
  const bool needs_slots = scenario.primaries > 1;
  return scenario_text(as_recorded({.primaries = needs_slots ? 2 : 1,
                                    .duration = scenario.duration,
                                    .trace = scenario.trace,
                                    .snapshot = scenario.snapshot,
                                    .trace_flags = scenario.trace_flags}));
}

HeldInput::HeldInput(const Scenario& scenario, Progress progress)
    : scenario_{as_recorded(scenario)}, progress_{std::move(progress)} {}

const Recording& HeldInput::fullest() {
  if (by_sampling_.empty()) {
    const auto recording = read(scenario_);
    by_sampling_[recording->sampling] = recording;
  }
  return *by_sampling_.begin()->second;
}

std::shared_ptr<const Recording> HeldInput::recording_for(const Scenario& variant) {
  Scenario wanted = as_recorded(variant);
  if (reading_key(wanted) != reading_key(scenario_)) {
    expect_files(wanted);
    const auto recording = read(wanted);
    return recording->sampling == wanted.sampling() ? recording : nullptr;
  }
  if (fullest().sampling > wanted.sampling()) {
    expect_files(wanted);
    return nullptr;
  }
  wanted.recording = std::prev(by_sampling_.upper_bound(wanted.sampling()))->second;
  if (wanted.recording->sampling < wanted.sampling()) by_sampling_[wanted.sampling()] = read(wanted);
  return by_sampling_.at(wanted.sampling());
}

std::shared_ptr<const Recording> HeldInput::abridged_for(const Scenario& variant, std::int64_t speed) {
  Scenario wanted = as_recorded(variant);
  const std::string key = reading_key(wanted);
  // The sample is taken last, so that its ledger counts the requests that are served.
  auto& every_key = abridged_[{key, speed, 1}];
  if (!every_key) {
    Scenario whole = wanted;
    whole.sample = 1;
    whole.recording = recording_for(whole);
    Feed feed = open_recorded(whole);
    feed.source = abridged(std::move(feed.source), speed);
    every_key = record(std::move(feed), 1, progress_);
  }
  wanted.recording = every_key;
  auto& sample = abridged_[{key, speed, wanted.sampling()}];
  if (!sample) sample = read(wanted);
  return sample;
}

std::shared_ptr<const Recording> HeldInput::read(const Scenario& scenario) const {
  return record(open_recorded(scenario), scenario.sampling(), progress_, most_held_requests);
}

}  // namespace evictsim::scenarios
