#pragma once

#include <cmath>
#include <span>
#include <string_view>
#include <vector>

#include "live/observation.hpp"
#include "scenarios/human.hpp"

namespace evictsim::live {

/// One figure on which a prediction is held to a real server. Errors and limits are fractions.
struct Check {
  std::string_view name;
  std::string_view label;
  scenarios::Quantity real, predicted;  ///< For a curve, its mean.
  scenarios::Quantity error;            ///< In points for a hit rate, else as a share of the real figure.
  double limit = 0;

  [[nodiscard]] bool passes() const { return std::abs(error.value) <= limit; }
};

/// Compares two series taken at the same times, whose counters start from zero.
[[nodiscard]] std::vector<Check> compare(std::span<const Observation> real, std::span<const Observation> predicted);

}  // namespace evictsim::live
