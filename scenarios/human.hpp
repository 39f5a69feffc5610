#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include "sim/units.hpp"

namespace evictsim::scenarios {

/// What a number means, and so how it is written.
enum class Unit : std::uint8_t {
  count,         ///< 1,234 and 12.3M
  per_second,    ///< 1,234/s
  bytes,         ///< 1.5 GB. As in redis.conf, a KB is 1,024 bytes.
  share,         ///< 0.9512 is 95.12%.
  points,        ///< A difference of shares: 0.012 is 1.20 points.
  seconds,       ///< 250 ms, 1h 30m
  milliseconds,  ///< Written like seconds.
  number,        ///< Three significant digits.
};

/// Stands for a figure that does not exist, such as the time of an eviction that never came. It is null in JSON.
inline constexpr double no_value = std::numeric_limits<double>::quiet_NaN();

/// A number with its unit. Sizes, durations, instants and integers (as counts) convert to it.
struct Quantity {
  double value = no_value;
  Unit unit = Unit::number;

  constexpr Quantity() = default;
  constexpr Quantity(double amount, Unit of) : value{amount}, unit{of} {}
  constexpr Quantity(std::integral auto count) : value{static_cast<double>(count)}, unit{Unit::count} {}
  constexpr Quantity(Bytes size) : value{static_cast<double>(size.count)}, unit{Unit::bytes} {}
  template <class Rep, class Period>
  constexpr Quantity(std::chrono::duration<Rep, Period> span)
      : value{std::chrono::duration<double>{span}.count()}, unit{Unit::seconds} {}
  constexpr Quantity(Instant time) : Quantity{time - time_zero} {}
};

constexpr Quantity share(double fraction) { return {fraction, Unit::share}; }
constexpr Quantity points(double difference) { return {difference, Unit::points}; }
constexpr Quantity per_second(double rate) { return {rate, Unit::per_second}; }

/// `part` as a share of `whole`; no value if the whole is nothing.
constexpr Quantity share(Quantity part, Quantity whole) {
  return share(whole.value == 0 ? no_value : part.value / whole.value);
}

/// As people write it: human(mebibytes(1536)) is "1.5 GB", human(90min) "1h 30m", human(share(0.5)) "50%".
/// No value is "-".
[[nodiscard]] std::string human(Quantity quantity);

/// The same with a sign, for a difference: "+1.20 points".
[[nodiscard]] std::string human_change(Quantity quantity);

/// "208 MB an hour".
[[nodiscard]] std::string hourly(double bytes_per_second);

/// "1 key", "1,200 keys".
[[nodiscard]] std::string counted(std::int64_t count, std::string_view noun);

}  // namespace evictsim::scenarios
