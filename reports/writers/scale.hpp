#pragma once

#include <vector>

#include "reports/document.hpp"

namespace evictsim::reports {

/// The stretch of an axis that a chart's figures take up.
struct Scale {
  Unit unit = Unit::count;
  bool logarithmic = false;
  double low = 0;
  double high = 1;
  bool is_empty = true;  ///< No figure lies on it.

  /// From 0 at `low` to 1 at `high`.
  [[nodiscard]] double place(double value) const;

  /// Round values in the unit (64 MB, 15m), from the last at or below `low` to the first at or above `high`.
  [[nodiscard]] std::vector<double> ticks() const;
};

[[nodiscard]] Scale x_scale(const Chart& chart);

/// Takes in bands, stacked areas and markers. It starts from zero, but for lines of shares, where small steps matter.
[[nodiscard]] Scale y_scale(const Chart& chart);

}  // namespace evictsim::reports
