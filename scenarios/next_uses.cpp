#include "scenarios/next_uses.hpp"

#include <algorithm>
#include <ranges>

#include "sim/ordered_table.hpp"
#include "workloads/traces/keys.hpp"

namespace evictsim::scenarios {
namespace {

struct NextRead {
  sim::Hash hash = sim::no_hash;
  std::uint32_t position = sim::never_used;
};

sim::Hash hash_of(const sim::Request& request) { return workloads::hash_in_database(request) & ~sim::Hash{1}; }

}  // namespace

[[gnu::flatten]] std::vector<std::uint32_t> next_uses_in(const Recording& recording) {
  constexpr std::size_t prefetch_distance = 48;
  constexpr std::size_t spare_slots = 1'000'000;
  std::vector<std::uint32_t> next_uses(recording.requests);
  sim::OrderedTable<NextRead> next_reads;
  next_reads.allow_spare_slots(spare_slots);
  auto position = static_cast<std::uint32_t>(recording.requests);
  std::vector<sim::Request> block;
  std::vector<sim::Hash> hashes;
  for (const PackedRequests& packed : std::views::reverse(recording.blocks)) {
    packed.unpack(block);
    hashes.resize(block.size());
    std::ranges::transform(block, hashes.begin(), hash_of);
    for (std::size_t index = block.size(); index-- > 0;) {
      next_reads.prefetch<2>(hashes[index - std::min(index, prefetch_distance)]);
      NextRead* known = next_reads.find(hashes[index]);
      NextRead& next = known != nullptr ? *known : next_reads.insert({hashes[index]});
      next_uses[--position] = next.position;
      if (is_read(block[index].command)) next.position = position;
    }
  }
  return next_uses;
}

}  // namespace evictsim::scenarios
