#pragma once

#include <functional>
#include <vector>

namespace evictsim::scenarios {

/// The weights, none below zero, that bring each row's weighted sum nearest to its target in the least-squares sense.
[[nodiscard]] std::vector<double> non_negative_least_squares(const std::vector<std::vector<double>>& rows,
                                                             const std::vector<double>& targets);

using Errors = std::function<std::vector<double>(const std::vector<double>& parameters)>;

/// The parameters near `start` with the least sum of squared errors. There must be no fewer errors than parameters.
[[nodiscard]] std::vector<double> least_squares(const Errors& errors, std::vector<double> start);

}  // namespace evictsim::scenarios
