#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "scenarios/finding.hpp"
#include "scenarios/human.hpp"
#include "scenarios/result.hpp"

namespace evictsim::scenarios {

/// A value for each of metrics(), in that order.
using Figures = std::vector<double>;

struct FamilyFigures {
  std::string name;
  Figures figures;
};

/// What a study keeps of a run.
struct Measurement {
  Figures totals;
  std::vector<FamilyFigures> families;
  std::vector<Finding> findings;
  std::vector<std::string> notes;
  Duration duration{};
  Duration cold_start{};  ///< How long its figures were still shaped by how it began.
  /// The calm before a rise in misses beyond any in the second half of the run; its duration if there is none.
  Duration first_surge{};
  bool has_settled = false;
  bool is_cut_short = false;  ///< See Result.
  bool is_extended = false;   ///< From an abridged run.
  double most_keys = 0;
  double fullest_node_bytes = 0;  ///< At its peak.
  double growth = 0;              ///< Of the data, in bytes a second, if it is still growing at the end.
  double sampling_error = 0;
  std::int64_t sampling = 1;

  /// Of the totals, or of a family. No value for a family that the run does not have.
  [[nodiscard]] Quantity get(std::string_view metric_name, std::string_view family = {}) const;
  [[nodiscard]] double operator[](std::string_view metric_name) const { return get(metric_name).value; }
  /// Whether it ever evicted a key or refused a write.
  [[nodiscard]] bool fills_memory() const;
  /// Whether the data still grows fast enough to reach maxmemory within ten more runs.
  [[nodiscard]] bool outgrows_limit() const;
  [[nodiscard]] bool is_rough() const { return sampling > 1 || is_extended; }
  [[nodiscard]] std::ptrdiff_t count_findings(std::string_view id) const;
};

[[nodiscard]] Measurement measurement_of(const Result& result);

/// Each figure's mean over the runs that have it, and the findings of the run with the worst. The rest is the first
/// run's.
[[nodiscard]] Measurement mean_of(const std::vector<Measurement>& runs);

}  // namespace evictsim::scenarios
