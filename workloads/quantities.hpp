#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "sim/units.hpp"
#include "workloads/jitter.hpp"

// Quantities as people type them in scenarios and flags. Each parser throws std::invalid_argument with the cause.
namespace evictsim::workloads {

/// "0.25", "25%", "1e6" or "1_000_000".
[[nodiscard]] double parse_number(std::string_view text, double min, double max);
[[nodiscard]] std::int64_t parse_count(std::string_view text, std::int64_t min, std::int64_t max);

struct TimeUnit {
  std::array<std::string_view, 5> names;  ///< The usual one first. Some may be empty.
  Duration length;
};
inline constexpr std::array time_units{
    TimeUnit{{"d", "day", "days"}, 24h},
    TimeUnit{{"h", "hr", "hrs", "hour", "hours"}, 1h},
    TimeUnit{{"m", "min", "mins", "minute", "minutes"}, 1min},
    TimeUnit{{"s", "sec", "secs", "second", "seconds"}, 1s},
    TimeUnit{{"ms", "msec", "millis", "milliseconds"}, 1ms},
    TimeUnit{{"us", "usec", "micros", "microseconds"}, 1us},
    TimeUnit{{"ns", "nanoseconds"}, 1ns},
};

/// "250ms", "1.5h" or "1h 30m". A bare number is seconds, as in EXPIRE.
[[nodiscard]] Duration parse_duration(std::string_view text);

/// "400", "1.5kb", "4 GiB" or "200 bytes", with the units of redis.conf.
[[nodiscard]] Bytes parse_size(std::string_view text);

/// "0.2" or "30s".
[[nodiscard]] Jitter parse_jitter(std::string_view text);

/// The shortest text that parses back to exactly this.
[[nodiscard]] std::string duration_text(Duration duration);
[[nodiscard]] std::string size_text(Bytes size);

}  // namespace evictsim::workloads
