#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

#include "workloads/traces/trace_reader.hpp"

// Numbers as they stand in a text trace.
namespace evictsim::workloads {

struct Decimal {
  std::int64_t whole = 0;
  std::int64_t billionths = 0;  ///< With the sign of the number.

  /// As that many of `unit`. Saturates at max_recorded_time.
  [[nodiscard]] Duration times(Duration unit) const {
    std::int64_t ticks = 0;
    if (__builtin_mul_overflow(whole, unit.count(), &ticks) || ticks >= max_recorded_time.count() ||
        ticks <= -max_recorded_time.count()) [[unlikely]]
      return whole < 0 ? -max_recorded_time : max_recorded_time;
    if (unit == 1s) return Duration{ticks + billionths};
    return Duration{ticks + (unit > 1s ? billionths * (unit / 1s) : billionths * unit.count() / 1'000'000'000)};
  }
};

/// 2001. As a length it is 32 years, which no trace or TTL has.
inline constexpr Duration earliest_unix_time = 1'000'000'000s;

/// Unix time in any unit has one plausible size: 10^11 seconds is the year 5138, and 10^11 milliseconds is 1973.
[[nodiscard]] inline Duration unix_unit_of(const Decimal& time) {
  Duration unit = 1s;
  for (std::int64_t size = time.whole; size >= 100'000'000'000; size /= 1000) unit /= 1000;
  return unit;
}

inline constexpr std::array<std::int64_t, 10> powers_of_ten{1,       10,        100,        1'000,       10'000,
                                                            100'000, 1'000'000, 10'000'000, 100'000'000, 1'000'000'000};

/// Consumes up to eight digits at once, with no branch on how many there are, and appends them to `number`.
inline int take_digits(const char*& text, std::int64_t& number) {
  std::uint64_t bytes = load_number<std::uint64_t>(text) ^ 0x3030303030303030;
  const int count = std::countr_zero(((bytes + 0x7676767676767676) | bytes) & 0x8080808080808080) / 8;
  bytes = bytes << (32 - 4 * count) << (32 - 4 * count);
  bytes = (bytes * 10 + (bytes >> 8)) & 0x00FF00FF00FF00FF;
  bytes = (bytes * 100 + (bytes >> 16)) & 0x0000FFFF0000FFFF;
  number = number * powers_of_ten[count] + static_cast<std::int64_t>((bytes * 10'000 + (bytes >> 32)) & 0xFFFFFFFF);
  text += count;
  return count;
}

/// Reads a cell of bare digits, with a fraction or without. Loads up to eight bytes past the cell.
[[gnu::always_inline]] inline bool read_plain_decimal(std::string_view cell, char mark, Decimal& number) {
  const char* at = cell.data();
  number = {};
  if (take_digits(at, number.whole) == 8) take_digits(at, number.whole);
  if (at >= cell.end() || *at != mark) return at == cell.end() && !cell.empty();
  int places = take_digits(++at, number.billionths);
  if (places == 8 && *at >= '0' && *at <= '9') number.billionths = number.billionths * 10 + (*at++ - '0'), ++places;
  number.billionths *= powers_of_ten[9 - places];
  return at == cell.end() && places > 0;
}

/// Reads any spelling: a sign, an exponent, thousands separators, either decimal mark. "1,234" and "1.234" have a
/// fraction only if theirs is `mark`.
[[nodiscard]] std::optional<Decimal> read_decimal(std::string_view cell, char mark);

/// The decimal mark that a number shows its writer to use; '?' for "1,234", which could be either; else zero.
[[nodiscard]] char decimal_mark_shown(std::string_view cell);

}  // namespace evictsim::workloads
