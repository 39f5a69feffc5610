#pragma once

#include <cstdint>
#include <span>

#include "sim/hash_table.hpp"
#include "sim/settings.hpp"

namespace evictsim::sim {

/// The loops over a sample are also compiled for this size.
inline constexpr std::size_t usual_sample_size = Config{}.maxmemory_samples;

/// Sampling lists a whole bucket before it thins the keys out.
inline constexpr std::size_t spare_places = last_place + 8;

/// Fills `room` with eviction samples of `size` keys each, end to end, which hold until the table gains or loses a key.
/// One that falls short, in a small or sparse table, ends in nulls. `spare_places` must follow `room`.
/// Returns the number of keys drawn.
template <class Slot>
std::size_t draw_samples(HashTable<Slot>& table, std::span<Slot*> room, std::size_t size, TableHost& host,
                         QuickRandom& random);

}  // namespace evictsim::sim
