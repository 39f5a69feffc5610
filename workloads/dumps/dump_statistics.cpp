#include "workloads/dumps/dump_statistics.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <ranges>
#include <utility>

namespace evictsim::workloads {
namespace {

bool is_dead(const sim::StoredKey& key) { return key.deadline && *key.deadline < time_zero; }

void note_big_key(std::vector<BigKey>& biggest, Bytes bytes, const sim::StoredKey& key, const DumpEntry& entry) {
  constexpr std::size_t longest_name = 200;
  biggest.insert(std::ranges::upper_bound(biggest, bytes, std::greater{}, &BigKey::bytes),
                 {bytes, std::string{entry.key.substr(0, longest_name)}, key, entry.type, entry.elements});
  if (biggest.size() > biggest_keys_kept) biggest.pop_back();
}

void add_to_memory(DumpMemory& memory, const sim::MemoryModel& model, std::span<const sim::StoredKey> keys,
                   std::span<const DumpEntry> entries) {
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const sim::StoredKey& key = keys[i];
    const Bytes bytes = model.key_bytes(key.key_bytes, key.value, key.deadline.has_value());
    if (key.family >= memory.families.size()) memory.families.resize(key.family + 1);
    for (FamilyHolding* holding : {&memory.total, &memory.families[key.family]}) {
      holding->all.add(bytes);
      if (!key.deadline) holding->without_ttl.add(bytes);
      if (is_dead(key)) holding->dead.add(bytes);
    }
    memory.types[std::to_underlying(entries[i].type)].add(bytes);
    memory.sizes[std::bit_width(static_cast<std::uint64_t>(bytes.count) >> 1)].add(bytes);
    if (memory.biggest.size() < biggest_keys_kept || bytes > memory.biggest.back().bytes)
      note_big_key(memory.biggest, bytes, key, entries[i]);
  }
}

/// Client buffers also raise the reported memory, so another allocator must match it closely, and by a clear margin.
bool explains_better(Bytes reported, const DumpMemory& usual, const DumpMemory& other) {
  const Bytes margin = other.used_memory - usual.used_memory;
  return margin > kibibytes(256) && std::abs((reported - other.used_memory).count) < margin.count / 4;
}

}  // namespace

DumpStatistics measure_dump(DumpReader& dump, const sim::Version& version, const sim::Config& config,
                            std::span<const sim::Allocator> allocators,
                            const std::function<void(std::span<const sim::StoredKey>)>& on_batch) {
  std::vector<sim::MemoryModel> models;
  std::vector<DumpMemory> memories;
  for (const sim::Allocator allocator : allocators) {
    models.emplace_back(version, allocator, config);
    memories.push_back({.allocator = allocator});
  }
  DumpStatistics statistics;
  DeadlineCalendar calendar;
  std::array<std::int64_t, sim::max_databases> keys_in{};
  std::array<std::int64_t, sim::max_databases> expires_in{};
  for (auto keys = dump.next_batch(); !keys.empty(); keys = dump.next_batch()) {
    for (std::size_t i = 0; i < models.size(); ++i) add_to_memory(memories[i], models[i], keys, dump.entries());
    for (const sim::StoredKey& key : keys) {
      ++keys_in[key.database];
      if (key.idle) statistics.idle.add(*key.idle);
      if (key.lfu_counter) ++statistics.lfu_counters[*key.lfu_counter];
      if (!key.deadline) continue;
      ++expires_in[key.database];
      calendar.add(*key.deadline);
      if (!is_dead(key)) statistics.time_left.add(*key.deadline - time_zero);
    }
    on_batch(keys);
  }

  for (const auto& [memory, model] : std::views::zip(memories, models)) {
    for (const auto& counts : {keys_in, expires_in})
      for (const std::int64_t keys : counts) memory.table_bytes += model.loaded_table_bytes(keys);
    memory.used_memory = model.empty_server_bytes() + memory.table_bytes + memory.total.all.bytes;
  }
  statistics.metadata = dump.metadata();
  statistics.memory = memories.front();
  for (const DumpMemory& other : memories)
    if (explains_better(dump.metadata().used_memory.value_or(Bytes{}), memories.front(), other))
      statistics.memory = other;
  statistics.databases = sim::max_databases - std::ranges::count(keys_in, 0);
  // Fewer than a twentieth of the keys, or than a thousand, are no burden on the server or on the database behind it.
  statistics.cliffs = calendar.cliffs(std::clamp<std::int64_t>(statistics.memory.total.all.keys / 20, 1000, 100'000));
  statistics.notes = dump.notes();
  return statistics;
}

}  // namespace evictsim::workloads
