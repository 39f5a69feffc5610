#include "sim/table_rules.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "sim/allocator.hpp"

namespace evictsim::sim::table_rules {
namespace {

std::int64_t power_of_two_from(std::int64_t count) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(count)));
}

/// A full bucket gives its last slot to a link, so each further one adds room for six keys.
double overflow_buckets(std::int64_t keys) {
  const std::int64_t buckets = (keys - 2) / (bucket_slots - 1);
  return static_cast<double>(buckets);
}

/// Chain lengths are Poisson with mean `load`, which is at most 8, so 32 terms leave out less than a billionth.
double mean_overflow_buckets(double load) {
  double share = std::exp(-load);
  double sum = 0;
  for (int keys = 1; keys <= 32; ++keys) {
    share *= load / keys;
    sum += share * overflow_buckets(keys);
  }
  return sum;
}

}  // namespace

std::int64_t buckets_for(TableKind kind, std::int64_t keys) {
  return power_of_two_from(kind == TableKind::bucketed ? (keys * 5 + 31) / 32 : std::max<std::int64_t>(keys, 4));
}

std::int64_t grown_buckets(TableKind kind, std::int64_t keys) {
  return std::max(power_of_two_from((keys - 1) / capacity(kind, 1) + 1), buckets_for(kind, 0));
}

Bytes array_bytes(TableKind kind, Allocator allocator, std::int64_t buckets) {
  if (buckets == 0) return {};
  return allocated(allocator, (kind == TableKind::bucketed ? cache_line_bucket : Bytes{8}) * buckets);
}

bool grows_during_fork(const Version& version, std::int64_t keys, std::int64_t buckets) {
  if (version.table == TableKind::bucketed) return keys >= 5 * capacity(version.table, buckets);
  return keys >= (version.eager_resize ? 4 : 6) * buckets;
}

std::int64_t grows_past_maxmemory_at(const Version& version, std::int64_t buckets) {
  if (version.table == TableKind::bucketed) return 5 * capacity(version.table, buckets);
  return version.growth_guard ? buckets * 1618 / 1000 + 1 : 0;
}

std::int64_t shrink_threshold(const Version& version, std::int64_t buckets, bool during_fork) {
  if (buckets <= buckets_for(version.table, 0)) return -1;
  if (version.table == TableKind::bucketed) return capacity(version.table, buckets) * (during_fork ? 3 : 13) / 100;
  if (version.eager_resize) return buckets / (during_fork ? 32 : 8);
  return during_fork ? -1 : (buckets - 1) / 10;
}

Bytes collision_bytes(TableKind kind, Allocator allocator, std::int64_t keys, std::int64_t buckets) {
  if (kind == TableKind::chained) return {};
  const double load = static_cast<double>(keys) / static_cast<double>(buckets);
  const bool bucketed = kind == TableKind::bucketed;
  const double extras_per_bucket = !bucketed      ? load + std::expm1(-load)
                                   : buckets == 1 ? overflow_buckets(keys)
                                                  : mean_overflow_buckets(load);
  const Bytes extra = allocated(allocator, bucketed ? cache_line_bucket : chain_node);
  return extra * std::llround(extras_per_bucket * static_cast<double>(buckets));
}

}  // namespace evictsim::sim::table_rules
