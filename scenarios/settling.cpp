#include "scenarios/settling.hpp"

#include <algorithm>
#include <cmath>

namespace evictsim::scenarios {
namespace {

/// The reads from the start of row `from` to the start of row `to`.
sim::KeyCounters reads_between(const std::vector<sim::Reading>& series, std::size_t from, std::size_t to) {
  sim::KeyCounters counters = series[to - 1].counters;
  if (from > 0) counters.add(series[from - 1].counters, -1);
  return counters;
}

/// The standard deviation of one row's hit rate, from the steps between rows, which a slow trend hardly raises.
double row_noise(const std::vector<sim::Reading>& series, std::size_t from) {
  std::vector<double> steps;
  for (std::size_t row = from + 1; row < series.size(); ++row)
    steps.push_back(
        std::abs(reads_between(series, row, row + 1).hit_rate() - reads_between(series, row - 1, row).hit_rate()));
  if (steps.empty()) return 0;
  constexpr double median_step_in_deviations = 0.954;
  std::ranges::nth_element(steps, steps.begin() + std::ssize(steps) / 2);
  return steps[steps.size() / 2] / median_step_in_deviations;
}

}  // namespace

Settling settling_of(const sim::Outcome& outcome) {
  constexpr double close_enough = 0.002;
  constexpr double deviations = 3;
  const std::vector<sim::Reading>& series = outcome.series;
  std::size_t rows = series.size();
  while (rows > 0 && reads_between(series, rows - 1, rows).reads() == 0) --rows;
  if (rows == 0) return {.at = time_zero, .hit_rate = outcome.totals.counters.hit_rate()};

  const std::size_t quarter = std::max(1uz, rows / 4);
  const std::size_t window = std::max(1uz, rows / 16);
  const double level = reads_between(series, rows - quarter, rows).hit_rate();
  const double noise = row_noise(series, rows / 2);
  const auto is_level = [&](std::size_t from, std::size_t length) {
    const double error = noise * std::sqrt(1 / static_cast<double>(length) + 1 / static_cast<double>(quarter));
    return std::abs(reads_between(series, from, from + length).hit_rate() - level) <= close_enough + deviations * error;
  };
  for (std::size_t row = 0; row <= rows / 2 && row + quarter < rows; ++row) {
    if (is_level(row, window) && is_level(row, rows - quarter - row))
      return {.at = row == 0 ? time_zero : series[row - 1].time,
              .hit_rate = reads_between(series, row, rows).hit_rate()};
  }
  return {.hit_rate = level};
}

}  // namespace evictsim::scenarios
