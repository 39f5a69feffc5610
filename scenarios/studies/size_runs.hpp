#pragma once

#include <functional>
#include <vector>

#include "scenarios/studies/plan.hpp"
#include "scenarios/studies/size_search.hpp"

namespace evictsim::scenarios {

using SizeChooser = std::function<std::vector<Bytes>(const SizeSearch&)>;

[[nodiscard]] Changes at_size(Changes changes, Bytes maxmemory);

/// Runs the sizes that several searches ask for, side by side.
struct SizeRuns {
  Laboratory& laboratory;
  const Criteria& criteria;
  std::vector<SizeSubject> subjects;

  [[nodiscard]] std::vector<StudyTrial> trials_at(const Plan& plan, const SizeChooser& sizes_for) const;
  /// Measures each subject at the sizes that `sizes_for` gives, into one of its curves. False if there were none.
  bool extend(const Plan& plan, SizeCurve SizeSearch::* curve, const SizeChooser& sizes_for);
  /// Takes each search to its end.
  void search(const Plan& plan);
};

}  // namespace evictsim::scenarios
