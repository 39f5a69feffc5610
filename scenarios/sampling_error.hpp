#pragma once

#include <span>

#include "scenarios/runner.hpp"

namespace evictsim::scenarios {

/// Gives a sampled run its errors, from the scatter between `parts` of the sample that were run as servers of their
/// own.
void add_sampling_errors(Result& result, std::span<const Result> parts);

/// Whether a sample of a trace that is large enough has still missed its half a point, because the server refuses
/// writes, and all of its keys can be simulated instead. What a hot key does then depends on the server, so no ledger
/// can tell.
[[nodiscard]] bool is_swung_by_hot_keys(const Result& result);

/// As run(), but a large sample that leaves evictions, expiries or dead bytes uncertain by over 5% gives way to the
/// whole run, if that is quick. Such a count can be biased too: a sample's memory swings further than the whole's, and
/// a node that only just fills evicts on every swing up.
[[nodiscard]] Result run_with_sure_counts(const Scenario& scenario, const Progress& progress = {});

}  // namespace evictsim::scenarios
