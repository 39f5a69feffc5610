#include "live/agreement.hpp"

#include <algorithm>
#include <ranges>

namespace evictsim::live {
namespace {

using scenarios::Unit;

/// A few times what two runs of one real server differ by.
struct Limits {
  double hit_rate = 0.005;
  double hit_curve = 0.01;
  double evicted = 0.03;
  double expired = 0.06;
  double rejected = 0.03;
  double keys = 0.03;
  double memory = 0.03;
};

/// Which writes a full server refuses turns on a few bytes of its client's buffers.
constexpr Limits limits_when_refusing{.hit_rate = 0.02, .hit_curve = 0.02, .rejected = 0.08, .keys = 0.16};
/// The expiry sweep makes waves, whose phase differs from run to run.
constexpr Limits limits_when_expiring{.keys = 0.05, .memory = 0.05};

/// Shorter intervals would measure chance, not the model.
constexpr std::size_t hit_curve_intervals = 20;

Check hit_curve(std::span<const Observation> real, std::span<const Observation> predicted, double limit) {
  const std::size_t stride = std::max(1uz, real.size() / hit_curve_intervals);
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
  return {"hit_curve", "Hit rate over time", {}, {}, scenarios::points(error / std::max(reads, 1.0)), limit};
}

}  // namespace

std::vector<Check> compare(std::span<const Observation> real, std::span<const Observation> predicted) {
  const Observation& seen = real.back();
  const Observation& foreseen = predicted.back();

  // A minor kind of loss is measured against a third of all losses, and a handful against a thousand.
  const std::int64_t losses = seen.evicted_keys + seen.expired_keys + seen.rejected_writes;
  const auto is_major = [&](std::int64_t kind) { return kind > 0 && 3 * kind >= losses; };
  const Limits limits = is_major(seen.rejected_writes) ? limits_when_refusing
                        : is_major(seen.expired_keys)  ? limits_when_expiring
                                                       : Limits{};
  const auto count = [&](std::string_view name, std::string_view label, std::int64_t Observation::* field,
                         double limit) {
    const std::int64_t base = std::max({seen.*field, losses / 3, std::int64_t{1000}});
    return Check{name, label, seen.*field, foreseen.*field, scenarios::share(foreseen.*field - seen.*field, base),
                 limit};
  };
  const auto curve = [&](std::string_view name, std::string_view label, Unit unit, double limit, auto read) {
    double real_mean = 0;
    double predicted_mean = 0;
    double gap = 0;
    const auto rows = static_cast<double>(real.size());
    for (const auto& [actual, expected] : std::views::zip(real, predicted)) {
      real_mean += static_cast<double>(read(actual)) / rows;
      predicted_mean += static_cast<double>(read(expected)) / rows;
      gap += static_cast<double>(std::abs(read(expected) - read(actual))) / rows;
    }
    const scenarios::Quantity error = scenarios::share(gap / std::max(real_mean, 1.0));
    return Check{name, label, {real_mean, unit}, {predicted_mean, unit}, error, limit};
  };
  const auto hit_rate = [](const Observation& row) { return scenarios::share(row.keyspace_hits, row.reads()); };
  return {
      {"hit_rate", "Hit rate", hit_rate(seen), hit_rate(foreseen),
       scenarios::points(foreseen.hit_rate() - seen.hit_rate()), limits.hit_rate},
      hit_curve(real, predicted, limits.hit_curve),
      count("evicted_keys", "Evicted keys", &Observation::evicted_keys, limits.evicted),
      count("expired_keys", "Expired keys", &Observation::expired_keys, limits.expired),
      count("rejected_writes", "Refused writes", &Observation::rejected_writes, limits.rejected),
      curve("keys_curve", "Keys over time", Unit::count, limits.keys, [](const Observation& row) { return row.keys; }),
      curve("memory_curve", "Memory over time", Unit::bytes, limits.memory,
            [](const Observation& row) { return row.used_memory.count; }),
  };
}

}  // namespace evictsim::live
