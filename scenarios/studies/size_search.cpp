#include "scenarios/studies/size_search.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace evictsim::scenarios {
namespace {

/// Neighbouring rungs of the ladder are within 2% of each other, even once they are rounded.
constexpr double rungs_per_doubling = 45;
constexpr double most_rounding = 0.26;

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

/// The height at which the rough curve comes to pass, or that of `most` if it never does.
double first_guess(const SizeSearch& search) {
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

std::vector<Bytes> thirds_between(int low, int high, Bytes most) {
  return sizes_between(low, high, {low + (high - low + 1) / 3.0, low + 2 * (high - low + 1) / 3.0}, most);
}

/// Where to start a search for the end of losses, if that is what the rough curve's edge is: at the last size that
/// surely fails. A sample misses rare losses, but may also have one or two that the whole has not.
const SizePoint* last_sure_failure(const SizeCurve& rough) {
  const SizePoint* passing = first_passing(rough);
  if (passing == nullptr || passing == rough.data() || (passing - 1)->losses == 0) return nullptr;
  const auto may_be_chance = [](const SizePoint& each) {
    return each.slack >= -1 && each.losses > 0 && each.losses <= 2 * static_cast<double>(each.run.sampling);
  };
  const SizePoint* point = passing - 1;
  while (point != rough.data() && may_be_chance(*point)) --point;
  return point;
}

/// What the exact runs have cost, in whole runs.
double runs_spent(const SizeSearch& search) {
  double seconds = 0;
  for (const SizePoint& point : search.exact) seconds += to_seconds(point.run.duration);
  return seconds / to_seconds(search.rough.back().run.duration);
}

/// The next sizes in a search for where losses end, between rungs `low` and `high`. A run that loses is cut short and
/// one that passes is not, so it climbs from below, in widening steps.
std::vector<Bytes> sizes_past_losses(const SizeSearch& search, int low, int high) {
  constexpr int chance_rungs = 6;  // Under 10%.
  constexpr double affordable_runs = 3.3;
  if (first_passing(search.exact) != nullptr)
    return high - low <= chance_rungs && runs_spent(search) >= affordable_runs ? std::vector<Bytes>{}
                                                                               : thirds_between(low, high, search.most);
  // Two runs cut a step into thirds, and the widest leaves a gap that chance excuses.
  const double effort = std::max(static_cast<double>(search.exact.size()) / 2, 2 * runs_spent(search));
  const double step = 3 * std::min<double>(std::ceil(effort), chance_rungs);
  return sizes_between(low, high, {low + step, low + 2 * step}, search.most);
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
  if (exact.empty()) {
    const SizePoint* lossy = last_sure_failure(rough);
    if (lossy == nullptr) return likely_sizes(1);
    const double start = rung_of(lossy->maxmemory);
    const double end = std::max<double>(start + 3, rung_of(first_passing(rough)->maxmemory));
    return sizes_between(rung_of(least), rung_of(most) + 1, {start, end}, most);
  }
  const SizePoint* passing = first_passing(exact);
  const SizePoint* failing = passing == nullptr ? &exact.back() : (passing == exact.data() ? nullptr : passing - 1);
  const int low = rung_of(failing != nullptr ? failing->maxmemory : least);
  const int high = passing != nullptr ? rung_of(passing->maxmemory) : rung_of(most) + 1;
  if (high - low <= 1) return {};
  if (failing != nullptr && (failing->losses > 0 || (passing == nullptr && last_sure_failure(rough) != nullptr)))
    return sizes_past_losses(*this, low, high);

  const bool is_bracketed = passing != nullptr && failing != nullptr;
  const double guess = crossing(passing != nullptr ? *passing : *failing, slope_at_edge(is_bracketed ? exact : rough));
  // Where guesses keep missing, the curve is not smooth, and only cutting the range is sure to end.
  constexpr std::size_t trusted_points = 5;
  if (guess >= low && guess <= high + 1 && exact.size() <= trusted_points)
    return sizes_between(low, high, {guess, guess + 1}, most);
  if (passing == nullptr && guess > high) return sizes_between(low, high, {(low + high) / 2.0, guess}, most);
  const double stride = std::exp2(static_cast<double>(exact.size()));
  if (is_bracketed || 3 * stride >= high - low) return thirds_between(low, high, most);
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
