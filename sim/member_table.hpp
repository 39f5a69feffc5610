#pragma once

#include <cstdint>

#include "sim/entry.hpp"
#include "sim/versions.hpp"

namespace evictsim::sim {

/// The table inside a large hash, set or sorted set. Cron never tends it: after it grows, only commands on its members
/// move its buckets, so a collection that is written and left alone can hold its old array for life.
class MemberTable {
 public:
  MemberTable(const Version& version, Allocator allocator, Encoding encoding);

  /// Without the members themselves.
  [[nodiscard]] Bytes bytes(const Collection& collection) const;

  /// Collection::unmoved, once members have been added to a table that was sized for `sized_for`. `luck` is random
  /// bits, which round steps to sevenths fairly.
  [[nodiscard]] std::uint32_t unmoved_after_filling(std::int64_t sized_for, std::int64_t members,
                                                    std::uint64_t luck) const;
  /// Likewise, once `collection` has grown to `members`.
  [[nodiscard]] std::uint32_t unmoved_after_adding(const Collection& collection, std::int64_t members,
                                                   std::uint64_t luck) const;
  /// Likewise, after `steps` lookups.
  [[nodiscard]] std::uint32_t unmoved_after(const Collection& collection, std::int64_t steps, std::uint64_t luck) const;

 private:
  [[nodiscard]] std::uint32_t unmoved_since_growth(std::int64_t members, std::uint64_t luck) const;

  Allocator allocator_;
  TableKind kind_;
  std::int64_t header_size_;
  int steps_per_write_;
};

}  // namespace evictsim::sim
