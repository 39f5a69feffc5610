#include "scenarios/studies/size_runs.hpp"

#include <algorithm>

namespace evictsim::scenarios {
namespace {

SizePoint point_at(Bytes size, const Measurement& run, const Criteria& criteria) {
  SizePoint point{size, run, criteria.failures(run), criteria.slack(run)};
  for (const Loss& loss : criteria.losses(run)) point.losses = std::max({point.losses, loss.count, 1.0});
  return point;
}

}  // namespace

Changes at_size(Changes changes, Bytes maxmemory) {
  changes.push_back({"maxmemory", std::to_string(maxmemory.count)});
  return changes;
}

std::vector<StudyTrial> SizeRuns::trials_at(const Plan& plan, const SizeChooser& sizes_for) const {
  std::vector<StudyTrial> trials;
  for (const SizeSubject& subject : subjects)
    for (const Bytes size : sizes_for(subject.search))
      trials.push_back(plan.trial(at_size(subject.changes, size), 0, subject.alternative));
  return trials;
}

bool SizeRuns::extend(const Plan& plan, SizeCurve SizeSearch::* curve, const SizeChooser& sizes_for) {
  const std::vector<Measurement> runs = laboratory.measure(trials_at(plan, sizes_for));
  auto run = runs.begin();
  for (SizeSubject& subject : subjects) {
    SizeCurve& points = subject.search.*curve;
    for (const Bytes size : sizes_for(subject.search)) {
      const auto place = std::ranges::lower_bound(points, size, {}, &SizePoint::maxmemory);
      if (place == points.end() || place->maxmemory != size) points.insert(place, point_at(size, *run, criteria));
      ++run;
    }
  }
  return !runs.empty();
}

void SizeRuns::search(const Plan& plan) {
  while (extend(plan, &SizeSearch::exact, &SizeSearch::next_sizes))
    std::ranges::for_each(subjects, &SizeSearch::look_higher_if_full, &SizeSubject::search);
}

}  // namespace evictsim::scenarios
