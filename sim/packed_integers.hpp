#pragma once

#include <array>
#include <cstdint>

namespace evictsim::sim {

/// One of the widths in which a compact collection holds an integer (lpEncodeIntegerGetType).
struct PackedInteger {
  std::uint8_t bytes;  ///< With its type and its length.
  std::int64_t least;
  std::int64_t most;
};

/// Narrowest first.
inline constexpr std::array<PackedInteger, 6> packed_integers{{{2, 0, 127},
                                                               {3, -(1 << 12), (1 << 12) - 1},
                                                               {4, INT16_MIN, INT16_MAX},
                                                               {5, -(1 << 23), (1 << 23) - 1},
                                                               {6, INT32_MIN, INT32_MAX},
                                                               {10, INT64_MIN, INT64_MAX}}};

}  // namespace evictsim::sim
