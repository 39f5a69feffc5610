#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "workloads/generators/family.hpp"
#include "workloads/request_source.hpp"

namespace evictsim::workloads {

/// Writes keys of a family, from the hottest down, or new ones if the family is unique.
struct Load {
  std::size_t family = 0;
  Instant at;
  std::int64_t keys = 0;
  double rate = 0;  ///< Zero for all at once, taking no time.
};

struct SyntheticWorkload {
  std::vector<Family> families;
  std::vector<Load> loads;  ///< Besides the families' preloads.
  Instant end;
  std::uint64_t seed = 1;
  std::int64_t sampling = 1;  ///< Only one key in this many, a power of two, is drawn.
  bool needs_slots = false;
};

[[nodiscard]] std::unique_ptr<RequestSource> generate(SyntheticWorkload workload);

}  // namespace evictsim::workloads
