#include "sim/histogram.hpp"

#include <cmath>
#include <numeric>

namespace evictsim::sim {

void Histogram::raise_max(Duration value) {
  max_ = value;
  counts_.resize(bin_of(value) + 1);
}

void Histogram::merge(const Histogram& other, std::int64_t times) {
  counts_.resize(std::max(counts_.size(), other.counts_.size()));
  for (std::size_t bin = 0; bin < other.counts_.size(); ++bin) counts_[bin] += other.counts_[bin] * times;
  max_ = std::max(max_, other.max_);
}

std::int64_t Histogram::count() const { return std::reduce(counts_.begin(), counts_.end()); }

Duration Histogram::quantile(double share) const {
  double wanted = share * static_cast<double>(count());
  for (std::size_t bin = 0; bin < counts_.size(); ++bin) {
    const auto here = static_cast<double>(counts_[bin]);
    if (here > 0 && wanted <= here) {
      const double ticks = std::lerp(start_of(bin), start_of(bin + 1) - 1, wanted / here);
      return std::min(max_, Duration{std::llround(ticks)});
    }
    wanted -= here;
  }
  return max();
}

double Histogram::count_below(Duration limit) const {
  if (limit > max_) return static_cast<double>(count());
  if (limit <= Duration::zero()) return 0;
  const std::size_t bin = bin_of(limit);
  const double part = (static_cast<double>(limit.count()) - start_of(bin)) / (start_of(bin + 1) - start_of(bin));
  const std::int64_t whole = std::reduce(counts_.begin(), counts_.begin() + static_cast<std::ptrdiff_t>(bin));
  return static_cast<double>(whole) + part * static_cast<double>(counts_[bin]);
}

double Histogram::start_of(std::size_t bin) {
  const std::size_t dropped = std::max<std::size_t>(bin >> precision_bits, 1) - 1;
  return std::ldexp(static_cast<double>(bin - (dropped << precision_bits)), static_cast<int>(dropped));
}

Histogram SecondsHistogram::widened() const {
  constexpr std::int64_t pieces = 8;  // A bin falls across the new ones, so its values are spread over its width.
  const auto start_of = [](std::size_t bin) { return static_cast<std::int64_t>(Histogram::start_of(bin)); };
  const std::int64_t max = ticks_.max_.count();
  Histogram wide;
  for (std::size_t bin = 0; bin < ticks_.counts_.size(); ++bin) {
    const std::int64_t width = std::min(start_of(bin + 1), max + 1) - start_of(bin);
    for (std::int64_t piece = 0; piece < pieces; ++piece)
      wide.add(1s * (start_of(bin) + width * (2 * piece + 1) / (2 * pieces)), (ticks_.counts_[bin] + piece) / pieces);
  }
  if (max >= 0) wide.add(1s * max, 0);
  return wide;
}

}  // namespace evictsim::sim
