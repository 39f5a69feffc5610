#include "workloads/traces/dates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <string>

#include "sim/spelling.hpp"

namespace evictsim::workloads {
namespace {

/// Which of the three-letter `names` starts the text, from 0. Negative if none does.
int place_among(std::string_view names, std::string_view text) {
  const std::size_t place = names.find(sim::lower_case(text.substr(0, 3)) + ' ');
  return place % 4 == 0 ? static_cast<int>(place / 4) : -1;
}

/// No leap year, and before any Unix time that a trace could mean.
constexpr int unstated_year = 1971;

struct TimeZone {
  std::string_view name;
  Duration offset;
};
/// Those whose names are not shared by zones far apart, as CST and IST are.
constexpr std::array<TimeZone, 17> time_zones{{{"", 0h},
                                               {"z", 0h},
                                               {"utc", 0h},
                                               {"gmt", 0h},
                                               {"bst", 1h},
                                               {"cet", 1h},
                                               {"cest", 2h},
                                               {"eet", 2h},
                                               {"eest", 3h},
                                               {"jst", 9h},
                                               {"edt", -4h},
                                               {"est", -5h},
                                               {"cdt", -5h},
                                               {"mdt", -6h},
                                               {"mst", -7h},
                                               {"pdt", -7h},
                                               {"pst", -8h}}};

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

  /// Also passes no-break spaces, and the words for year, month and day in Chinese, Japanese and Korean.
  bool take_separators(std::string_view wanted) {
    const std::size_t size = rest_.size();
    while (!is_at_digit() && (take_any(wanted) || take_wide_separator())) {
    }
    return rest_.size() < size;
  }
  [[nodiscard]] bool is_at_digit() const { return !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9'; }
  [[nodiscard]] bool is_before_word() const { return rest_.size() > 1 && rest_[1] >= 'A'; }
  /// At "10:00:00", but not at the "23:10:00:00" of a year and a time.
  [[nodiscard]] bool is_at_clock() const {
    return rest_.find(':') <= 2 && std::ranges::count(rest_.substr(0, 9), ':') <= 2;
  }

  /// Negative if there is none.
  int number(int max_digits) {
    int value = 0;
    for (digits_ = 0; digits_ < max_digits && is_at_digit(); ++digits_) {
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
    const int place = place_among("jan feb mar apr may jun jul aug sep oct nov dec ", word());
    return place < 0 ? place : place + 1;
  }

 private:
  bool take_wide_separator() {
    for (const std::string_view mark : {"\u00A0", "\u202F", "\u5E74", "\u6708", "\u65E5", "\uB144", "\uC6D4", "\uC77C"})
      if (rest_.starts_with(mark)) return rest_.remove_prefix(mark.size()), true;
    return false;
  }

  std::string_view rest_;
  int digits_ = 0;
};

std::optional<Duration> take_day(DateText& text, DateOrder order) {
  std::array<int, 3> parts{};
  bool day_first = order == DateOrder::dmy;
  bool year_first = false;
  bool names_month = false;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (i > 0 && !text.take_separators("-/. ,") && !year_first) return std::nullopt;
    parts[i] = i < 2 ? text.month_name() : 0;
    if (parts[i] != 0) {
      day_first = i == 1;
      names_month = true;
    } else if (i == 2 && names_month && !year_first && text.is_at_clock()) {
      parts[i] = unstated_year;
    } else {
      parts[i] = text.number(year_first ? 2 : 4);
      year_first =
          year_first || (i == 0 && (text.digits() == 4 || (order == DateOrder::ymd && !text.is_before_word())));
    }
    if (parts[i] < 0) return std::nullopt;
  }
  if (!year_first) parts = {parts[2], parts[day_first ? 1 : 0], parts[day_first ? 0 : 1]};
  if (parts[0] < 100) parts[0] += 2000;
  if (parts[0] < 1970 || parts[0] > 2100 || parts[1] > 12 || parts[2] > 31) return std::nullopt;
  const std::chrono::year_month_day day = std::chrono::year{parts[0]} / parts[1] / parts[2];
  if (!day.ok()) return std::nullopt;
  return std::chrono::sys_days{day}.time_since_epoch();
}

/// How far east of Greenwich: "Z", "CET", "+05:30", "GMT-8" or "+0100 CET".
std::optional<Duration> take_zone(DateText& text, std::string_view word) {
  text.take(' ');
  if (const bool is_east = text.take('+'); is_east || text.take('-')) {
    const int hours = text.number(2);
    text.take(':');
    const Duration offset = hours * 1h + std::max(text.number(2), 0) * 1min;
    if (text.take(' ')) text.word();
    return hours < 0 ? std::nullopt : std::optional{is_east ? offset : -offset};
  }
  const auto* zone = std::ranges::find(time_zones, word, &TimeZone::name);
  return zone == time_zones.end() ? std::nullopt : std::optional{zone->offset};
}

std::optional<Duration> take_time_of_day(DateText& text) {
  std::array<int, 3> parts{text.number(2)};
  std::size_t count = 1;
  while (count < parts.size() && (text.take(':') || text.is_at_digit())) parts[count++] = text.number(2);
  Duration fraction{};
  if (text.take_any(".,")) {
    const int digits = text.number(9);
    if (digits < 0) return std::nullopt;
    fraction = Duration{digits * powers_of_ten[9 - text.digits()]};
    if (count == 2) parts = {0, parts[0], parts[1]};  // A spreadsheet shows a precise time without its hour.
  }
  auto [hour, minute, second] = parts;
  if (count == 1 || std::ranges::min(parts) < 0 || hour > 24 || minute > 59 || second > 60) return std::nullopt;
  std::optional<Duration> offset = 0s;
  if (!text.take('Z') && !text.is_done()) {
    text.take_separators(" ");
    std::string word = text.word();
    if (word == "am" || word == "pm") {
      hour = hour % 12 + (word == "pm" ? 12 : 0);
      text.take(' ');
      word = text.word();
    }
    offset = take_zone(text, word);
  }
  if (!offset) return std::nullopt;
  return hour * 1h + minute * 1min + second * 1s + fraction - *offset;
}

/// `date` and C's asctime put the year last, as in "Nov 14 22:13:20 UTC 2023".
bool ends_with_year(std::string_view text) {
  return text.size() > 8 && text[0] >= 'A' && text[text.size() - 5] == ' ' && text.find(':') < 10 &&
         text.find_last_not_of("0123456789") == text.size() - 5;
}

std::string_view without_weekday(std::string_view text) {
  if (text.empty() || text[0] < 'A' || place_among("mon tue wed thu fri sat sun ", text) < 0) return text;
  return text.substr(std::min(text.find_first_not_of(", ", text.find_first_of(", ")), text.size()));
}

std::optional<Duration> read_day_and_time(std::string_view cell, DateOrder order) {
  DateText text{cell};
  Duration day{};
  if (cell.find(':') > 2) {
    const std::optional<Duration> taken = take_day(text, order);
    if (!taken || text.is_done()) return taken;
    day = *taken;
    if (!text.take_separators("Tt ,:@_") && !text.is_at_digit()) return std::nullopt;
  }
  const std::optional<Duration> time = take_time_of_day(text);
  if (!time || !text.is_done()) return std::nullopt;
  return day + *time;
}

}  // namespace

std::optional<Duration> read_date(std::string_view cell, DateOrder order) {
  if (cell.starts_with('[') && cell.ends_with(']')) cell = cell.substr(1, cell.size() - 2);
  // JavaScript and Java name the zone after its offset.
  if (cell.ends_with(')') || cell.ends_with(']')) cell = cell.substr(0, std::min(cell.rfind(" ("), cell.rfind('[')));
  cell = without_weekday(cell);
  if (!ends_with_year(cell)) return read_day_and_time(cell, order);
  const std::size_t time = cell.rfind(' ', cell.find(':'));
  const std::size_t year = cell.size() - 5;
  if (time >= year) return std::nullopt;
  return read_day_and_time(
      fmt::format("{}{}{}", cell.substr(0, time), cell.substr(year), cell.substr(time, year - time)), order);
}

std::optional<Duration> clock_period(std::string_view cell) {
  if (cell.find(':') > 2) return std::nullopt;
  return std::ranges::count(cell, ':') == 1 && cell.find_first_of(".,") != std::string_view::npos ? 1h : 24h;
}

bool lacks_year(std::string_view cell) {
  const std::optional<Duration> date = read_date(cell);
  return date &&
         std::chrono::year_month_day{std::chrono::sys_days{std::chrono::floor<std::chrono::days>(*date)}}.year() ==
             std::chrono::year{unstated_year};
}

Duration from_spreadsheet_days(const Decimal& days) {
  constexpr std::int64_t days_before_1970 = 25'569;
  constexpr std::int64_t past_any_trace = 100'000;
  const Duration whole = 24h * (std::clamp<std::int64_t>(days.whole, 0, past_any_trace) - days_before_1970);
  // Its digits are good for no finer a time.
  return whole + std::chrono::round<std::chrono::milliseconds>(Duration{days.billionths * (24h / 1s)});
}

}  // namespace evictsim::workloads
