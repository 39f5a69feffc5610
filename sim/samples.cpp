#include "sim/samples.hpp"

#include "sim/bucket_sampling.hpp"
#include "sim/chain_sampling.hpp"
#include "sim/instruction_set.hpp"

namespace evictsim::sim {
namespace {

/// Fills as much of `room` as eviction's sampling would, from `start`.
template <class Slot>
std::span<Slot*> sample_keys(HashTable<Slot>& table, std::span<Slot*> room, Hash start, TableHost& host,
                             QuickRandom& random) {
  const std::span<Slot*> sample = room.first(std::min(room.size(), table.slots().size()));
  if (host.kind == TableKind::bucketed) {
    table.step(host);
    sample_buckets(table, sample, start, random);
    return sample;
  }
  for (std::size_t step = 0; step < sample.size() && table.rehashing(); ++step) table.step(host);
  return sample_chains(table, sample, start, host.version->chain_sampling, random);
}

/// Returns the keys that the sample lacks.
template <class Slot>
EVICTSIM_HOT_LOOP std::size_t draw_any(HashTable<Slot>& table, std::span<Slot*> sample, Hash start, TableHost& host,
                                       QuickRandom& random) {
  const std::span<Slot*> lacking = sample.subspan(sample_keys(table, sample, start, host, random).size());
  std::ranges::fill(lacking, nullptr);
  return lacking.size();
}

template <ChainSampling Chains, class Slot>
EVICTSIM_HOT_LOOP std::size_t draw_usual_chains(HashTable<Slot>& table, std::span<Slot*> room, TableHost& host,
                                                QuickRandom& random) {
  const BucketArray& array = table.scanned_array();
  std::size_t lacking = 0;
  for (Slot** first = room.data(); first != room.data() + room.size(); first += usual_sample_size) {
    const std::span<Slot*, usual_sample_size> sample{first, usual_sample_size};
    const Hash start = table.template draw_start<chain_sample_lines<Slot>>(random);
    if (!sample_at_once<Chains>(table, array, sample, start)) [[unlikely]]
      lacking += draw_any<Slot>(table, sample, start, host, random);
  }
  return lacking;
}

template <class Slot>
EVICTSIM_HOT_LOOP void draw_usual_buckets(HashTable<Slot>& table, std::span<Slot*> room, QuickRandom& random) {
  for (Slot** first = room.data(); first != room.data() + room.size(); first += usual_sample_size)
    sample_buckets(table, std::span<Slot*, usual_sample_size>{first, usual_sample_size},
                   table.template draw_start<bucket_sample_lines<Slot>>(random), random);
}

}  // namespace

template <class Slot>
std::size_t draw_samples(HashTable<Slot>& table, std::span<Slot*> room, std::size_t size, TableHost& host,
                         QuickRandom& random) {
  std::size_t lacking = 0;
  if (size != usual_sample_size || table.slots().size() < 64 || table.rehashing()) {
    for (std::size_t first = 0; first < room.size(); first += size)
      lacking += draw_any(table, room.subspan(first, size), table.template draw_start<chain_sample_lines<Slot>>(random),
                          host, random);
  } else if (host.kind == TableKind::bucketed) {
    draw_usual_buckets(table, room, random);
  } else if (host.version->chain_sampling == ChainSampling::fair) {
    lacking = draw_usual_chains<ChainSampling::fair>(table, room, host, random);
  } else {
    lacking = draw_usual_chains<ChainSampling::newest_first>(table, room, host, random);
  }
  return room.size() - lacking;
}

template std::size_t draw_samples(HashTable<Entry>&, std::span<Entry*>, std::size_t, TableHost&, QuickRandom&);
template std::size_t draw_samples(HashTable<TtlEntry>&, std::span<TtlEntry*>, std::size_t, TableHost&, QuickRandom&);

}  // namespace evictsim::sim
