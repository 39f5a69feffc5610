#include "sim/memory_model.hpp"

#include <algorithm>

#include "sim/table_rules.hpp"

namespace evictsim::sim {
namespace {

constexpr std::uint32_t longest_in_string_object = 44;

}  // namespace

MemoryModel::MemoryModel(const Version& version, Allocator allocator, const Config& config)
    : version_{&version},
      layout_{version.key_layout},
      longest_embedded_{layout_ == KeyLayout::in_large_object ? 128
                        : layout_ == KeyLayout::in_object     ? 41
                                                              : longest_in_string_object},
      // A large object reuses its value pointer's eight bytes for the value.
      embedding_overhead_{embedded_string_overhead - (layout_ == KeyLayout::in_large_object ? 8 : 0)},
      allocator_{allocator},
      header_block_{allocated(allocator, {object_header})},
      node_block_{allocated(allocator, table_rules::entry_node)},
      config_{config},
      collections_{version, allocator, config},
      round_{allocator} {
  for (std::int64_t length = 0; length < std::ssize(short_keys_); ++length)
    short_keys_[length] = static_cast<std::uint16_t>(key_with_node_bytes(length).count);
  for (std::int64_t length = 0; length < std::ssize(short_objects_); ++length) {
    short_objects_[length] = static_cast<std::uint16_t>(string_object_bytes(length).count);
    short_strings_[length] = static_cast<std::uint16_t>(round_(sds_size(length)).count);
  }
}

Bytes MemoryModel::key_bytes(std::uint32_t key_length, const ValueShape& value, bool has_ttl) const {
  Entry entry = loaded(Entry::of(no_hash, std::min(key_length, max_key_bytes), 0), value);
  entry.set_has_ttl(has_ttl);
  return bytes_of(entry);
}

Bytes MemoryModel::table_bytes(std::int64_t keys) const {
  return table_bytes(keys, table_rules::grown_buckets(version_->table, keys));
}

Bytes MemoryModel::loaded_table_bytes(std::int64_t keys) const {
  return table_bytes(keys, table_rules::buckets_for(version_->table, keys));
}

Bytes MemoryModel::table_bytes(std::int64_t keys, std::int64_t buckets) const {
  if (keys == 0) return {};
  return table_rules::array_bytes(version_->table, allocator_, buckets) +
         table_rules::collision_bytes(version_->table, allocator_, keys, buckets);
}

Bytes MemoryModel::empty_server_bytes() const {
  const bool histograms = version_->has_latency_tracking && config_.latency_tracking;
  return version_->startup_memory + version_->client_memory + latency_histogram_bytes * (histograms ? 2 : 0);
}

Bytes MemoryModel::key_with_node_bytes(std::int64_t length) const {
  if (layout_ == KeyLayout::own_block) return node_block_ + round_(sds_size(length));
  // The entry takes a copy of the command's argument, whose header is never the shortest kind.
  return round_(17 + std::max(sds_size(length), length + embedded_string_overhead));
}

Bytes MemoryModel::string_object_bytes(std::int64_t length) const {
  return length <= longest_in_string_object ? round_(object_header + length + embedded_string_overhead)
                                            : header_block_ + round_(sds_size(length));
}

Bytes MemoryModel::bytes_of_other(Entry entry) const {
  if (layout_ >= KeyLayout::in_object) return round_(object_size(entry)) + separate_value_bytes(entry);
  if (entry.encoding() == Encoding::shared_integer) return entry_bytes(entry);
  return entry_bytes(entry) + header_block_ + separate_value_bytes(entry);
}

void MemoryModel::grow_string(Entry& entry, std::uint32_t more) const {
  const std::uint32_t capacity = entry.size + entry.spare_room();
  entry.size = std::min(entry.size + more, max_value_bytes);
  // sdsMakeRoomFor doubles, up to a mebibyte extra, and uses all of the block that it gets.
  const std::int64_t wanted = entry.size <= capacity ? capacity : entry.size + std::min(entry.size, 1U << 20);
  entry.set_encoding(Encoding::grown_string);
  entry.set_spare_room(
      static_cast<std::uint32_t>(wanted + round_(sds_size(wanted)).count - sds_size(wanted) - entry.size));
}

bool MemoryModel::append(Entry& entry, const ValueShape& more, std::uint64_t luck) const {
  if (is_collection(entry.encoding()) != is_collection(more.type)) return false;
  if (is_collection(more.type)) return collections_.append(entry, more, luck);
  grow_string(entry, more.value_bytes);
  return true;
}

Encoding MemoryModel::integer_encoding(ValueType type) const {
  // A shared value has no stamp of its own, so the policies that need one turn sharing off.
  const bool needs_stamps = config_.maxmemory > Bytes{} && config_.maxmemory_policy.uses_stamps();
  return type == ValueType::small_integer && version_->shares_integers && !needs_stamps ? Encoding::shared_integer
                                                                                        : Encoding::integer;
}

Bytes MemoryModel::separate_value_bytes(const Entry& entry) const {
  if (is_collection(entry.encoding())) return collections_.bytes_of(entry);
  if (entry.encoding() == Encoding::integer || entry.encoding() == Encoding::shared_integer) return {};
  return round_(sds_size(entry.size) + entry.spare_room());
}

}  // namespace evictsim::sim
