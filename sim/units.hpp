#pragma once

#include <chrono>
#include <compare>
#include <cstdint>

namespace evictsim {

using namespace std::chrono_literals;

/// A request can cost less than a microsecond; 64 bits of nanoseconds span 292 years.
using Duration = std::chrono::nanoseconds;

/// Starts at zero with the run. It has no now(): only the engine knows the time.
struct VirtualClock {
  using duration = Duration;
};
using Instant = std::chrono::time_point<VirtualClock>;

inline constexpr Instant time_zero{};
inline constexpr Instant never = Instant::max();

constexpr double to_seconds(Duration span) { return std::chrono::duration<double>{span}.count(); }
constexpr double to_seconds(Instant time) { return to_seconds(time - time_zero); }
constexpr double to_milliseconds(Duration span) { return std::chrono::duration<double, std::milli>{span}.count(); }
constexpr Duration from_seconds(double seconds) {
  return Duration{static_cast<std::int64_t>(seconds * 1e9 + (seconds < 0 ? -0.5 : 0.5))};
}

struct Bytes {
  std::int64_t count = 0;

  constexpr Bytes& operator+=(Bytes other) { return count += other.count, *this; }
  constexpr Bytes& operator-=(Bytes other) { return count -= other.count, *this; }
  friend constexpr Bytes operator+(Bytes a, Bytes b) { return {a.count + b.count}; }
  friend constexpr Bytes operator-(Bytes a, Bytes b) { return {a.count - b.count}; }
  friend constexpr Bytes operator*(Bytes a, std::int64_t times) { return {a.count * times}; }
  friend constexpr Bytes operator/(Bytes a, std::int64_t parts) { return {a.count / parts}; }
  friend constexpr auto operator<=>(Bytes, Bytes) = default;
};

constexpr Bytes kibibytes(std::int64_t count) { return {count << 10}; }
constexpr Bytes mebibytes(std::int64_t count) { return {count << 20}; }
constexpr Bytes gibibytes(std::int64_t count) { return {count << 30}; }

}  // namespace evictsim
