#include "scenarios/human.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <string_view>

namespace evictsim::scenarios {
namespace {

std::string without_trailing_zeros(double value, int decimals) {
  std::string text = fmt::format("{:.{}f}", value, decimals);
  if (decimals > 0) text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

std::string three_digits(double value) {
  if (value == 0) return "0";
  return without_trailing_zeros(value, std::clamp(2 - static_cast<int>(std::floor(std::log10(value))), 0, 9));
}

/// In the first unit of `suffixes`, each `step` times the last, in which the value rounds to less than `step`.
std::string in_fitting_unit(double value, double step, std::span<const std::string_view> suffixes) {
  for (; value >= step - 0.5 && suffixes.size() > 1; value /= step) suffixes = suffixes.subspan(1);
  return three_digits(value).append(suffixes.front());
}

std::string human_count(double count) {
  static constexpr std::array<std::string_view, 3> suffixes{"M", "B", "T"};
  if (count < 999.5) return three_digits(count);
  if (count >= 9'999'999.5) return in_fitting_unit(count / 1e6, 1000, suffixes);
  return fmt::format("{}", fmt::group_digits(std::llround(count)));
}

std::string human_size(double bytes) {
  static constexpr std::array<std::string_view, 6> suffixes{" B", " KB", " MB", " GB", " TB", " PB"};
  return in_fitting_unit(std::round(bytes), 1024, suffixes);
}

/// Gains decimals near either end, so that neither a rare event nor a near miss is rounded away.
std::string human_share(double fraction) {
  const double from_end = std::min(fraction, std::abs(1 - fraction));
  const int decimals = from_end > 1e-12 ? static_cast<int>(std::ceil(-std::log10(from_end * 100))) : 0;
  return without_trailing_zeros(fraction * 100, std::clamp(decimals, 2, 7)) + "%";
}

std::string human_duration(double seconds) {
  static constexpr std::array<std::string_view, 4> suffixes{" ns", " µs", " ms", " s"};
  if (seconds == 0) return "0 s";
  if (seconds < 59.95) return in_fitting_unit(seconds * 1e9, 1000, suffixes);

  struct Pair {
    double minor_seconds;
    long long minors_per_major;
    char major, minor;
  };
  const Pair units = seconds < 3599.5   ? Pair{1, 60, 'm', 's'}
                     : seconds < 86'370 ? Pair{60, 60, 'h', 'm'}
                                        : Pair{3600, 24, 'd', 'h'};
  const auto [majors, minors] = std::lldiv(std::llround(seconds / units.minor_seconds), units.minors_per_major);
  return minors == 0 ? fmt::format("{}{}", majors, units.major)
                     : fmt::format("{}{} {}{}", majors, units.major, minors, units.minor);
}

}  // namespace

std::string human(Quantity quantity) {
  const double value = quantity.value;
  if (!std::isfinite(value)) return "-";
  if (value < 0) return "-" + human({-value, quantity.unit});
  const double magnitude = std::abs(value);  // Negative zero has no sign to show.
  switch (quantity.unit) {
    case Unit::count: return human_count(magnitude);
    case Unit::per_second: return human_count(magnitude) + "/s";
    case Unit::bytes: return human_size(magnitude);
    case Unit::share: return human_share(magnitude);
    case Unit::points: return fmt::format("{:.2f} points", magnitude * 100);
    case Unit::seconds: return human_duration(magnitude);
    case Unit::milliseconds: return human_duration(magnitude / 1000);
    case Unit::number: break;
  }
  return three_digits(magnitude);
}

std::string human_change(Quantity quantity) { return (quantity.value > 0 ? "+" : "") + human(quantity); }

std::string hourly(double bytes_per_second) { return human({bytes_per_second * 3600, Unit::bytes}) + " an hour"; }

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", human(count), noun, count == 1 ? "" : "s");
}

}  // namespace evictsim::scenarios
