#pragma once

#include <vector>

namespace evictsim::scenarios {

/// The weights, none below zero, that bring each row's weighted sum nearest to its target in the least-squares sense.
[[nodiscard]] std::vector<double> non_negative_least_squares(const std::vector<std::vector<double>>& rows,
                                                             const std::vector<double>& targets);

}  // namespace evictsim::scenarios
