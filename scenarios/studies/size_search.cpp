#include "scenarios/studies/size_search.hpp"

#include <algorithm>
#include <cmath>

namespace evictsim::scenarios {
namespace {

constexpr double precision = 0.02;

double log_of(Bytes size) { return std::log(static_cast<double>(size.count)); }

/// Slack for each unit of the size's logarithm. No value across a broken rule or a figure that falls to nothing, where
/// the slack jumps.
double slope_between(const SizePoint& a, const SizePoint& b) {
  const double slope = (b.slack - a.slack) / (log_of(b.maxmemory) - log_of(a.maxmemory));
  return slope > 0 && std::abs(a.slack) < 1 && std::abs(b.slack) < 1 ? slope : no_value;
}

double crossing(const SizePoint& from, double slope) { return log_of(from.maxmemory) - from.slack / slope; }

}  // namespace

const SizePoint* first_passing(const SizeCurve& curve) {
  const auto found = std::ranges::find_if(curve, &SizePoint::passes);
  return found == curve.end() ? nullptr : &*found;
}

Bytes rounded_size(double bytes) {
  constexpr double least_steps = 256;
  const double step = std::exp2(std::floor(std::log2(std::max(bytes / least_steps, 1024.0))));
  return {static_cast<std::int64_t>(std::ceil(bytes / step) * step)};
}

std::vector<Bytes> SizeSearch::next_sizes() const {
  const SizePoint* passing = first_passing(exact);
  const SizePoint* failing = passing == nullptr ? (exact.empty() ? nullptr : &exact.back())
                                                : (passing == exact.data() ? nullptr : passing - 1);
  const double low = log_of(failing != nullptr ? failing->maxmemory : least);
  const double high = log_of(passing != nullptr ? passing->maxmemory : most);
  const SizePoint* rough_passing = first_passing(rough);
  if (high - low <= precision || (rough_passing == nullptr && exact.empty()))
    return passing == nullptr && low < high ? std::vector{most} : std::vector<Bytes>{};

  const bool has_rough_slope = rough_passing != nullptr && rough_passing != rough.data();
  const double rough_slope = has_rough_slope ? slope_between(*(rough_passing - 1), *rough_passing) : no_value;
  std::vector<double> targets;
  if (exact.empty()) {
    targets = {std::isnan(rough_slope) ? log_of(rough_passing->maxmemory) : crossing(*rough_passing, rough_slope)};
  } else {
    const bool is_bracketed = passing != nullptr && failing != nullptr;
    const SizePoint& nearest = passing != nullptr ? *passing : *failing;
    const double guess = crossing(nearest, is_bracketed ? slope_between(*failing, *passing) : rough_slope);
    // Where guesses keep missing, the curve is not smooth, and only cutting the range is sure to end.
    constexpr std::size_t trusted_points = 5;
    const double stride = 2 * precision * std::exp2(static_cast<double>(exact.size() - 1));
    if (guess >= low && guess <= high && exact.size() <= trusted_points) {
      const double reach = 0.35 * precision;
      if (failing != nullptr && guess + reach <= low + 0.75 * precision)
        targets = {low + 0.75 * precision};
      else if (passing != nullptr && guess - reach >= high - 0.9 * precision)
        targets = {high - 0.9 * precision};
      else
        targets = {guess - reach, guess + reach};
    } else if (is_bracketed || 3 * stride >= high - low) {
      targets = {std::lerp(low, high, 1.0 / 3), std::lerp(low, high, 2.0 / 3)};
    } else {
      targets = passing != nullptr ? std::vector{high - stride / 2, high - 2 * stride}
                                   : std::vector{low + stride / 2, low + 2 * stride};
    }
  }
  std::vector<Bytes> sizes;
  for (const double target : targets) {
    const Bytes size = std::min(rounded_size(std::exp(target)), most);
    if (log_of(size) > low && (passing == nullptr || size < passing->maxmemory) && std::ranges::count(sizes, size) == 0)
      sizes.push_back(size);
  }
  if (sizes.empty()) sizes.push_back({std::llround(std::exp((low + high) / 2))});
  return sizes;
}

}  // namespace evictsim::scenarios
