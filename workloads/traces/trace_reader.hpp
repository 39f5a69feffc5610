#pragma once

#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "workloads/traces/trace.hpp"

namespace evictsim::workloads {

inline constexpr double default_trace_rate = 10'000;
inline constexpr std::uint32_t default_value_bytes = 100;
inline constexpr std::uint16_t default_key_bytes = 12;

/// These keep every sum of a time and a TTL within 64 bits.
inline constexpr Duration max_recorded_time = std::chrono::hours{24 * 365 * 140};
inline constexpr Duration max_recorded_ttl = std::chrono::hours{24 * 365 * 50};

/// A row that is out of order by more than this is a fault in the file, not the skew between hosts.
inline constexpr Duration max_lateness = 1min;

/// What a format's reader works with. All of it outlives the reader.
struct TraceInput {
  InputFile& file;
  const TraceOptions& options;
  Keys& keys;
};

/// One format, or one step between a format and the simulation.
class TraceReader {
 public:
  virtual ~TraceReader() = default;

  /// The next requests in time order, on the recording's own clock. The caller may change them. Empty means the end.
  virtual std::span<sim::Request> next() = 0;

  /// For a recording whose clock already starts at time zero. Any other is on Unix time, and starts at its first
  /// request.
  [[nodiscard]] virtual std::optional<Duration> unix_time_at_zero() const { return std::nullopt; }
  /// Whether every value has default_value_bytes, for want of anything better.
  [[nodiscard]] virtual bool lacks_sizes() const { return false; }
  virtual std::span<sim::StoredKey> next_stored_keys() { return {}; }
  [[nodiscard]] virtual std::vector<std::string> notes() const { return {}; }
};

/// Reads a little-endian number from any address.
template <class Number>
Number load_number(const char* bytes) {
  Number number;
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

/// "12.3%", and never 0% or 100% unless exactly so.
[[nodiscard]] std::string percent_text(std::int64_t part, std::int64_t whole);

}  // namespace evictsim::workloads
