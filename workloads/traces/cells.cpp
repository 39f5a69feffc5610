#include "workloads/traces/cells.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "workloads/plain_numbers.hpp"

namespace evictsim::workloads {
namespace {

constexpr std::size_t max_number_bytes = 64;
constexpr std::string_view decimal_digits = "0123456789";

/// Whether `mark` splits the whole part of the number into thousands.
bool groups_thousands(std::string_view whole, std::string_view mark) {
  if (whole.starts_with('-') || whole.starts_with('+')) whole.remove_prefix(1);
  const std::size_t first = whole.find(mark);
  if (first == 0 || first > 3 || whole.starts_with('0')) return false;
  for (whole.remove_prefix(first); whole.starts_with(mark) && whole.size() >= mark.size() + 3;
       whole.remove_prefix(mark.size() + 3))
    if (whole.substr(mark.size(), 3).find_first_not_of(decimal_digits) != std::string_view::npos) return false;
  return whole.empty();
}

}  // namespace

char decimal_mark_shown(std::string_view cell) {
  const std::size_t last = cell.find_last_of(".,");
  if (last == std::string_view::npos) return 0;
  const char mark = cell[last];
  if (!groups_thousands(cell, {&mark, 1})) return mark;
  if (cell.find(mark) == last) return '?';
  return mark == '.' ? ',' : '.';
}

std::optional<Decimal> read_decimal(std::string_view cell, char mark) {
  if (cell.size() > max_number_bytes) return std::nullopt;
  if (cell.starts_with('+')) cell.remove_prefix(1);
  if (const char shown = decimal_mark_shown(cell); shown != '?' && shown != 0) mark = shown;
  const std::string_view whole = cell.substr(0, cell.find(mark));
  std::string plain{whole};
  for (const std::string_view separator : {",", ".", " ", "'", "_", "\u00A0", "\u202F"})
    if (groups_thousands(whole, separator)) std::erase_if(plain, [&](char c) { return separator.contains(c); });

  // Nanoseconds since 1970 have more digits than any floating-point number.
  if (const auto exact = plain_number<std::int64_t>(plain); exact && whole.size() == cell.size())
    return Decimal{.whole = *exact};
  if (whole.size() < cell.size()) plain.append(".").append(cell.substr(whole.size() + 1));
  long double number = plain_number<long double>(plain).value_or(HUGE_VALL);
  if (!(std::abs(number) < 9e18L)) return std::nullopt;
  const long double fraction = std::modf(number, &number);
  return Decimal{.whole = static_cast<std::int64_t>(number), .billionths = std::llround(fraction * 1e9L)};
}

}  // namespace evictsim::workloads
