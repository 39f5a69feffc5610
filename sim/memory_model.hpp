#pragma once

#include <array>
#include <cstdint>

#include "sim/allocator.hpp"
#include "sim/collection_model.hpp"
#include "sim/entry.hpp"
#include "sim/request.hpp"
#include "sim/settings.hpp"
#include "sim/versions.hpp"

namespace evictsim::sim {

/// From 7.0, the first use of each command allocates a latency histogram.
inline constexpr Bytes latency_histogram_bytes{24'688};

/// Sizes keys as one server would hold them.
class MemoryModel {
 public:
  MemoryModel(const Version& version, Allocator allocator, const Config& config);

  /// A key as it is loaded, with its value and headers, without its share of the tables.
  [[nodiscard]] Bytes key_bytes(std::uint32_t key_length, const ValueShape& value, bool has_ttl) const;
  /// A main or TTL table that has grown to hold `keys`.
  [[nodiscard]] Bytes table_bytes(std::int64_t keys) const;
  /// One that was sized for them in advance, as when a dump is loaded.
  [[nodiscard]] Bytes loaded_table_bytes(std::int64_t keys) const;
  /// A server with no keys and one client, which has sent PING and INFO as any monitoring does.
  [[nodiscard]] Bytes empty_server_bytes() const;

  [[nodiscard]] Bytes bytes_of(const Entry& entry) const {
    if (entry.encoding() != Encoding::string) [[unlikely]]
      return bytes_of_other(entry);
    if (layout_ <= KeyLayout::in_entry) [[likely]]
      return entry_bytes(entry) + argument_bytes(entry.size);
    const std::int64_t object = object_size(entry);
    if (has_own_block(entry)) return round_(object) + string_bytes(entry.size);
    return round_(object + entry.size + embedding_overhead_);
  }

  /// Whether a string's bytes are an allocation apart from its header.
  [[nodiscard]] bool has_own_block(const Entry& entry) const {
    if (entry.encoding() != Encoding::string) return entry.encoding() == Encoding::grown_string;
    if (entry.size > longest_embedded_) return true;
    if (layout_ <= KeyLayout::in_entry) return false;
    return layout_ == KeyLayout::in_large_object ? object_size(entry) + entry.size + embedding_overhead_ > 128
                                                 : entry.key_bytes() + entry.size > longest_embedded_;
  }

  /// A string object, as the server holds each argument of a command while it checks maxmemory.
  [[nodiscard]] Bytes argument_bytes(std::size_t length) const {
    if (length < short_objects_.size()) [[likely]]
      return {short_objects_[length]};
    return string_object_bytes(static_cast<std::int64_t>(length));
  }

  /// `entry` with a value from a dump.
  [[nodiscard]] Entry loaded(Entry entry, const ValueShape& value) const {
    if (is_collection(value.type)) [[unlikely]]
      return collections_.loaded(entry, value);
    const std::uint32_t arrival = entry.arrival();
    entry.size = value.value_bytes;
    entry.set_encoding(value.type == ValueType::string ? Encoding::string : integer_encoding(value.type));
    entry.set_arrival(arrival);
    return entry;
  }
  /// `entry` with the value of a write that replaces it whole.
  [[nodiscard]] Entry written(Entry entry, const ValueShape& value) const {
    if (is_collection(value.type)) [[unlikely]]
      return collections_.written(entry, value);
    return loaded(entry, value);
  }
  /// APPEND, or an addition to a collection. False, as the server's WRONGTYPE, if the types differ. `luck` is random.
  bool append(Entry& entry, const ValueShape& more, std::uint64_t luck) const;

  [[nodiscard]] const CollectionModel& collections() const { return collections_; }

 private:
  static constexpr std::int64_t object_header = 16;

  /// Where keys have table nodes: those and the key's text.
  [[nodiscard]] Bytes entry_bytes(const Entry& entry) const {
    const std::uint32_t length = entry.key_bytes();
    const Bytes key = length < short_keys_.size() ? Bytes{short_keys_[length]} : key_with_node_bytes(length);
    return key + node_block_ * std::int64_t{entry.has_ttl()};
  }
  /// Where the value's header holds the key: its size. A long key gets room for a deadline in advance.
  static std::int64_t object_size(const Entry& entry) {
    const std::uint32_t length = entry.key_bytes();
    const std::int64_t deadline = 8 * std::int64_t{entry.has_ttl()};
    if (length < 32) [[likely]]
      return object_header + 1 + sds_size(length) + deadline;
    return object_header + 1 + sds_size(length) + (length >= 128 ? 8 : deadline);
  }
  /// A string's block, where the key is elsewhere.
  [[nodiscard]] Bytes string_bytes(std::uint32_t length) const {
    return length < short_strings_.size() ? Bytes{short_strings_[length]} : round_(sds_size(length));
  }
  [[nodiscard, gnu::noinline]] Bytes key_with_node_bytes(std::int64_t length) const;
  [[nodiscard, gnu::noinline]] Bytes string_object_bytes(std::int64_t length) const;
  [[nodiscard, gnu::noinline]] Bytes bytes_of_other(Entry entry) const;
  [[nodiscard]] Bytes table_bytes(std::int64_t keys, std::int64_t buckets) const;
  /// The value's allocations, other than a header that holds the key.
  [[nodiscard]] Bytes separate_value_bytes(const Entry& entry) const;
  [[nodiscard]] Encoding integer_encoding(ValueType type) const;
  void grow_string(Entry& entry, std::uint32_t more) const;

  const Version* version_;
  KeyLayout layout_;
  std::uint32_t longest_embedded_;  // No longer value shares its header's block, whatever the key.
  std::int64_t embedding_overhead_;
  Allocator allocator_;
  Bytes header_block_;
  Bytes node_block_;
  Config config_;
  CollectionModel collections_;
  SizeClasses round_;
  // By length, as every request needs them.
  std::array<std::uint16_t, 256> short_keys_{};
  std::array<std::uint16_t, 4096> short_objects_{};
  std::array<std::uint16_t, 4096> short_strings_{};
};

}  // namespace evictsim::sim
