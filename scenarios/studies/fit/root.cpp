#include "scenarios/studies/fit/root.hpp"

#include <boost/math/tools/toms748_solve.hpp>
#include <cmath>

namespace evictsim::scenarios::fitting {

double where_reaches(const std::function<double(double)>& rising, double target, double low, double high) {
  const auto excess = [&](double logarithm) { return rising(std::exp(logarithm)) - target; };
  const double at_low = excess(std::log(low));
  if (low >= high || !(at_low < 0)) return low;
  const double at_high = excess(std::log(high));
  if (!(at_high > 0)) return high;
  std::uintmax_t steps = 40;
  const auto [from, to] = boost::math::tools::toms748_solve(
      excess, std::log(low), std::log(high), at_low, at_high, [](double a, double b) { return b - a < 1e-5; }, steps);
  return std::exp((from + to) / 2);
}

}  // namespace evictsim::scenarios::fitting
