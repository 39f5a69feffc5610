#include "sim/stamps.hpp"

namespace evictsim::sim {

Stamps::Stamps(std::uint64_t seed, Duration unix_time_at_zero) : unix_time_at_zero_{unix_time_at_zero}, random_{seed} {}

void Stamps::configure(const Config& config) {
  ranking_ = config.maxmemory_policy.ranking;
  const auto decay_time = static_cast<std::uint64_t>(config.lfu_decay_time);
  periods_per_minute_ = decay_time == 0 ? 0 : (std::uint64_t{1} << 32) / decay_time + 1;
  for (std::uint32_t counter = 0; counter < counter_max; ++counter) {
    const std::uint64_t above_new = counter - std::min(counter, new_key_counter);
    rise_below_[counter] =
        (std::uint64_t{1} << 63) / (above_new * static_cast<std::uint64_t>(config.lfu_log_factor) + 1);
  }
  freeze(frozen_);
  set_clock(now_);
}

void Stamps::set_clock(Instant now) {
  now_ = now;
  const auto unix_time = unix_seconds(now);
  lru_clock_ = static_cast<std::uint32_t>(unix_time.count()) & lru_clock_max;
  minute_ = static_cast<std::uint32_t>(std::chrono::floor<std::chrono::minutes>(unix_time).count()) & minute_max;
  fresh_ = stamp_at(now);
}

void Stamps::freeze(bool frozen) {
  frozen_ = frozen;
  on_touch_ = counts_frequency() ? OnTouch::count : OnTouch::restamp;
  if (frozen || ranking_ == Ranking::time_since_write) on_touch_ = OnTouch::nothing;
}

std::uint32_t Stamps::stamp_at(Instant time) const {
  const auto unix_time = unix_seconds(time);
  if (!counts_frequency()) return static_cast<std::uint32_t>(unix_time.count()) & lru_clock_max;
  const auto minutes = std::chrono::floor<std::chrono::minutes>(unix_time);
  const auto second = static_cast<std::uint32_t>((unix_time - minutes).count());
  return second << 24 | (static_cast<std::uint32_t>(minutes.count()) & minute_max) << 8 | new_key_counter;
}

void Stamps::restore(Entry& entry, std::optional<Duration> idle, std::optional<std::uint8_t> counter) const {
  if (counts_frequency())
    entry.stamp = (fresh_ & ~counter_max) | counter.value_or(new_key_counter);
  else
    entry.stamp = stamp_at(now_ - std::min<Duration>(idle.value_or(0s), std::chrono::seconds{lru_clock_max}));
}

}  // namespace evictsim::sim
