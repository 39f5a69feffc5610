#include "workloads/traces/cells.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <string>

#include "sim/spelling.hpp"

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

/// Takes the parts of a date off the front of its text.
class DateText {
 public:
  explicit DateText(std::string_view text) : rest_{text} {}

  [[nodiscard]] bool is_done() const { return rest_.empty(); }
  [[nodiscard]] int digits() const { return digits_; }

  bool take(char wanted) {
    const bool found = !rest_.empty() && rest_[0] == wanted;
    if (found) rest_.remove_prefix(1);
    return found;
  }
  bool take_any(std::string_view wanted) {
    return std::ranges::any_of(wanted, [this](char c) { return take(c); });
  }

  /// Negative if there is none.
  int number(int max_digits) {
    int value = 0;
    for (digits_ = 0; digits_ < max_digits && !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9'; ++digits_) {
      value = value * 10 + (rest_[0] - '0');
      rest_.remove_prefix(1);
    }
    return digits_ > 0 ? value : -1;
  }

  std::string word() {
    const std::string_view letters{rest_.begin(),
                                   std::ranges::find_if(rest_, [](unsigned char c) { return std::isalpha(c) == 0; })};
    rest_.remove_prefix(letters.size());
    return sim::lower_case(letters);
  }

  /// From 1; zero if no month is named here.
  int month_name() {
    if (rest_.empty() || rest_[0] < 'A') return 0;
    const std::string name = word();
    const std::size_t place =
        std::string_view{"jan feb mar apr may jun jul aug sep oct nov dec "}.find(name.substr(0, 3) + ' ');
    return place % 4 == 0 ? static_cast<int>(place / 4) + 1 : -1;
  }

 private:
  std::string_view rest_;
  int digits_ = 0;
};

std::optional<Duration> take_day(DateText& text, bool day_first) {
  std::array<int, 3> parts{};
  bool year_first = false;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (i > 0 && !text.take_any("-/. ,")) return std::nullopt;
    text.take(' ');
    parts[i] = i < 2 ? text.month_name() : 0;
    if (parts[i] != 0) {
      day_first = i == 1;
    } else {
      parts[i] = text.number(4);
      year_first = year_first || (i == 0 && text.digits() == 4);
    }
    if (parts[i] < 0) return std::nullopt;
  }
  if (!year_first) parts = {parts[2] + (parts[2] < 100 ? 2000 : 0), parts[day_first ? 1 : 0], parts[day_first ? 0 : 1]};
  if (parts[0] < 1970 || parts[0] > 2100 || parts[1] > 12 || parts[2] > 31) return std::nullopt;
  const std::chrono::year_month_day day = std::chrono::year{parts[0]} / parts[1] / parts[2];
  if (!day.ok()) return std::nullopt;
  return std::chrono::sys_days{day}.time_since_epoch();
}

std::optional<Duration> take_time_of_day(DateText& text) {
  int hour = text.number(2);
  const int minute = text.take(':') ? text.number(2) : -1;
  const int second = text.take(':') ? text.number(2) : 0;
  if (hour < 0 || hour > 24 || minute < 0 || minute > 59 || second < 0 || second > 60) return std::nullopt;
  Duration fraction{};
  if (text.take_any(".,")) {
    const int digits = text.number(9);
    if (digits < 0) return std::nullopt;
    fraction = Duration{digits * powers_of_ten[9 - text.digits()]};
  }
  text.take(' ');
  if (!text.take('Z') && !text.is_done()) {
    const std::string word = text.word();
    if (word == "am" || word == "pm") {
      hour = hour % 12 + (word == "pm" ? 12 : 0);
    } else if (!word.empty() && word != "z" && word != "utc" && word != "gmt") {
      return std::nullopt;
    }
    text.take(' ');
  }
  Duration offset{};
  if (const bool is_east = text.take('+'); is_east || text.take('-')) {
    const int hours = text.number(2);
    text.take(':');
    if (hours < 0) return std::nullopt;
    offset = (hours * 1h + std::max(text.number(2), 0) * 1min) * (is_east ? 1 : -1);
  }
  return hour * 1h + minute * 1min + second * 1s + fraction - offset;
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
    if (groups_thousands(whole, separator))
      std::erase_if(plain, [&](char c) { return separator.find(c) != std::string_view::npos; });

  Decimal exact;  // Nanoseconds since 1970 have more digits than any floating-point number.
  if (const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), exact.whole);
      error == std::errc{} && end == plain.data() + plain.size() && whole.size() == cell.size())
    return exact;
  if (whole.size() < cell.size()) plain.append(".").append(cell.substr(whole.size() + 1));
  long double number = 0;
  const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), number);
  if (error != std::errc{} || end != plain.data() + plain.size() || !(std::abs(number) < 9e18L)) return std::nullopt;
  const long double fraction = std::modf(number, &number);
  return Decimal{.whole = static_cast<std::int64_t>(number), .billionths = std::llround(fraction * 1e9L)};
}

std::optional<Duration> read_date(std::string_view cell, bool day_first) {
  DateText text{cell};
  Duration day{};
  if (cell.find(':') > 2) {
    const std::optional<Duration> taken = take_day(text, day_first);
    if (!taken || text.is_done()) return taken;
    day = *taken;
    text.take(',');
    if (!text.take_any("T t")) return std::nullopt;
  }
  const std::optional<Duration> time = take_time_of_day(text);
  if (!time || !text.is_done()) return std::nullopt;
  return day + *time;
}

}  // namespace evictsim::workloads
