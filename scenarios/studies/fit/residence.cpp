#include "scenarios/studies/fit/residence.hpp"

#include <algorithm>
#include <cmath>

namespace evictsim::scenarios::fitting {
namespace {

/// The mean of exp(-x) from 0 to `end`.
double mean_decay(double end) { return end < 1e-6 ? 1 : -std::expm1(-end) / end; }

/// Its centre of mass, as a share of `end`.
double centre_of_decay(double end) { return end < 1e-4 ? 0.5 : 1 / end - (end > 40 ? 0 : 1 / std::expm1(end)); }

}  // namespace

Residence::Residence(double rate, RequestMix mix, double ttl, EvictionRisk risk)
    : rate_{rate}, mix_{mix}, ttl_{ttl}, risk_{risk} {
  const Wait wait = wait_between(0, endless);
  hit_chance_ = std::min(1.0, rate * mix.reads * wait.time);
  mean_gap_ = wait.centre;
  // touches_by() curves, so the integral is taken in a few steps.
  constexpr int steps = 4;
  const double reach = std::min({ttl, 4 / rate, risk.safe_for + 4 / (rate + risk.hazard)});
  for (int step = 0; step < steps; ++step)
    lifetime_ += time_idle_between(reach * step / steps, reach * (step + 1) / steps);
  lifetime_ += time_idle_between(reach, ttl);
  cycles_ = rate * (mix.reads + mix.writes) / (1 + rate * mix.reads * lifetime_);
}

Residence::Wait Residence::wait_between(double from, double to) const {
  Wait wait;
  const auto add = [&](double start, double end, double hazard) {
    if (end <= start) return;
    const double decay = (rate_ + hazard) * (end - start);
    const double time =
        std::exp(-rate_ * start - hazard * (start - risk_.safe_for)) * (end - start) * mean_decay(decay);
    wait.time += time;
    wait.centre += time * (start + (end - start) * centre_of_decay(decay));
  };
  add(from, std::min(to, risk_.safe_for), 0);
  add(std::max(from, risk_.safe_for), to, risk_.hazard);
  wait.centre = wait.time > 0 ? wait.centre / wait.time : from;
  return wait;
}

// Exact without eviction. With it, the gaps between hits are taken as exponential with their true mean.
double Residence::touches_by(double age) const {
  const double gaps = age / mean_gap_;
  return 1 + hit_chance_ * gaps * mean_decay((1 - hit_chance_) * gaps);
}

double Residence::time_idle_between(double from, double to) const {
  const Wait wait = wait_between(from, std::min(to, ttl_));
  return wait.time > 0 ? wait.time * touches_by(ttl_ - wait.centre) : 0;
}

double Residence::touched_with_left_between(double from, double to) const {
  if (from >= ttl_) return 0;
  const bool holds_write = to >= ttl_;
  to = std::min(to, ttl_);
  const double hits = touches_by(ttl_ - from) - touches_by(ttl_ - to);
  return cycles_ * (hits * wait_between(0, (from + to) / 2).time + (holds_write ? wait_between(0, ttl_).time : 0));
}

double Residence::misses() const { return rate_ * mix_.reads * std::max(0.0, 1 - resident()); }

double Residence::expiries() const {
  const double evictions = risk_.hazard * idle_between(risk_.safe_for, ttl_);
  return ttl_ >= endless ? 0 : std::max(0.0, cycles_ - rate_ * (1 - mix_.reads) * resident() - evictions);
}

}  // namespace evictsim::scenarios::fitting
