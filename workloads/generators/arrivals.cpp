#include "workloads/generators/arrivals.hpp"

#include <algorithm>
#include <boost/random/exponential_distribution.hpp>
#include <cmath>
#include <numbers>

namespace evictsim::workloads {
namespace {

void apply_burst(const Burst& burst, Instant time, SteadyRate& rate) {
  Instant start = burst.at;
  if (burst.every && time > start) start += (time - start) / *burst.every * *burst.every;
  if (time < start) {
    rate.until = std::min(rate.until, start);
  } else if (time < start + burst.lasts) {
    rate.per_second *= burst.factor;
    rate.until = std::min(rate.until, start + burst.lasts);
  } else if (burst.every) {
    rate.until = std::min(rate.until, start + *burst.every);
  }
}

void apply_cycle(const DailyCycle& cycle, Instant time, SteadyRate& rate) {
  constexpr int steps = 1440;
  const Duration step = cycle.period / steps;
  const Instant start = time - (time - time_zero) % step;
  const double turns = to_seconds(start + step / 2 - cycle.peak_at) / to_seconds(cycle.period);
  rate.per_second *= 1 + cycle.swing * std::cos(2 * std::numbers::pi * turns);
  rate.until = std::min(rate.until, start + step);
}

SteadyRate rate_at(const Family& family, Instant time) {
  if (family.rate == 0 || time >= family.end.value_or(never)) return {};
  if (time < family.start) return {.until = family.start};
  SteadyRate rate{.per_second = family.rate, .until = family.end.value_or(never)};
  for (const Burst& burst : family.bursts) apply_burst(burst, time, rate);
  if (family.daily) apply_cycle(*family.daily, time, rate);
  rate.per_second = std::min(rate.per_second, max_rate);
  return rate;
}

}  // namespace

double expected_requests(const Family& family, Instant end) {
  end = std::min(end, family.end.value_or(never));
  const auto seconds_from = [&](Instant start) {
    return std::max(0.0, to_seconds(end - std::max(start, family.start)));
  };
  double seconds = seconds_from(family.start);
  for (const Burst& burst : family.bursts) {
    const double lasts = to_seconds(burst.lasts);
    const double span = seconds_from(burst.at);
    seconds += (burst.factor - 1) * (burst.every ? span * lasts / to_seconds(*burst.every) : std::min(span, lasts));
  }
  return family.rate * std::max(seconds, 0.0);
}

ArrivalClock::ArrivalClock(const Family& family, std::int64_t sampling, std::uint64_t seed)
    : family_{&family}, share_{1 / static_cast<double>(sampling)}, random_{seed} {
  if (family.arrivals == Arrivals::poisson) next_ = boost::random::exponential_distribution<double>{}(random_);
  change_rate(time_zero);
}

[[gnu::flatten]] void ArrivalClock::advance(Instant end, const sim::Request& pattern,
                                            std::vector<sim::Request>& requests) {
  if (rate_.per_second > 0) {
    const double gap = 1e9 / rate_.per_second;
    const auto limit = static_cast<double>((end - since_).count());
    const auto emit = [&, since = since_](auto next_gap) {
      double next = next_;
      RandomStream random = random_;
      // The half rounds to the nearest nanosecond, without a call.
      for (double offset = 0; (offset = next * gap + 0.5) < limit; next += next_gap(random)) {
        requests.push_back(pattern);
        requests.back().at = since + Duration{static_cast<std::int64_t>(offset)};
      }
      next_ = next;
      random_ = random;
    };
    if (family_->arrivals == Arrivals::poisson)
      emit(boost::random::exponential_distribution<double>{});
    else
      emit([](RandomStream& /*random*/) { return 1.0; });
  }
  if (end == rate_.until) change_rate(end);
}

void ArrivalClock::change_rate(Instant time) {
  next_ = std::max(0.0, next_ - to_seconds(time - since_) * rate_.per_second);
  since_ = time;
  rate_ = rate_at(*family_, time);
  rate_.per_second *= share_;
}

}  // namespace evictsim::workloads
