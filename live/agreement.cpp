#include "live/agreement.hpp"

#include <algorithm>

namespace evictsim::live {
namespace {

using scenarios::Unit;

// About four times what two runs of one real server differ by.
constexpr double hit_rate_limit = 0.005;
constexpr double hit_curve_limit = 0.01;
constexpr double count_limit = 0.03;
constexpr double expiry_limit = 0.06;
constexpr double curve_limit = 0.03;

/// Shorter intervals would measure chance, not the model.
constexpr std::size_t hit_curve_intervals = 20;

Check hit_curve(std::span<const Observation> real, std::span<const Observation> predicted) {
  const std::size_t stride = std::max<std::size_t>(1, real.size() / hit_curve_intervals);
  double error = 0;
  double reads = 0;
  for (std::size_t first = 0; first < real.size(); first += stride) {
    const auto interval = [&](std::span<const Observation> rows) {
      return rows[std::min(first + stride, rows.size()) - 1].since(first == 0 ? Observation{} : rows[first - 1]);
    };
    const auto weight = static_cast<double>(interval(real).reads());
    error += weight * std::abs(interval(predicted).hit_rate() - interval(real).hit_rate());
    reads += weight;
  }
  return {"hit_curve", "Hit rate over time", {}, {}, scenarios::points(error / std::max(reads, 1.0)), hit_curve_limit};
}

}  // namespace

std::vector<Check> compare(std::span<const Observation> real, std::span<const Observation> predicted) {
  const Observation& seen = real.back();
  const Observation& foreseen = predicted.back();

  // A minor kind of loss is measured against a third of all losses, and a handful against a thousand.
  const std::int64_t losses = seen.evicted_keys + seen.expired_keys + seen.rejected_writes;
  const auto count = [&](std::string_view name, std::string_view label, std::int64_t Observation::* field,
                         double limit) {
    const std::int64_t base = std::max({seen.*field, losses / 3, std::int64_t{1000}});
    return Check{name, label, seen.*field, foreseen.*field, scenarios::share(foreseen.*field - seen.*field, base),
                 limit};
  };
  const auto curve = [&](std::string_view name, std::string_view label, Unit unit, auto read) {
    double real_mean = 0;
    double predicted_mean = 0;
    double gap = 0;
    const auto rows = static_cast<double>(real.size());
    for (std::size_t row = 0; row < real.size(); ++row) {
      real_mean += static_cast<double>(read(real[row])) / rows;
      predicted_mean += static_cast<double>(read(predicted[row])) / rows;
      gap += static_cast<double>(std::abs(read(predicted[row]) - read(real[row]))) / rows;
    }
    const scenarios::Quantity error = scenarios::share(gap / std::max(real_mean, 1.0));
    return Check{name, label, {real_mean, unit}, {predicted_mean, unit}, error, curve_limit};
  };
  const auto hit_rate = [](const Observation& row) { return scenarios::share(row.keyspace_hits, row.reads()); };
  return {
      {"hit_rate", "Hit rate", hit_rate(seen), hit_rate(foreseen),
       scenarios::points(foreseen.hit_rate() - seen.hit_rate()), hit_rate_limit},
      hit_curve(real, predicted),
      count("evicted_keys", "Evicted keys", &Observation::evicted_keys, count_limit),
      count("expired_keys", "Expired keys", &Observation::expired_keys, expiry_limit),
      count("rejected_writes", "Refused writes", &Observation::rejected_writes, count_limit),
      curve("keys_curve", "Keys over time", Unit::count, [](const Observation& row) { return row.keys; }),
      curve("memory_curve", "Memory over time", Unit::bytes,
            [](const Observation& row) { return row.used_memory.count; }),
  };
}

}  // namespace evictsim::live
