#include "scenarios/statistics.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <cmath>
#include <vector>

namespace evictsim::scenarios {

Estimate estimate_from(std::span<const double> samples) {
  constexpr double upper_tail = 0.975;
  std::vector<double> known;
  std::ranges::copy_if(samples, std::back_inserter(known), [](double sample) { return !std::isnan(sample); });
  if (known.size() < 2) return {.mean = known.empty() ? no_value : known.front()};
  const auto count = static_cast<double>(known.size());
  const auto [mean, variance] = boost::math::statistics::mean_and_sample_variance(known);
  return {.mean = mean,
          .margin = quantile(boost::math::students_t{count - 1}, upper_tail) * std::sqrt(variance / count)};
}

}  // namespace evictsim::scenarios
