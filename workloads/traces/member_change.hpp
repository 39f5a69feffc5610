#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace evictsim::workloads {

/// Which of a collection's members a request adds or removes. The request itself only counts them.
struct MemberChange {
  std::size_t request = 0;      ///< Its place in the batch.
  std::uint64_t names = 0;      ///< The sum of the members' hashes. Zero for a removal by score.
  std::optional<double> score;  ///< Of a single member that is added, or the lowest that is removed.
  double highest_score = 0;     ///< That is removed.
};

}  // namespace evictsim::workloads
