#pragma once

#include <cstdint>
#include <variant>
#include <vector>

namespace evictsim::workloads {

struct Between {
  double min = 0;
  double max = 0;
};

struct LogNormal {
  double median = 1;
  double sigma = 1;  ///< Of the natural logarithm.
};

struct Choice {
  double value = 0;
  double weight = 1;
};

/// How a size in bytes, a count or a TTL in seconds varies: fixed, uniform, log-normal or a weighted list.
using Distribution = std::variant<double, Between, LogNormal, std::vector<Choice>>;

[[nodiscard]] double mean_of(const Distribution& distribution);

/// The value below which `share` of the draws lie, for a share strictly between 0 and 1.
[[nodiscard]] double quantile_of(const Distribution& distribution, double share);

}  // namespace evictsim::workloads
