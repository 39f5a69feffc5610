#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "sim/units.hpp"

// Quantities as people type them in scenarios and flags. Each parser throws std::invalid_argument with the cause.
namespace evictsim::workloads {

/// "0.25", "25%", "1e6" or "1_000_000".
[[nodiscard]] double parse_number(std::string_view text, double min, double max);
[[nodiscard]] std::int64_t parse_count(std::string_view text, std::int64_t min, std::int64_t max);

/// "250ms", "1.5h" or "1h 30m". A bare number is seconds, as in EXPIRE.
[[nodiscard]] Duration parse_duration(std::string_view text);

/// "400", "1.5kb", "4 GiB" or "200 bytes", with the units of redis.conf.
[[nodiscard]] Bytes parse_size(std::string_view text);

/// How far each TTL strays: by a share of itself, "0.2", or by a time, "30s".
using Jitter = std::variant<double, Duration>;
[[nodiscard]] Jitter parse_jitter(std::string_view text);

/// The shortest text that parses back to exactly this.
[[nodiscard]] std::string duration_text(Duration duration);
[[nodiscard]] std::string size_text(Bytes size);

}  // namespace evictsim::workloads
