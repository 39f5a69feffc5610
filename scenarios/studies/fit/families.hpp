#pragma once

#include <span>
#include <vector>

#include "scenarios/studies/fit/population.hpp"
#include "sim/memory_model.hpp"

// Turns what was fitted into the families of a scenario.
namespace evictsim::scenarios::fitting {

/// Sets the family's value sizes, or a collection's element counts, so that its keys take `bytes` (a weighted list) of
/// memory. `natural` holds for each the size or count that the keys really had, and is used wherever it fits.
void set_sizes(workloads::Family& family, std::span<const workloads::Choice> bytes, std::span<const double> natural,
               bool has_ttl, const sim::MemoryModel& model);

/// With numbers rounded for people to edit.
[[nodiscard]] workloads::Family family_of(const Population& population);

/// One value, or a weighted list without the weights that round to nothing.
[[nodiscard]] workloads::Distribution distribution_of(std::vector<workloads::Choice> choices);

}  // namespace evictsim::scenarios::fitting
