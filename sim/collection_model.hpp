#pragma once

#include <cstdint>

#include "sim/allocator.hpp"
#include "sim/entry.hpp"
#include "sim/member_table.hpp"
#include "sim/request.hpp"
#include "sim/settings.hpp"

namespace evictsim::sim {

/// A client builds a large collection with many commands, not with one.
inline constexpr std::uint32_t elements_per_command = 128;

/// A key's value as a dump would hold it.
[[nodiscard]] ValueShape shape_of(const Entry& entry);

/// The forms that one server gives hashes, lists, sets and sorted sets, and what they weigh.
class CollectionModel {
 public:
  CollectionModel(const Version& version, Allocator allocator, const Config& config);

  /// `entry` with a value from a dump.
  [[nodiscard]] Entry loaded(Entry entry, const ValueShape& value) const;
  /// `entry` with a value that commands have built.
  [[nodiscard]] Entry written(Entry entry, const ValueShape& value) const;
  /// False, as the server's WRONGTYPE, if the types differ. `luck` is random.
  bool append(Entry& entry, const ValueShape& more, std::uint64_t luck) const;
  /// Takes `removed` elements away, in commands that look up `lookups` members. Any other value stays as it is.
  void use_members(Entry& entry, std::uint32_t lookups, std::uint32_t removed, std::uint64_t luck) const;

  /// Without the key and the value's header.
  [[nodiscard]] Bytes bytes_of(const Entry& entry) const;
  /// The parts that freeing it takes one by one (lazyfreeGetFreeEffort).
  [[nodiscard]] std::int64_t parts_to_free(const Entry& entry) const;

 private:
  [[nodiscard]] Encoding encoding_for(const ValueShape& value) const;
  /// `entry`, whose collection has just been built a member at a time, with whatever rehash that leaves unfinished.
  [[nodiscard]] Entry with_rehash(Entry entry, const ValueShape& value) const;
  [[nodiscard]] std::int64_t first_table_members(const ValueShape& value) const;
  [[nodiscard]] MemberTable table_of(const Entry& entry) const { return {*version_, allocator_, entry.encoding()}; }

  [[nodiscard]] std::int64_t packed_size(std::int64_t length) const;
  [[nodiscard]] Bytes packed_block(std::int64_t content) const;
  [[nodiscard]] std::int64_t elements_per_list_block(const Collection& list) const;
  [[nodiscard]] Bytes list_bytes(const Collection& list) const;
  [[nodiscard]] Bytes skip_list_bytes(const Collection& sorted_set) const;

  const Version* version_;
  Allocator allocator_;
  Config config_;
  SizeClasses round_;
};

}  // namespace evictsim::sim
