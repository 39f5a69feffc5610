#pragma once

#include <limits>

#include "sim/units.hpp"

namespace evictsim::sim {

inline constexpr Bytes no_limit{std::numeric_limits<std::int64_t>::max() / 2};

/// used_memory and its parts. The total is kept, not summed, as every command compares it with the limit.
struct Heap {
  Bytes used;
  Bytes tables;
  Bytes overhead;
  Bytes limit = no_limit;

  [[nodiscard]] Bytes data() const { return used - tables - overhead; }
  [[nodiscard]] bool has_room_for(Bytes more) const { return used + more <= limit; }

  void add_to_tables(Bytes change) {
    tables += change;
    used += change;
  }
  void set_overhead(Bytes bytes) {
    used += bytes - overhead;
    overhead = bytes;
  }
};

}  // namespace evictsim::sim
