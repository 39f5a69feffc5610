#include "reports/writers/scale.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace evictsim::reports {
namespace {

constexpr double most_steps = 6;

void take_in(Scale& scale, double value) {
  if (!std::isfinite(value) || (scale.logarithmic && value <= 0)) return;
  scale.low = scale.is_empty ? value : std::min(scale.low, value);
  scale.high = scale.is_empty ? value : std::max(scale.high, value);
  scale.is_empty = false;
}

void take_in(Scale& scale, const std::vector<double>& values) {
  for (const double value : values) take_in(scale, value);
}

Scale with_extent(Scale scale) {
  if (scale.logarithmic && scale.is_empty) scale.low = 1;
  if (scale.high > scale.low) return scale;
  if (scale.logarithmic) {
    scale.low /= 2;
    scale.high *= 2;
  } else {
    scale.high = scale.low > 0 ? scale.low : scale.low + 1;
    scale.low = std::min(scale.low, 0.0);
  }
  return scale;
}

/// The least round value in the unit that is no less than `least`.
double round_value(double least, Unit unit) {
  static constexpr std::array clock_steps{10.0,   15.0,   30.0,   60.0,     120.0,    300.0,    600.0,   900.0,
                                          1800.0, 3600.0, 7200.0, 10'800.0, 21'600.0, 43'200.0, 86'400.0};
  if (unit == Unit::bytes) return std::exp2(std::ceil(std::log2(std::max(least, 1.0))));
  if (unit == Unit::milliseconds) return 1000 * round_value(least / 1000, Unit::seconds);
  if (unit == Unit::seconds && least > clock_steps.back())
    return clock_steps.back() * round_value(least / clock_steps.back(), Unit::number);
  if (unit == Unit::seconds && least > 5) return *std::ranges::lower_bound(clock_steps, least);
  const double decade = std::pow(10, std::floor(std::log10(least)));
  const double digits = least / decade;
  return decade * (digits <= 1 ? 1 : digits <= 2 ? 2 : digits <= 5 ? 5 : 10);
}

}  // namespace

double Scale::place(double value) const {
  return logarithmic ? std::log(value / low) / std::log(high / low) : (value - low) / (high - low);
}

std::vector<double> Scale::ticks() const {
  std::vector<double> values;
  if (logarithmic) {
    const double ratio = std::max(1.4, std::pow(high / low, 1 / (most_steps + 2)));
    double first = round_value(low, unit);
    for (double below = low; first > low && below > low / 10;) first = round_value(below /= 1.2, unit);
    for (values = {first}; values.back() < high;) values.push_back(round_value(values.back() * ratio, unit));
    return values;
  }
  const double step = round_value((high - low) / most_steps, unit);
  constexpr double slack = 1e-9;
  const auto last = std::llround(std::ceil(high / step - slack));
  for (auto multiple = std::llround(std::floor(low / step + slack)); multiple <= last; ++multiple)
    values.push_back(static_cast<double>(multiple) * step);
  return values;
}

Scale x_scale(const Chart& chart) {
  Scale scale{chart.x_axis.unit, chart.x_axis.logarithmic};
  take_in(scale, chart.x);
  for (const Line& line : chart.lines) take_in(scale, line.x);
  if (!scale.logarithmic && scale.low > 0 && scale.low <= scale.high / 10) scale.low = 0;
  return with_extent(scale);
}

Scale y_scale(const Chart& chart) {
  Scale scale{chart.y_axis.unit, chart.y_axis.logarithmic};
  std::vector<double> stack;
  // Dots are compared with each other, not with zero.
  bool from_zero = scale.unit != Unit::share && !chart.is_scatter();
  for (const Line& line : chart.lines) {
    from_zero = from_zero || line.stroke == Stroke::area || line.stroke == Stroke::bars;
    for (const auto* values : {&line.y, &line.low, &line.high}) take_in(scale, *values);
    if (line.stroke != Stroke::area) continue;
    stack.resize(line.y.size());
    std::ranges::transform(stack, line.y, stack.begin(), std::plus{});
  }
  take_in(scale, stack);
  if (scale.is_empty) return with_extent(scale);
  for (const Marker& marker : chart.markers) take_in(scale, marker.y);
  // Any less, and noise would fill the chart.
  const double least_span = scale.unit == Unit::share ? 0.02 : 0.1 * scale.high;
  take_in(scale, from_zero ? 0 : std::max(0.0, scale.high - least_span));
  return with_extent(scale);
}

}  // namespace evictsim::reports
