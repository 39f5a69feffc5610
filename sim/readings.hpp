#pragma once

#include <vector>

#include "sim/outcome.hpp"
#include "sim/store.hpp"

/// Reads figures off one server, scaled up to all keys if it holds a sample.
namespace evictsim::sim {

/// Counters from time zero and gauges, with no peaks. Cheap if successive calls are one `interval` apart.
[[nodiscard]] Reading read_server(Store& store, Instant time, Duration interval);

/// The peaks since the last call, but for misses, which only the whole cluster can time.
[[nodiscard]] Peaks collect_peaks(Store& store);

/// Adds each family's counters, histograms and first times to `families`, and all but the counters to `node`.
void add_tallies(const Store& store, Summary& node, std::vector<Summary>& families);
/// Likewise, with the latencies, and the gauges that take a look at every key.
void summarise(Store& store, Instant end, Summary& node, std::vector<Summary>& families);

/// Adds the histograms and first times of `part` to `whole`.
void merge_distributions(Summary& whole, const Summary& part);

void merge_highlights(Highlights& whole, const Store& store);

}  // namespace evictsim::sim
