#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "sim/units.hpp"
#include "sim/versions.hpp"

namespace evictsim::sim {

/// What the allocator hands out, and used_memory counts, for a request of `size`.
constexpr Bytes allocated(Allocator allocator, Bytes size) {
  const auto round_up = [](std::int64_t bytes, std::int64_t step) { return (bytes + step - 1) & -step; };
  if (allocator == Allocator::libc) return {std::max<std::int64_t>(24, round_up(size.count + 8, 16) - 8)};
  if (size.count <= 8) return {8};
  // Four classes to each doubling, but never finer than the allocator's quantum.
  const auto quarter = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(size.count - 1)) / 4);
  return {round_up(size.count, std::max<std::int64_t>(quarter, allocator == Allocator::jemalloc ? 8 : 16))};
}

/// allocated(), from a table for the sizes that most requests have.
class SizeClasses {
 public:
  explicit constexpr SizeClasses(Allocator allocator) : allocator_{allocator} {
    for (std::size_t i = 0; i < small_.size(); ++i)
      small_[i] = static_cast<std::uint16_t>(allocated(allocator, {static_cast<std::int64_t>(8 * i)}).count);
  }

  constexpr Bytes operator()(std::int64_t size) const {
    const auto index = static_cast<std::size_t>(size + 7) / 8;
    return index < small_.size() ? Bytes{small_[index]} : allocated(allocator_, {size});
  }

 private:
  Allocator allocator_;
  std::array<std::uint16_t, 1024> small_{};
};

/// What a string adds to a block that it shares: a header that is never the shortest kind, and a terminator.
inline constexpr std::int64_t embedded_string_overhead = 4;

/// A server string of `length` bytes with its header, which widens with the length, and its terminator.
constexpr std::int64_t sds_size(std::int64_t length) {
  return length + 2 + (length > 31 ? 2 : 0) + (length > 255 ? 2 : 0) + (length > 65535 ? 4 : 0);
}

}  // namespace evictsim::sim
