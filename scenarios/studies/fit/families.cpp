#include "scenarios/studies/fit/families.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "sim/setup.hpp"

namespace evictsim::scenarios::fitting {
namespace {

using workloads::Choice;
using workloads::Family;

void set_popularity(Family& family, std::vector<RateClass> classes, double requests) {
  double keys = 0;
  for (const RateClass& each : classes) keys += each.keys;
  family.keys = std::llround(std::clamp<double>(rounded(keys, 5), 1, workloads::max_family_keys));
  std::ranges::sort(classes, std::greater{}, &RateClass::rate);
  // The coldest class takes what the others leave, so their shares need more digits than it has leading zeros.
  const bool leaves_little =
      !classes.empty() && std::min(classes.back().keys / keys, classes.back().requests() / requests) < 0.01;
  workloads::Tiers tiers;
  for (std::size_t i = 0; i + 1 < classes.size(); ++i)
    tiers.push_back({rounded(classes[i].keys / keys, leaves_little ? 8 : 5),
                     rounded(classes[i].requests() / requests, leaves_little ? 8 : 5)});
  if (!tiers.empty()) family.popularity = std::move(tiers);
}

}  // namespace

workloads::Distribution distribution_of(std::vector<Choice> choices) {
  std::map<double, double> weights;
  double total = 0;
  for (const Choice& choice : choices) weights[choice.value] += choice.weight, total += choice.weight;
  choices.clear();
  for (const auto& [value, weight] : weights)
    if (weight > 1e-7 * total) choices.push_back({value, rounded(weight / total)});
  if (choices.size() == 1) return choices.front().value;
  return choices;
}

void set_sizes(Family& family, std::span<const Choice> bytes, std::span<const double> natural, bool has_ttl,
               const sim::MemoryModel& model) {
  const bool counts = sim::is_collection(family.type);
  const auto memory_at = [&, element = static_cast<std::uint32_t>(mean_of(family.value_size))](std::uint32_t size) {
    const sim::ValueShape value{counts ? element : size, counts ? size : 1,
                                static_cast<std::uint8_t>(family.field_size), family.type};
    return static_cast<double>(
        model.key_bytes(static_cast<std::uint32_t>(mean_of(family.key_size)), value, has_ttl).count);
  };
  const bool is_integer = family.type == sim::ValueType::integer || family.type == sim::ValueType::small_integer;
  std::vector<Choice> sizes;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const auto [wanted, weight] = bytes[i];
    const auto real = static_cast<std::uint32_t>(std::clamp<double>(std::round(natural[i]), 1, sim::max_value_bytes));
    if (is_integer || std::abs(memory_at(real) - wanted) <= 0.005 * wanted) {
      sizes.push_back({static_cast<double>(real), weight});
      continue;
    }
    // Memory rises in steps, so two neighbouring sizes share the weight.
    const std::uint32_t above = *std::ranges::partition_point(
        std::views::iota(2U, sim::max_value_bytes), [&](std::uint32_t size) { return memory_at(size) <= wanted; });
    const double step = memory_at(above) - memory_at(above - 1);
    const double upper = step > 0 ? std::clamp((wanted - memory_at(above - 1)) / step, 0.0, 1.0) : 0;
    sizes.insert(sizes.end(), {{above - 1.0, weight * (1 - upper)}, {above * 1.0, weight * upper}});
  }
  (counts ? family.elements : family.value_size) = distribution_of(std::move(sizes));
}

Family family_of(const Population& population) {
  Family family = population.family;
  family.rate = rounded(population.requests());
  if (!std::holds_alternative<workloads::Unique>(family.popularity)) {
    set_popularity(family, population.classes, population.requests());
    if (population.zipf) family.popularity = workloads::Zipf{*population.zipf};
  }
  std::vector<Choice> ttls;
  for (const auto& [ttl, weight] : population.ttls) {
    if (ttl < to_seconds(sim::max_run_time))
      ttls.push_back({std::max(0.001, ttl < 100 ? rounded(ttl, 3) : std::round(ttl)), weight});
    else if (population.ttls.size() > 1)
      family.no_ttl_share = std::min(1.0, rounded(family.no_ttl_share + weight));
  }
  if (!ttls.empty()) family.ttl = distribution_of(std::move(ttls));
  return family;
}

}  // namespace evictsim::scenarios::fitting
