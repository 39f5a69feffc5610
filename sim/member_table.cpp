#include "sim/member_table.hpp"

#include <cmath>

#include "sim/allocator.hpp"
#include "sim/table_rules.hpp"

namespace evictsim::sim {

MemberTable::MemberTable(const Version& version, Allocator allocator, Encoding encoding)
    : allocator_{allocator},
      kind_{version.table == TableKind::chained && encoding == Encoding::set && version.compact_sets
                ? TableKind::chained_compact
                : version.table},
      header_size_{kind_ == TableKind::bucketed ? 80
                   : version.listpacks          ? 56
                                                : 96},
      steps_per_write_{encoding == Encoding::hash         ? version.member_tables.hash_write_steps
                       : encoding == Encoding::sorted_set ? version.member_tables.sorted_set_write_steps
                                                          : 1} {}

Bytes MemberTable::bytes(const Collection& collection) const {
  const std::int64_t members = collection.elements;
  const std::int64_t buckets = table_rules::grown_buckets(kind_, members);
  const Bytes nodes = kind_ == TableKind::chained ? allocated(allocator_, table_rules::entry_node) * members : Bytes{};
  const Bytes collisions = table_rules::collision_bytes(kind_, allocator_, members, buckets);
  const Bytes settled =
      allocated(allocator_, {header_size_}) + nodes + collisions + table_rules::array_bytes(kind_, allocator_, buckets);
  if (collection.unmoved == 0 || buckets == 1) return settled;
  const Bytes old_collisions = table_rules::collision_bytes(kind_, allocator_, members, buckets / 2);
  return settled + table_rules::array_bytes(kind_, allocator_, buckets / 2) +
         (old_collisions - collisions) * collection.unmoved / Collection::none_moved;
}

std::uint32_t MemberTable::unmoved_after_filling(std::int64_t sized_for, std::int64_t members,
                                                 std::uint64_t luck) const {
  const bool grew = table_rules::grown_buckets(kind_, members) > table_rules::buckets_for(kind_, sized_for);
  return grew ? unmoved_since_growth(members, luck) : 0;
}

std::uint32_t MemberTable::unmoved_after_adding(const Collection& collection, std::int64_t members,
                                                std::uint64_t luck) const {
  if (table_rules::grown_buckets(kind_, members) > table_rules::grown_buckets(kind_, collection.elements))
    return unmoved_since_growth(members, luck);
  return unmoved_after(collection, (members - collection.elements) * steps_per_write_, luck);
}

std::uint32_t MemberTable::unmoved_since_growth(std::int64_t members, std::uint64_t luck) const {
  const std::int64_t grew_at = table_rules::capacity(kind_, table_rules::grown_buckets(kind_, members) / 2) + 1;
  const Collection just_grown{.elements = static_cast<std::uint32_t>(grew_at), .unmoved = Collection::none_moved};
  return unmoved_after(just_grown, (members - grew_at) * steps_per_write_, luck);
}

std::uint32_t MemberTable::unmoved_after(const Collection& collection, std::int64_t steps, std::uint64_t luck) const {
  if (collection.unmoved == 0) return 0;
  // A step passes over empty buckets, and a chained table grows when it has a key for each, on average.
  const double occupied_share = kind_ == TableKind::bucketed ? 1 : -std::expm1(-1.0);
  const double needed =
      occupied_share * static_cast<double>(table_rules::grown_buckets(kind_, collection.elements)) / 2;
  const double moved =
      static_cast<double>(steps * Collection::none_moved) / needed + static_cast<double>(luck) * 0x1p-64;
  return collection.unmoved - static_cast<std::uint32_t>(std::min<double>(moved, collection.unmoved));
}

}  // namespace evictsim::sim
