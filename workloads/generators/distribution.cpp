#include "workloads/generators/distribution.hpp"

#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <numbers>

namespace evictsim::workloads {
namespace {

double total_weight(const std::vector<Choice>& choices) {
  double total = 0;
  for (const Choice& choice : choices) total += choice.weight;
  return total;
}

double mean_value(double fixed) { return fixed; }
double mean_value(const Between& range) { return (range.min + range.max) / 2; }
double mean_value(const LogNormal& shape) { return shape.median * std::exp(shape.sigma * shape.sigma / 2); }
double mean_value(const std::vector<Choice>& choices) {
  double sum = 0;
  for (const Choice& choice : choices) sum += choice.value * choice.weight;
  return sum / total_weight(choices);
}

double value_at(double fixed, double /*share*/) { return fixed; }
double value_at(const Between& range, double share) { return std::lerp(range.min, range.max, share); }
double value_at(const LogNormal& shape, double share) {
  using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  return shape.median * std::exp(-shape.sigma * std::numbers::sqrt2 * boost::math::erfc_inv(2 * share, InDoubles{}));
}
double value_at(std::vector<Choice> choices, double share) {
  std::ranges::sort(choices, {}, &Choice::value);
  double remaining = share * total_weight(choices);
  for (const Choice& choice : choices) {
    remaining -= choice.weight;
    if (remaining < 0) return choice.value;
  }
  return choices.back().value;
}

}  // namespace

double mean_of(const Distribution& distribution) {
  return std::visit([](const auto& shape) { return mean_value(shape); }, distribution);
}

double quantile_of(const Distribution& distribution, double share) {
  return std::visit([&](const auto& shape) { return value_at(shape, share); }, distribution);
}

}  // namespace evictsim::workloads
