#include "scenarios/studies/fit/recovered_ttls.hpp"

#include <algorithm>
#include <cmath>

#include "scenarios/least_squares.hpp"

namespace evictsim::scenarios::fitting {
namespace {

using workloads::Choice;

/// Idle times are counted from the clock's tick before the touch, which adds up to a second.
constexpr double tick = 1;
constexpr double shortest_ttl = 0.25;

/// Where the bins fall off after this one, the TTL is at its far end. Elsewhere TTLs are spread through it.
double ttl_in(const Bins& bins, std::size_t bin) {
  const bool is_edge = bin + 1 == bins.size() || bins[bin + 1].keys == 0;
  const double mean = bins[bin].mean() - tick / 2;
  return std::max({shortest_ttl, mean, is_edge ? bins[bin].max - tick : 0});
}

/// The keys expected in each bin if all had this TTL.
std::vector<double> bins_under(double ttl, std::size_t own_bin, std::size_t count, const Workload& traffic,
                               EvictionRisk risk) {
  std::vector<double> keys(count);
  const auto add = [&](const Population& population, RateClass each) {
    const Residence life{each.rate, population.mix, ttl, risk};
    const auto edge = [&](std::size_t bin) { return std::clamp(start_of_bin(bin) - tick / 2, 0.0, 0.999 * ttl); };
    for (std::size_t bin = 0; bin <= own_bin; ++bin)
      keys[bin] += each.keys * life.touched_with_left_between(edge(bin), bin == own_bin ? ttl : edge(bin + 1));
  };
  for (const Population& population : traffic) {
    for (const RateClass& each : population.classes) add(population, each);
    if (population.one_off_rate > 0) add(population, {population.one_off_rate / once, once});
  }
  return keys;
}

/// Joins neighbours until few are left, the lightest and closest first.
std::vector<Choice> condensed(std::vector<Choice> ttls) {
  constexpr std::size_t most_ttls = 8;
  while (ttls.size() > 1) {
    const auto loss = [&](std::size_t i) {
      return std::min(ttls[i].weight, ttls[i + 1].weight) * std::pow(std::log(ttls[i + 1].value / ttls[i].value), 2);
    };
    std::size_t least = 0;
    for (std::size_t i = 1; i + 1 < ttls.size(); ++i) least = loss(i) < loss(least) ? i : least;
    if (ttls.size() <= most_ttls && loss(least) > 1e-3) break;
    const double weight = ttls[least].weight + ttls[least + 1].weight;
    ttls[least] = {std::lerp(ttls[least + 1].value, ttls[least].value, ttls[least].weight / weight), weight};
    ttls.erase(ttls.begin() + static_cast<std::ptrdiff_t>(least) + 1);
  }
  return ttls;
}

}  // namespace

double usual_longest_ttl(const Bins& left_at_touch) {
  double strays = 0.02 * left_at_touch.total().keys;
  for (std::size_t bin = left_at_touch.size(); bin-- > 0; strays -= left_at_touch[bin].keys)
    if (left_at_touch[bin].keys > strays) return ttl_in(left_at_touch, bin);
  return shortest_ttl;
}

std::vector<Choice> recovered_ttls(const Bins& left_at_touch, const Workload& traffic, EvictionRisk risk) {
  const std::size_t count = left_at_touch.size();
  const double all_keys = left_at_touch.total().keys;
  std::vector<Choice> ttls;
  std::vector<double> keys_under;
  std::vector<std::vector<double>> rows(count);
  const auto tolerance = [&](std::size_t bin) {
    return std::sqrt(left_at_touch[bin].keys + 4) + 0.03 * left_at_touch[bin].keys;
  };
  for (std::size_t bin = 0; bin < count; ++bin) {
    if (left_at_touch[bin].keys <= 0.002 * all_keys) continue;
    ttls.push_back({ttl_in(left_at_touch, bin)});
    const std::vector<double> keys = bins_under(ttls.back().value, bin, count, traffic, risk);
    keys_under.push_back(0);
    for (std::size_t row = 0; row < count; ++row)
      rows[row].push_back(keys[row] / tolerance(row)), keys_under.back() += keys[row];
  }
  std::vector<double> targets(count);
  for (std::size_t bin = 0; bin < count; ++bin) targets[bin] = left_at_touch[bin].keys / tolerance(bin);
  const std::vector<double> weights = ttls.empty() ? std::vector<double>{} : non_negative_least_squares(rows, targets);

  // Noise alone gives small weights to short TTLs, which would add many misses.
  double total = 0;
  for (std::size_t i = 0; i < ttls.size(); ++i)
    total += ttls[i].weight =
        weights[i] * keys_under[i] > std::min(1.5 * std::sqrt(all_keys), 0.1 * all_keys) ? weights[i] : 0;
  std::erase_if(ttls, [](const Choice& ttl) { return ttl.weight == 0; });
  for (Choice& ttl : ttls) ttl.weight /= total;
  return ttls.empty() ? std::vector<Choice>{{usual_longest_ttl(left_at_touch)}} : condensed(std::move(ttls));
}

}  // namespace evictsim::scenarios::fitting
