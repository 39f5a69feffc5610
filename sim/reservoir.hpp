#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>

#include "sim/ordered_table.hpp"
#include "sim/random.hpp"

namespace evictsim::sim {

/// Only the top half of a start picks its bucket, so the bottom half is a second draw for free.
constexpr std::uint64_t spare_bits(Hash start) { return std::rotl(start, 32); }

/// Reservoir sampling: the `seen`-th key takes a random place in `sample`, or else the spare
/// place that must follow every sample, which saves a branch. `bits` are random, and stay so.
template <class Slot, std::size_t Size>
void offer_surplus(std::span<Slot*, Size> sample, Slot* slot, std::uint64_t seen, std::uint64_t& bits,
                   bool offered = true) {
  const std::uint64_t place = scale_to(bits, seen) | -std::uint64_t{!offered};
  bits *= seen;
  *(sample.data() + std::min(place, sample.size())) = slot;
}

}  // namespace evictsim::sim
