#include "scenarios/studies/fit/reuse_gaps.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "scenarios/least_squares.hpp"
#include "scenarios/studies/fit/root.hpp"
#include "sim/random.hpp"

namespace evictsim::scenarios::fitting {
namespace {

constexpr std::size_t most_timed_keys = 400'000;

/// What rate_past should give at one gap.
struct GapPoint {
  double gap = 0;
  double rate = 0;
  double tolerance = 0;
};

double keys_seen(const std::vector<RateClass>& classes, double span) {
  double keys = 0;
  for (const RateClass& each : classes) keys -= each.keys * std::expm1(-each.rate * span);
  return keys;
}

double misfit(const std::vector<RateClass>& classes, const std::vector<GapPoint>& points) {
  double sum = 0;
  for (const GapPoint& point : points)
    sum += std::pow((rate_past(classes, point.gap) - point.rate) / point.tolerance, 2);
  return sum / static_cast<double>(points.size());
}

std::vector<RateClass> free_classes(const std::vector<GapPoint>& points, double requests, double keys, double span) {
  std::vector<double> rates{0.02 / span};
  while (rates.back() < requests) rates.push_back(rates.back() * (rates.back() * span < 0.3 ? 2.5 : 1.4));
  std::vector<std::vector<double>> rows;
  std::vector<double> targets;
  const auto add = [&](auto effect, double target, double tolerance) {
    std::vector<double>& row = rows.emplace_back();
    for (const double rate : rates) row.push_back(effect({{1, rate}}) / tolerance);
    targets.push_back(target / tolerance);
  };
  using Classes = std::vector<RateClass>;
  for (const GapPoint& point : points)
    add([&](const Classes& one) { return rate_past(one, point.gap); }, point.rate, point.tolerance);
  add([&](const Classes& one) { return rate_past(one, 0); }, requests, 1e-4 * requests);
  add([&](const Classes& one) { return keys_seen(one, span); }, keys, 0.002 * keys);

  const std::vector<double> weights = non_negative_least_squares(rows, targets);
  Classes classes;
  for (std::size_t i = 0; i < rates.size(); ++i) {
    const double whole_keys = std::max(1.0, std::round(weights[i]));
    if (weights[i] * rates[i] * span > 0.5) classes.push_back({whole_keys, weights[i] * rates[i] / whole_keys});
  }
  return classes;
}

}  // namespace

void ReuseGaps::count(const LastUse& use, Instant until) {
  if (use.family >= gaps_.size()) gaps_.resize(use.family + 1);
  gaps_[use.family].add(bin_of((until - use.at) / 1us), {static_cast<double>(sampling_)});
}

void ReuseGaps::add(std::span<const sim::Request> requests) {
  for (const sim::Request& request : requests) {
    const std::uint64_t hash = sim::scramble(sim::scramble(static_cast<std::uint64_t>(request.key)) + request.database);
    if (!is_sampled(hash)) continue;
    const auto [use, is_new] = last_uses_.try_emplace(hash, LastUse{request.at, request.family});
    if (!is_new) count(std::exchange(use->second, {request.at, request.family}), request.at);
  }
  if (last_uses_.size() < most_timed_keys) return;
  sampling_ *= 2;
  erase_if(last_uses_, [&](const auto& use) { return !is_sampled(use.first); });
}

void ReuseGaps::finish(Instant end) {
  for (const auto& [hash, use] : last_uses_) {
    count(use, end);
    keys_.resize(gaps_.size());
    keys_[use.family] += static_cast<double>(sampling_);
  }
}

double ReuseGaps::fit(Population& population, std::size_t family, double requests, double span) const {
  const double keys = family < keys_.size() ? std::clamp(keys_[family], 1.0, std::max(1.0, requests * span)) : 1;
  if (keys >= 100 && keys > 0.99 * requests * span) {
    population.family.popularity = workloads::Unique{};
    return population.one_off_rate = requests;
  }
  std::vector<GapPoint> points;
  double longer = 0;
  for (std::size_t bin = family < gaps_.size() ? gaps_[family].size() : 0; bin-- > 0;) {
    longer += gaps_[family][bin].keys;
    const double gap = start_of_bin(bin) / 1e6;
    // In a sample, the short gaps are those of whichever few hot keys fell into it.
    if (bin % 2 != 0 || gap > 0.8 * span ||
        gap * requests < std::max(keys / 300, 20.0 * static_cast<double>(sampling_ - 1)))
      continue;
    const double rate = std::min(requests, longer / (span - gap));
    points.push_back(
        {gap, rate,
         0.001 * requests + 0.005 * rate + std::sqrt(longer * static_cast<double>(sampling_)) / (span - gap)});
  }
  population.classes = points.empty() ? zipf_classes(keys, 0, requests) : free_classes(points, requests, keys, span);
  if (population.classes.empty()) population.classes = zipf_classes(keys, 0, requests);
  if (points.empty() || keys < 100) return rate_past(population.classes, span);

  const auto zipf_with = [&](double exponent) {
    const auto seen_of = [&](double all) { return keys_seen(zipf_classes(std::round(all), exponent, requests), span); };
    return zipf_classes(std::round(where_reaches(seen_of, keys, keys, 1e4 * keys)), exponent, requests);
  };
  std::pair<double, double> best{endless, 0};
  const auto consider = [&](double exponent) {
    best = std::min(best, {misfit(zipf_with(exponent), points), rounded(exponent)});
  };
  for (int tenths = 0; tenths <= 20; ++tenths) consider(tenths / 10.0);
  const double coarse = best.second;
  for (int hundredths = -9; hundredths <= 9 && coarse > 0; ++hundredths) consider(coarse + hundredths / 100.0);
  if (best.first < 0.5 + misfit(population.classes, points)) {
    population.zipf = best.second;
    population.classes = zipf_with(best.second);
  }
  return rate_past(population.classes, span);
}

}  // namespace evictsim::scenarios::fitting
