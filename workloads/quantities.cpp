#include "workloads/quantities.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <stdexcept>

#include "sim/settings.hpp"
#include "sim/setup.hpp"
#include "sim/spelling.hpp"

namespace evictsim::workloads {
namespace {

struct Amount {
  double number = 0;
  std::string unit;
};

/// Takes a number and the letters after it off the front of `text`.
std::optional<Amount> take_amount(std::string_view& text) {
  Amount amount;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), amount.number);
  if (error != std::errc{} || !std::isfinite(amount.number)) return std::nullopt;
  text = {end, text.end()};
  amount.unit = text.substr(0, text.find_first_of("0123456789"));
  text.remove_prefix(amount.unit.size());
  return amount;
}

std::string without_spacing(std::string_view text) {
  std::string letters = sim::lower_case(text);
  std::erase_if(letters, [](char letter) { return letter == ' ' || letter == '_'; });
  return letters;
}

std::optional<Amount> only_amount(std::string_view text) {
  const std::string letters = without_spacing(text);
  std::string_view rest = letters;
  auto amount = take_amount(rest);
  return rest.empty() ? amount : std::nullopt;
}

std::invalid_argument unexpected(std::string_view text, std::string_view expected) {
  return std::invalid_argument{fmt::format("got \"{:.40}\"; expected {}", text, expected)};
}

}  // namespace

double parse_number(std::string_view text, double min, double max) {
  auto amount = only_amount(text);
  if (amount && amount->unit == "%") amount = Amount{.number = amount->number / 100};
  if (!amount || !amount->unit.empty() || amount->number < min || amount->number > max)
    throw unexpected(text, fmt::format("a number from {} to {}", min, max));
  return amount->number;
}

std::int64_t parse_count(std::string_view text, std::int64_t min, std::int64_t max) {
  const auto amount = only_amount(text);
  if (!amount || !amount->unit.empty() || amount->number != std::floor(amount->number) ||
      amount->number < static_cast<double>(min) || amount->number > static_cast<double>(max))
    throw unexpected(text, fmt::format("a whole number from {} to {}", min, max));
  return static_cast<std::int64_t>(amount->number);
}

Duration parse_duration(std::string_view text) {
  const std::string letters = without_spacing(text);
  std::string_view rest = letters;
  double nanoseconds = 0;
  do {
    const bool is_first = rest.size() == letters.size();
    auto amount = take_amount(rest);
    if (amount && is_first && amount->unit.empty()) amount->unit = "s";
    const auto* unit = std::ranges::find_if(time_units, [&](const TimeUnit& row) {
      return amount && !amount->unit.empty() && std::ranges::contains(row.names, amount->unit);
    });
    if (unit == time_units.end() || amount->number < 0)
      throw unexpected(text, "a time with a unit (us, ms, s, m, h, d), such as 90s or 1h30m");
    nanoseconds += amount->number * static_cast<double>(unit->length.count());
  } while (!rest.empty());
  if (nanoseconds > static_cast<double>(sim::max_run_time.count()))
    throw unexpected(text, fmt::format("at most {}", duration_text(sim::max_run_time)));
  return Duration{std::llround(nanoseconds)};
}

Bytes parse_size(std::string_view text) {
  constexpr double largest = 0x1p52;
  const auto refusal = [&] { return unexpected(text, "bytes, or a size with a unit (kb, mb, gb), such as 1.5kb"); };
  const auto amount = only_amount(text);
  if (!amount || amount->number < 0) throw refusal();
  double bytes = amount->number;
  std::string unit = amount->unit == "bytes" || amount->unit == "byte" ? "" : amount->unit;
  if (unit.size() == 3 && unit.ends_with("ib")) unit.erase(1, 1);
  try {
    bytes *= static_cast<double>(sim::parse_memory("1" + unit).count);
  } catch (const std::invalid_argument&) {
    throw refusal();
  }
  if (bytes > largest) throw refusal();
  return {std::llround(bytes)};
}

Jitter parse_jitter(std::string_view text) {
  const std::optional<Amount> amount = only_amount(text);
  if (!amount || (!amount->unit.empty() && amount->unit != "%")) return parse_duration(text);
  if (amount->unit.empty() && amount->number > 1)
    throw std::invalid_argument{"expected a share up to 1, such as 0.2, or a time with its unit, such as 30s"};
  return parse_number(text, 0, 1);
}

std::string duration_text(Duration duration) {
  if (duration == 0s) return "0s";
  const auto* unit = std::ranges::find_if(time_units, [&](const TimeUnit& row) { return duration % row.length == 0s; });
  if (unit->length < 1s && duration > 1s) return fmt::format("{}s", to_seconds(duration));
  return fmt::format("{}{}", duration / unit->length, unit->names.front());
}

std::string size_text(Bytes size) {
  for (const std::string unit : {"gb", "mb", "kb"}) {
    const std::int64_t bytes = sim::parse_memory("1" + unit).count;
    if (size.count != 0 && size.count % bytes == 0) return fmt::format("{}{}", size.count / bytes, unit);
  }
  return std::to_string(size.count);
}

}  // namespace evictsim::workloads
