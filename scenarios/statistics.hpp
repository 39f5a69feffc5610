#pragma once

#include <span>

#include "scenarios/human.hpp"

namespace evictsim::scenarios {

struct Estimate {
  double mean = no_value;
  double margin = no_value;  ///< Half the width of the 95% confidence interval; no value from a single sample.
};

/// By Student's t. Samples that have no value are left out.
[[nodiscard]] Estimate estimate_from(std::span<const double> samples);

}  // namespace evictsim::scenarios
