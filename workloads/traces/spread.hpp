#pragma once

#include <vector>

namespace evictsim::workloads {

/// A number's distribution, in bins at most 1/16 of their size wide.
struct Spread {
  struct Bin {
    double mean = 0;
    double share = 0;
  };
  std::vector<Bin> bins;  ///< Ascending, and empty if there were no values.
  double min = 0;
  double max = 0;

  [[nodiscard]] double mean() const;
  [[nodiscard]] double quantile(double share) const;
};

}  // namespace evictsim::workloads
