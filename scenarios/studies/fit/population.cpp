#include "scenarios/studies/fit/population.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace evictsim::scenarios::fitting {

double rounded(double number, int digits) {
  return std::strtod(fmt::format("{:.{}g}", number, digits).c_str(), nullptr);
}

double Population::requests() const {
  double total = one_off_rate;
  for (const RateClass& each : classes) total += each.requests();
  return total;
}

void Load::add(const Load& other, double times) {
  keys += other.keys * times;
  misses += other.misses * times;
  expiries += other.expiries * times;
}

Load load_of(const Population& population, double rate, EvictionRisk risk) {
  Load load;
  for (const workloads::Choice& ttl : population.ttls) {
    const Residence key{rate, population.mix, ttl.value, risk};
    load.add({key.resident(), key.misses(), key.expiries()}, ttl.weight);
  }
  return load;
}

Load load_of(const Population& population, EvictionRisk risk) {
  if (!population.family.fill) return {.misses = population.requests()};
  Load load;
  for (const RateClass& each : population.classes) load.add(load_of(population, each.rate, risk), each.keys);
  if (population.one_off_rate > 0) load.add(load_of(population, once, risk), population.one_off_rate / once);
  return load;
}

double rate_past(const std::vector<RateClass>& classes, double gap) {
  double rate = 0;
  for (const RateClass& each : classes) rate += each.requests() * std::exp(-each.rate * gap);
  return rate;
}

std::vector<RateClass> zipf_classes(double keys, double exponent, double requests) {
  if (exponent == 0) return {{keys, requests / keys}};
  std::vector<RateClass> classes;
  double total = 0;
  for (double passed = 0; passed < keys;) {
    const double count = std::min(std::floor(1 + passed / 2), keys - passed);
    const double middle = passed + (count + 1) / 2;
    // The second term makes up for the curve of the law within the class.
    const double rate =
        std::pow(middle, -exponent) * (1 + exponent * (exponent + 1) * (count * count - 1) / (24 * middle * middle));
    total += classes.emplace_back(count, rate).requests();
    passed += count;
  }
  for (RateClass& each : classes) each.rate *= requests / total;
  return classes;
}

void set_mix(Population& population, double reads, double writes, double deletes) {
  const double total = reads + writes + deletes;
  population.mix = {reads / total, writes / total};
  population.family.mix = {
      {"get", rounded(reads / total)}, {"set", rounded(writes / total)}, {"del", rounded(deletes / total)}};
  std::erase_if(population.family.mix, [](const workloads::MixShare& share) { return share.weight == 0; });
}

Population one_off_stream(const Population& like, double rate, bool is_read) {
  Population stream{.family = like.family, .one_off_rate = rate, .ttls = like.ttls};
  stream.family.name += is_read ? " (read once)" : " (never read)";
  stream.family.popularity = workloads::Unique{};
  stream.family.preload = false;
  set_mix(stream, is_read ? 1 : 0, is_read ? 0 : 1, 0);
  return stream;
}

Population absent_keys(double rate) {
  return {.family = {.name = "(never stored)", .popularity = workloads::Unique{}, .fill = false}, .one_off_rate = rate};
}

}  // namespace evictsim::scenarios::fitting
