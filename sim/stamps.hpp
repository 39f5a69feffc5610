#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "sim/entry.hpp"
#include "sim/random.hpp"
#include "sim/settings.hpp"

namespace evictsim::sim {

/// Reads and writes the 24 bits that the server keeps in each value: the LRU clock at the last touch or, under LFU, the
/// minute of that touch above an 8-bit counter. A change of policy reinterprets them, as in the server. Under LFU the
/// bits above hold the second within the minute, which only reports use.
class Stamps {
 public:
  static constexpr std::uint32_t new_key_counter = 5;

  Stamps(std::uint64_t seed, Duration unix_time_at_zero);

  void configure(const Config& config);
  /// The server's cached clocks move only when cron runs.
  void set_clock(Instant now);
  /// While a fork child runs, lookups leave stamps alone.
  void freeze(bool frozen);

  [[nodiscard]] bool counts_frequency() const { return ranking_ == Ranking::frequency; }

  void stamp_new(Entry& entry) const { entry.stamp = fresh_; }
  /// For a key from a dump, which keeps whichever of the two suits the policy.
  void restore(Entry& entry, std::optional<Duration> idle, std::optional<std::uint8_t> counter) const;

  void touch(Entry& entry) {
    if (on_touch_ == OnTouch::restamp) [[likely]]
      entry.stamp = fresh_;
    else if (on_touch_ == OnTouch::count)
      count_touch(entry);
  }
  void note_write(Entry& entry) const {
    if (ranking_ == Ranking::time_since_write) entry.stamp = fresh_;
  }

  /// estimateObjectIdleTime
  [[nodiscard]] std::uint32_t idle_seconds(const Entry& entry) const {
    return (lru_clock_ - entry.stamp) & lru_clock_max;
  }

  /// LFUDecrAndReturn
  [[nodiscard]] std::uint32_t counter(const Entry& entry) const {
    const std::uint32_t counter = entry.stamp & counter_max;
    const auto periods = static_cast<std::uint32_t>((idle_minutes(entry) * periods_per_minute_) >> 32);
    return counter - std::min(counter, periods);
  }

  /// Stores the counter as it has decayed, which forgets the part of a period that has passed.
  void restamp_counter(Entry& entry) const { entry.stamp = (fresh_ & ~counter_max) | counter(entry); }

  /// Under any policy, for reports.
  [[nodiscard]] std::chrono::seconds idle(const Entry& entry) const {
    if (!counts_frequency()) return std::chrono::seconds{idle_seconds(entry)};
    const std::int64_t seconds = std::int64_t{idle_minutes(entry)} * 60 + (fresh_ >> 24) - (entry.stamp >> 24);
    return std::chrono::seconds{std::max<std::int64_t>(seconds, 0)};
  }

 private:
  static constexpr std::uint32_t lru_clock_max = (1U << 24) - 1;
  static constexpr std::uint32_t minute_max = (1U << 16) - 1;
  static constexpr std::uint32_t counter_max = 255;
  enum class OnTouch : std::uint8_t { restamp, count, nothing };

  [[nodiscard]] std::chrono::seconds unix_seconds(Instant time) const {
    return std::chrono::floor<std::chrono::seconds>(unix_time_at_zero_ + (time - time_zero));
  }
  [[nodiscard]] std::uint32_t stamp_at(Instant time) const;

  [[nodiscard]] std::uint32_t idle_minutes(const Entry& entry) const {
    return (minute_ - (entry.stamp >> 8)) & minute_max;
  }

  /// updateLFU
  void count_touch(Entry& entry) {
    const std::uint32_t decayed = counter(entry);
    entry.stamp = (fresh_ & ~counter_max) | (decayed + std::uint32_t{(random_() >> 1) < rise_below_[decayed]});
  }

  OnTouch on_touch_ = OnTouch::restamp;
  Ranking ranking_ = Ranking::idle_time;
  std::uint32_t fresh_ = 0;
  std::uint32_t lru_clock_ = 0;
  std::uint32_t minute_ = 0;
  bool frozen_ = false;
  std::uint64_t periods_per_minute_ = 0;  // In units of 2^-32, rounded up: exact for 16-bit minutes, with no division.
  Instant now_;
  Duration unix_time_at_zero_;
  std::array<std::uint64_t, counter_max + 1> rise_below_{};  // A counter rises if 63 random bits are below this.
  QuickRandom random_;
};

}  // namespace evictsim::sim
