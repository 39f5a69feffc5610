#include "scenarios/studies/size_search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <set>

namespace evictsim::scenarios {
namespace {

/// Neighbouring rungs of the ladder are within 2% of each other, even once they are rounded.
constexpr double rungs_per_doubling = 45;
constexpr double most_rounding = 0.26;
/// Under 10%. Where the last few losses end is chance, and differs as much from seed to seed.
constexpr int chance_rungs = 6;

double height_of(Bytes size) { return rungs_per_doubling * std::log2(bytes_of(size)); }
int rung_of(Bytes size) { return static_cast<int>(std::ceil(height_of(size) - most_rounding)); }

Bytes size_at(int rung, Bytes most) {
  return rung >= rung_of(most) ? most : rounded_size(std::exp2(rung / rungs_per_doubling));
}

/// Slack for each rung. No value across a broken rule or a figure that falls to nothing, where the slack jumps.
double slope_between(const SizePoint& a, const SizePoint& b) {
  const double slope = (b.slack - a.slack) / (height_of(b.maxmemory) - height_of(a.maxmemory));
  return slope > 0 && std::abs(a.slack) < 1 && std::abs(b.slack) < 1 ? slope : no_value;
}

double crossing(const SizePoint& from, double slope) { return height_of(from.maxmemory) - from.slack / slope; }

/// Where a curve first passes; no value if it does not.
double slope_at_edge(const SizeCurve& curve) {
  const SizePoint* passing = first_passing(curve);
  return passing != nullptr && passing != curve.data() ? slope_between(*(passing - 1), *passing) : no_value;
}

/// The heights between which a search that must lose nothing is likely to end.
struct LossEdge {
  double earliest;
  double latest;
};

/// A run that failed had some losses, and a sample that passed may have missed half of one.
double losses_at(const SizePoint& point) {
  return std::max(point.losses, static_cast<double>(point.run.sampling) / (point.passes() ? 2 : 1));
}

/// The exact runs below the first that passes, after the rough ones that lead up to them.
std::vector<const SizePoint*> failing_points(const SizeSearch& search) {
  std::vector<const SizePoint*> failing;
  for (const SizeCurve* curve : {&search.rough, &search.exact})
    for (const SizePoint& point : *curve) {
      if (point.passes()) break;
      while (!failing.empty() && failing.back()->maxmemory >= point.maxmemory) failing.pop_back();
      failing.push_back(&point);
      // A sample's last loss or two can linger at any size: the first evictions of all find the pool empty.
      if (curve == &search.rough && point.losses > 0 && point.losses <= 2.0 * static_cast<double>(point.run.sampling))
        break;
    }
  return failing;
}

/// A sample sees no loss well before the whole does, so this carries the fall of the losses on until there is likely to
/// be none. They follow the tail of some distribution: a short one, if their cube root falls evenly, up to a long one,
/// if their logarithm does. Nothing unless it is losses that fail the largest size that fails.
std::optional<LossEdge> loss_edge(const SizeSearch& search) {
  const std::vector<const SizePoint*> failing = failing_points(search);
  const SizePoint* passing = first_passing(search.rough);
  if (failing.empty() || failing.back()->slack > -1 || passing == nullptr) return std::nullopt;
  const SizePoint* from = failing.back();
  const SizePoint* to = passing;
  // Only a fall to an eighth stands out from the noise of small counts.
  if (to->maxmemory <= from->maxmemory || from->losses < 8 * losses_at(*to)) {
    to = from;
    const auto earlier = std::find_if(failing.rbegin(), failing.rend(),
                                      [&](const SizePoint* point) { return point->losses >= 8 * losses_at(*to); });
    if (earlier == failing.rend() && to->losses == 0) return std::nullopt;
    if (const double last = height_of(to->maxmemory); earlier == failing.rend())
      return LossEdge{last + chance_rungs, last + 3 * chance_rungs};
    from = *earlier;
  }
  const auto end_if_even = [&](double (*scale)(double)) {
    constexpr double even_odds = 0.7;  // The mean at which a run is as likely as not to lose nothing.
    const double start = scale(from->losses);
    return std::lerp(height_of(from->maxmemory), height_of(to->maxmemory),
                     (start - scale(even_odds)) / (start - scale(losses_at(*to))));
  };
  const double farthest = height_of(to->maxmemory) + 2 * chance_rungs;
  return LossEdge{std::min(farthest, end_if_even([](double losses) { return std::cbrt(losses); })),
                  end_if_even([](double losses) { return std::log(losses); })};
}

/// Two heights that should hold such an edge between them, above rung `low` and below `high`.
std::vector<double> heights_around(LossEdge edge, const SizeCurve& exact, int low, int high) {
  // Two more runs can cut this span into gaps that chance excuses.
  if (exact.empty()) return {edge.earliest - 2, std::min(edge.latest + 1, edge.earliest - 2 + 3 * chance_rungs)};
  // Steps widen while guesses keep missing.
  const double step = chance_rungs * std::exp2(static_cast<double>(exact.size() / 2) - 1);
  if (exact.front().passes()) return {high - step, high - 2 * step};
  const double lower = std::max(low + step, edge.earliest - step / 2);
  return {lower, lower + step};
}

/// The height at which the rough curve comes to pass, or that of `most` if it never does.
double first_guess(const SizeSearch& search) {
  if (const auto edge = loss_edge(search)) return std::midpoint(edge->earliest, edge->latest);
  const SizePoint* passing = first_passing(search.rough);
  if (passing == nullptr) return height_of(search.most);
  const double slope = slope_at_edge(search.rough);
  return std::isnan(slope) ? height_of(passing->maxmemory) : crossing(*passing, slope);
}

/// Those of the rungs at or below `heights` that lie between two others, or else the nearest that do.
std::vector<Bytes> sizes_between(int low, int high, const std::vector<double>& heights, Bytes most) {
  std::set<Bytes> sizes;
  for (const double height : heights)
    sizes.insert(size_at(static_cast<int>(std::clamp<double>(height, std::min(low + 1, high - 1), high - 1)), most));
  return {sizes.begin(), sizes.end()};
}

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
  const std::optional<LossEdge> edge = loss_edge(*this);
  if (exact.empty() && !edge) return likely_sizes(1);
  const SizePoint* passing = first_passing(exact);
  const auto failures = passing != nullptr ? passing - exact.data() : std::ssize(exact);
  const SizePoint* failing = failures > 0 ? &exact[failures - 1] : nullptr;
  const int low = rung_of(failing != nullptr ? failing->maxmemory : least);
  const int high = passing != nullptr ? rung_of(passing->maxmemory) : rung_of(most) + 1;
  if (high - low <= 1 && !exact.empty()) return {};

  const bool is_bracketed = passing != nullptr && failing != nullptr;
  if (edge && !is_bracketed) return sizes_between(low, high, heights_around(*edge, exact, low, high), most);
  // Guesses miss where losses fade slowly, and there chance is wider still.
  if (edge && high - low <= chance_rungs * (std::ssize(exact) / 2 - 1)) return {};

  const double guess = crossing(passing != nullptr ? *passing : *failing, slope_at_edge(is_bracketed ? exact : rough));
  // Where guesses keep missing, the curve is not smooth, and only cutting the range is sure to end.
  constexpr std::size_t trusted_points = 5;
  if (guess >= low && guess <= high + 1 && exact.size() <= trusted_points)
    return sizes_between(low, high, {guess, guess + 1}, most);
  if (passing == nullptr && guess > high) return sizes_between(low, high, {(low + high) / 2.0, guess}, most);
  const double stride = std::exp2(static_cast<double>(exact.size()));
  if (is_bracketed || 3 * stride >= high - low)
    return sizes_between(low, high, {low + (high - low + 1) / 3.0, low + 2 * (high - low + 1) / 3.0}, most);
  return sizes_between(low, high,
                       passing != nullptr ? std::vector{high - stride / 2, high - 2 * stride}
                                          : std::vector{low + stride / 2, low + 2 * stride},
                       most);
}

std::vector<Bytes> SizeSearch::likely_sizes(int count) const {
  const double guess = first_guess(*this);
  std::vector<double> heights;
  heights.reserve(count);
  for (int index = 0; index < count; ++index) heights.push_back(guess + 1 + index - std::floor(count / 2.0));
  return sizes_between(rung_of(least), rung_of(most) + 1, heights, most);
}

}  // namespace evictsim::scenarios
