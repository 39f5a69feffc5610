#include "scenarios/studies/size_search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <set>

namespace evictsim::scenarios {
namespace {

/// Neighbouring rungs of the ladder are within 2% of each other, even once they are rounded.
constexpr double rungs_per_doubling = 45;
constexpr double most_rounding = 0.26;
/// Losses that seem to fall more slowly than this, in rungs for a factor of e, are too few in the sample to tell.
constexpr double slowest_fall = 6;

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

/// Those of the rungs at or below `heights` that lie between two others, or else the nearest that do.
std::vector<Bytes> sizes_between(int low, int high, const std::vector<double>& heights, Bytes most) {
  std::set<Bytes> sizes;
  for (const double height : heights)
    sizes.insert(size_at(static_cast<int>(std::clamp<double>(height, std::min(low + 1, high - 1), high - 1)), most));
  return {std::from_range, sizes};
}

std::vector<Bytes> thirds_between(int low, int high, Bytes most) {
  return sizes_between(low, high, {low + (high - low + 1) / 3.0, low + 2 * (high - low + 1) / 3.0}, most);
}

/// How fast losses fall where the rough curve comes to pass: the rungs that it takes to divide them by e.
double rungs_per_e_fold(const SizeCurve& rough) {
  const SizePoint* passing = first_passing(rough);
  const auto sampled_losses = [](const SizePoint* point) {
    return point->losses / static_cast<double>(point->run.sampling);
  };
  // One or two losses in the sample say little of the slope.
  const SizePoint* lossy = passing - 1;
  while (lossy != rough.data() && sampled_losses(lossy) <= 2 && (lossy - 1)->losses > 0) --lossy;
  const double rungs = height_of(passing->maxmemory) - height_of(lossy->maxmemory);
  return rungs / std::log(2 + 2 * sampled_losses(lossy));
}

/// A sample misses the last few losses, so their fall is carried on towards where all the keys would have none.
double expected_end_of_losses(const SizeCurve& rough) {
  const SizePoint* passing = first_passing(rough);
  const double in_sample = std::midpoint(height_of((passing - 1)->maxmemory), height_of(passing->maxmemory));
  return in_sample +
         std::min(slowest_fall, rungs_per_e_fold(rough)) * std::log(static_cast<double>(passing->run.sampling)) / 2;
}

/// The height at which the rough curve comes to pass, or that of `most` if it never does.
double first_guess(const SizeSearch& search) {
  if (search.rehearsed) return rung_of(*search.rehearsed) - 0.5;
  const SizePoint* passing = first_passing(search.rough);
  if (passing == nullptr) return height_of(search.most);
  if (passes_where_losses_end(search.rough)) return expected_end_of_losses(search.rough);
  const double slope = slope_at_edge(search.rough);
  return std::isnan(slope) ? height_of(passing->maxmemory) : crossing(*passing, slope);
}

/// In whole runs.
double cost_of(const SizePoint& point, const SizeSearch& search) {
  constexpr double least = 0.1;  // Filling the tables is the slowest part of a run.
  return std::max(least, to_seconds(point.run.duration) / to_seconds(search.rough.back().run.duration));
}

/// How far to go next from the side on which all exact runs so far have fallen, with `room` rungs to go in.
double widening_step(const SizeSearch& search, double room) {
  if (!passes_where_losses_end(search.rough)) return room / 2;
  // A run that loses is cut short, so too long a step down costs little.
  const double fall = std::min(rungs_per_e_fold(search.rough), search.exact.back().passes() ? room : slowest_fall);
  return std::min(room / 2, std::max(2.0, 1.5 * fall) * std::pow(2.5, static_cast<double>(search.exact.size() - 1)));
}

/// The next size in a search for where losses end, between rungs `low` and `high`. A run says only whether it lost
/// anything, so they go one at a time: out from the expected end, and then into the gap.
std::vector<Bytes> size_at_loss_edge(const SizeSearch& search, int low, int high) {
  constexpr double affordable_runs = 4;  // The rough curve takes most of a fifth.
  constexpr double chance_rungs = 14;    // A quarter.
  const auto only = [&](double height) { return sizes_between(low, high, {height}, search.most); };
  double runs_left = affordable_runs;
  for (const SizePoint& point : search.exact) runs_left -= cost_of(point, search);
  const double gap = high - low;
  const SizePoint* passing = first_passing(search.exact);
  if (passing == nullptr) return only(low + std::max(widening_step(search, gap), runs_left < 2 ? chance_rungs : 0));
  // The further another run might overspend, the wider the gap that it takes to be worth one.
  if (gap <= chance_rungs * std::min(1.0, 1.5 * (1 - runs_left))) return {};
  if (passing == search.exact.data()) return only(high - widening_step(search, gap));
  // The less that a run which loses costs, the lower the best place to cut.
  return only(low + std::round(gap / 2 * std::sqrt(cost_of(*(passing - 1), search))));
}

/// Where no size passes, the one that seems to come closest, if it has yet to be run.
std::vector<Bytes> unconfirmed_closest(const SizeSearch& search) {
  const SizePoint& closest = closest_of(search.rough, search.rough.back());
  if (&closest == &search.rough.back() || std::ranges::contains(search.exact, closest.maxmemory, &SizePoint::maxmemory))
    return {};
  return {closest.maxmemory};
}

/// Whether a point's keys or hit rate are far from what its neighbours on the curve would have them be.
bool strays_from(const SizeCurve& curve, const SizePoint& point) {
  constexpr double widest_ratio = 1.2;
  constexpr double widest_gap = 0.05;
  const auto above =
      std::ranges::lower_bound(curve.begin() + 1, curve.end() - 1, point.maxmemory, {}, &SizePoint::maxmemory);
  const SizePoint& below = *(above - 1);
  const double way = share(point.maxmemory - below.maxmemory, above->maxmemory - below.maxmemory).value;
  const auto [fewer, more] = std::minmax(
      {point.run.most_keys, std::lerp(below.run.most_keys, above->run.most_keys, std::clamp(way, 0.0, 1.0))});
  const auto [least, most] = std::minmax({below.run["hit_rate"], above->run["hit_rate"]});
  return more > widest_ratio * fewer || point.run["hit_rate"] < least - widest_gap ||
         point.run["hit_rate"] > most + widest_gap;
}

}  // namespace

const SizePoint& closest_of(const SizeCurve& curve, const SizePoint& roomiest) {
  constexpr double noise = 0.005;
  const SizePoint* closest = &roomiest;
  for (const SizePoint& point : curve)
    if (point.run.sampling <= roomiest.run.sampling && (!point.run.is_extended || roomiest.run.is_extended) &&
        point.slack > std::max(closest->slack, roomiest.slack + noise))
      closest = &point;
  return *closest;
}

const SizePoint* first_passing(const SizeCurve& curve) {
  const auto found = std::ranges::find_if(curve, &SizePoint::passes);
  return found == curve.end() ? nullptr : &*found;
}

bool passes_where_losses_end(const SizeCurve& curve) {
  const SizePoint* passing = first_passing(curve);
  return passing != nullptr && passing != curve.data() && (passing - 1)->losses > 0;
}

Bytes rounded_size(double bytes) {
  constexpr double least_steps = 256;
  const double step = std::exp2(std::floor(std::log2(std::max(bytes / least_steps, 1024.0))));
  return {static_cast<std::int64_t>(std::ceil(bytes / step) * step)};
}

std::vector<Bytes> SizeSearch::next_sizes() const {
  if (exact.empty()) return likely_sizes(1);
  const SizePoint* passing = first_passing(exact);
  const SizePoint* failing = passing == nullptr ? &exact.back() : (passing == exact.data() ? nullptr : passing - 1);
  const int low = rung_of(failing != nullptr ? failing->maxmemory : least);
  const int high = passing != nullptr ? rung_of(passing->maxmemory) : rung_of(most) + 1;
  if (high - low <= 1) return passing == nullptr ? unconfirmed_closest(*this) : std::vector<Bytes>{};
  if (failing != nullptr ? failing->losses > 0 : passes_where_losses_end(rough))
    return size_at_loss_edge(*this, low, high);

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

std::vector<Bytes> SizeSearch::doubtful_sizes() const {
  const SizePoint* answer = first_passing(exact);
  if (answer == nullptr) return {};
  std::vector<Bytes> sizes;
  for (const SizePoint& point : rough) {
    const double ratio = share(point.maxmemory, answer->maxmemory).value;
    if (point.run.is_extended && !point.passes() && ratio > (&point == &rough.back() ? 1 : telling_gap) &&
        !std::ranges::contains(exact, point.maxmemory, &SizePoint::maxmemory))
      sizes.push_back(point.maxmemory);
  }
  return sizes;
}

void SizeSearch::look_higher_if_full() {
  constexpr double leap = 1.5;
  const SizePoint& largest = exact.back();
  if (largest.maxmemory == most && first_passing(exact) == nullptr && lacks_room(largest))
    most = rounded_size(leap * bytes_of(most));
}

bool SizeSearch::belies_rough_curve() const {
  return rough.size() > 1 && std::ranges::any_of(exact, [&](const SizePoint& point) {
           if (point.run.is_cut_short || point.maxmemory < rough.front().maxmemory) return false;
           return (point.maxmemory > rough.back().maxmemory && lacks_room(point)) || strays_from(rough, point);
         });
}

std::vector<Bytes> SizeSearch::likely_sizes(int count) const {
  const double guess = first_guess(*this);
  std::vector<double> heights;
  heights.reserve(count);
  for (int index = 0; index < count; ++index) heights.push_back(guess + 1 + index - std::floor(count / 2.0));
  return sizes_between(rung_of(least), rung_of(most) + 1, heights, most);
}

}  // namespace evictsim::scenarios
