// What MONITOR prints: 1700000000.000123 [0 10.0.0.1:50312] "SET" "key" "a\"b\xff"
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <utility>

#include "sim/random.hpp"
#include "workloads/input_error.hpp"
#include "workloads/traces/cells.hpp"
#include "workloads/traces/commands.hpp"
#include "workloads/traces/formats.hpp"
#include "workloads/traces/monitor_line.hpp"
#include "workloads/traces/text_trace.hpp"

namespace evictsim::workloads {
namespace {

constexpr std::size_t max_monitor_line_bytes = 64 << 20;
constexpr std::size_t max_commands_named = 12;
constexpr std::size_t max_command_name_bytes = 32;
constexpr const char* all_commands_tally = " all";  // No command's name has a space.
constexpr const char* cut_line_tally = " cut";

bool is_word(const MonitorArgument& argument, std::string_view word) { return is_spelling_of(argument.text, word); }

/// As the server reads one: no sign but a minus, no spaces and no leading zeros.
std::optional<std::int64_t> integer_of(const MonitorArgument& argument) {
  const std::string_view text = argument.text;
  if (text.empty() || text.size() > 20 || (text.size() > 1 && text[text[0] == '-' ? 1 : 0] == '0')) return std::nullopt;
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() ? std::optional{number} : std::nullopt;
}

sim::ValueShape string_shape(const MonitorArgument& value) {
  const std::optional<std::int64_t> number = integer_of(value);
  if (!number) return {.value_bytes = value.size};
  return {.value_bytes = value.size,
          .type = *number >= 0 && *number < 10'000 ? sim::ValueType::small_integer : sim::ValueType::integer};
}

std::uint32_t element_count(std::int64_t count) {
  return static_cast<std::uint32_t>(std::clamp<std::int64_t>(count, 0, UINT32_MAX));
}

/// Turns one command into requests.
class MonitorCommand {
 public:
  MonitorCommand(MonitorLine& line, const RecordedCommand& command, TextChunk& chunk)
      : line_{line}, arguments_{std::span{line.arguments}.subspan(1)}, command_{command}, chunk_{chunk} {}

  /// False, with nothing added, if the server would refuse it or its effect cannot be known.
  bool add_requests() {
    const std::size_t count = arguments_.size();
    if (count == 0) return command_.syntax == Syntax::none;
    switch (command_.syntax) {
      case Syntax::none: return true;
      case Syntax::key: return add(0).value.value_bytes = 1, true;
      case Syntax::keys: return add_each(0, count);
      case Syntax::keys_timeout: return add_each(0, count - 1);
      case Syntax::counted_keys:
        return add_each(1, 1 + std::min<std::size_t>(integer_of(arguments_[0]).value_or(0), count - 1));
      case Syntax::value: return count == 2 && add_value(0, 1);
      case Syntax::set: return count >= 2 && add_set();
      case Syntax::time_value: return count == 3 && add_timed_value();
      case Syntax::key_values: return count % 2 == 0 && add_key_values();
      case Syntax::get_set: return count == 2 && add_read() && add_value(0, 1);
      case Syntax::get_del: return add_read() && add_each(0, 1);
      case Syntax::get_expire: return add_get_expire();
      case Syntax::time: return count >= 2 && add_expire();
      case Syntax::offset_value: return count == 3 && add_reaching(1, arguments_[2].size);
      case Syntax::bit_offset: return count == 3 && add_reaching(8, 1);
      case Syntax::members: return count >= 2 && add_elements(1, 1);
      case Syntax::field_values: return count >= 3 && count % 2 == 1 && add_elements(2, 2);
      case Syntax::scored_members: return add_scored_members();
      case Syntax::last_member: return count >= 3 && add_elements(count - 1, 1);
      case Syntax::count:
        return add(0).value.elements = element_count(count > 1 ? integer_of(arguments_[1]).value_or(0) : 1), true;
      case Syntax::range:
      case Syntax::rank_range: return count == 3 && add_range();
      case Syntax::move: return count >= 2 && add_move();
    }
    return false;
  }

 private:
  sim::Request& add(std::size_t key) {
    std::string_view text = arguments_[key].unescaped();
    if (text.size() > sim::max_key_bytes)
      chunk_.fault = fmt::format("a key is longer than the limit of {} bytes", sim::max_key_bytes);
    sim::Request& request = chunk_.add(text, line_.time);
    request.database = static_cast<std::uint8_t>(line_.database);
    request.command = command_.command;
    request.condition = command_.condition;
    request.value.type = command_.type;
    return request;
  }

  bool add_each(std::size_t first, std::size_t end) {
    for (std::size_t key = first; key < end; ++key) add(key);
    return first < end;
  }

  bool add_read() { return add(0).command = sim::Command::get, true; }

  bool add_value(std::size_t key, std::size_t value) { return add(key).value = string_shape(arguments_[value]), true; }

  bool add_key_values() {
    for (std::size_t key = 0; key < arguments_.size(); key += 2) add_value(key, key + 1);
    return true;
  }

  struct Expiry {
    Duration ttl{};
    bool is_deadline = false;
  };

  [[nodiscard]] std::optional<Expiry> expiry_at(std::size_t place, bool in_milliseconds, bool is_deadline) const {
    const std::optional<std::int64_t> number = place < arguments_.size() ? integer_of(arguments_[place]) : std::nullopt;
    if (!number) return std::nullopt;
    const Duration time =
        Decimal{.whole = std::max<std::int64_t>(*number, 0)}.times(in_milliseconds ? 1ms : Duration{1s});
    return Expiry{std::clamp(is_deadline ? Instant{time} - line_.time : time, Duration{}, max_recorded_ttl),
                  is_deadline};
  }

  /// EX, PX, EXAT or PXAT, and its number.
  [[nodiscard]] std::optional<Expiry> expiry_option_at(std::size_t place) const {
    const MonitorArgument& option = arguments_[place];
    const bool in_milliseconds = is_word(option, "px") || is_word(option, "pxat");
    if (!in_milliseconds && !is_word(option, "ex") && !is_word(option, "exat")) return std::nullopt;
    const std::optional<Expiry> expiry = expiry_at(place + 1, in_milliseconds, option.size == 4);
    return expiry && (expiry->is_deadline || expiry->ttl > 0s) ? expiry : std::nullopt;
  }

  bool set_last(const Expiry& expiry) {
    sim::Request& request = chunk_.requests.back();
    request.ttl = expiry.ttl;
    request.fixed_deadline = expiry.is_deadline;
    // A SET with a deadline that has passed leaves nothing to read.
    if (expiry.is_deadline && expiry.ttl == 0s) request.command = sim::Command::expire;
    return true;
  }

  bool add_set() {
    std::optional<Expiry> expiry = Expiry{};
    auto condition = sim::Condition::always;
    bool keeps_ttl = false;
    bool reads = false;
    for (std::size_t place = 2; place < arguments_.size() && expiry; ++place) {
      const MonitorArgument& option = arguments_[place];
      if (is_word(option, "nx")) {
        condition = sim::Condition::if_absent;
      } else if (is_word(option, "xx")) {
        condition = sim::Condition::if_present;
      } else if (is_word(option, "keepttl")) {
        keeps_ttl = true;
      } else if (is_word(option, "get")) {
        reads = true;
      } else {
        expiry = expiry_option_at(place++);
      }
    }
    if (!expiry) return false;
    if (reads) add_read();
    add_value(0, 1);
    chunk_.requests.back().condition = condition;
    chunk_.requests.back().keep_ttl = keeps_ttl;
    return set_last(*expiry);
  }

  bool add_timed_value() {
    const std::optional<Expiry> expiry = expiry_at(1, command_.in_milliseconds, false);
    return expiry && expiry->ttl > 0s && add_value(0, 2) && set_last(*expiry);
  }

  bool add_expire() {
    const std::optional<Expiry> expiry = expiry_at(1, command_.in_milliseconds, command_.is_deadline);
    if (!expiry) return false;
    add(0).keep_ttl = arguments_.size() > 2 && is_word(arguments_[2], "nx");  // Only pairing can tell if it has one.
    return set_last(*expiry);
  }

  bool add_get_expire() {
    if (arguments_.size() == 1) return add_read();
    if (is_word(arguments_[1], "persist")) return add_read(), add(0).command = sim::Command::persist, true;
    const std::optional<Expiry> expiry = expiry_option_at(1);
    if (!expiry) return false;
    add_read();
    add(0).command = sim::Command::expire;
    return set_last(*expiry);
  }

  /// A write at an offset, which makes a new string at least that long.
  bool add_reaching(std::int64_t offsets_per_byte, std::uint32_t bytes) {
    const std::int64_t start = integer_of(arguments_[1]).value_or(-offsets_per_byte) / offsets_per_byte;
    if (start < 0 || start > sim::max_value_bytes - bytes) return false;
    return add(0).value.value_bytes = static_cast<std::uint32_t>(start) + bytes, true;
  }

  /// Every `step`th argument from `first` is an element; a hash has its field just before.
  bool add_elements(std::size_t first, std::size_t step) {
    const bool has_fields = command_.syntax == Syntax::field_values;
    std::uint64_t names = 0;
    std::size_t bytes = 0;
    std::size_t field_bytes = 0;
    std::uint32_t count = 0;
    std::uint32_t integer_width = command_.type == sim::ValueType::set ? 2 : 0;
    for (std::size_t place = first; place < arguments_.size(); place += step, ++count) {
      const MonitorArgument& name = arguments_[has_fields ? place - 1 : place];
      if (command_.type != sim::ValueType::list) names += static_cast<std::uint64_t>(key_id(name.text));
      bytes += arguments_[place].size;
      field_bytes += has_fields ? name.size : 0;
      if (integer_width == 0) continue;
      const std::optional<std::int64_t> number = integer_of(name);
      integer_width = !number ? 0
                              : std::max(integer_width, std::in_range<std::int16_t>(*number)   ? 2U
                                                        : std::in_range<std::int32_t>(*number) ? 4U
                                                                                               : 8U);
    }
    add(0).value = {
        .value_bytes = integer_width > 0
                           ? integer_width
                           : std::min(static_cast<std::uint32_t>((bytes + count / 2) / count), sim::max_element_bytes),
        .elements = count,
        .field_bytes = static_cast<std::uint8_t>(std::min<std::size_t>((field_bytes + count / 2) / count, UINT8_MAX)),
        .type = integer_width > 0 ? sim::ValueType::integer_set : command_.type};
    chunk_.marks.resize(chunk_.requests.size());
    chunk_.marks.back() = names;
    return true;
  }

  bool add_scored_members() {
    std::size_t score = 1;
    bool only_updates = false;
    for (; score < arguments_.size(); ++score) {
      const auto is_option = [&](std::string_view option) { return is_word(arguments_[score], option); };
      if (std::ranges::none_of(std::array{"nx", "xx", "gt", "lt", "ch", "incr"}, is_option)) break;
      only_updates = only_updates || is_option("xx");
    }
    if (score == arguments_.size() || (arguments_.size() - score) % 2 != 0) return false;
    add_elements(score + 1, 2);
    if (only_updates) {
      chunk_.requests.back().command = sim::Command::update;
      chunk_.requests.back().condition = sim::Condition::if_present;
    }
    return true;
  }

  /// A range from one end bounds the length. A range from both ends takes so many off.
  bool add_range() {
    const std::optional<std::int64_t> first = integer_of(arguments_[1]);
    const std::optional<std::int64_t> last = integer_of(arguments_[2]);
    if (!first || !last) return false;
    const std::int64_t start = std::clamp<std::int64_t>(*first, INT32_MIN, INT32_MAX);
    const std::int64_t stop = std::clamp<std::int64_t>(*last, INT32_MIN, INT32_MAX);
    if (start < 0 && stop >= 0) return false;
    const bool is_from_one_end = (start < 0) == (stop < 0);
    sim::Request& request = add(0);
    request.value.elements = element_count(is_from_one_end ? stop - start + 1 : start - stop - 1);
    request.command = is_from_one_end == (command_.syntax == Syntax::range) ? sim::Command::trim : sim::Command::pop;
    return true;
  }

  bool add_move() {
    add(0);
    sim::Request& push = add(1);
    push.command = sim::Command::append;
    push.value.value_bytes = command_.type == sim::ValueType::set ? arguments_.back().size : default_value_bytes;
    return true;
  }

  const MonitorLine& line_;
  std::span<MonitorArgument> arguments_;
  const RecordedCommand& command_;
  TextChunk& chunk_;
};

/// Only what looks like a command's name, in case the line is not from a server.
std::string printable_command(std::string_view name) {
  std::string printable{name};
  const bool is_name =
      !name.empty() && name.size() <= max_command_name_bytes && std::ranges::all_of(name, [](unsigned char c) {
        return std::isalpha(c) != 0 || c == '.' || c == '_' || c == '-';
      });
  for (char& c : printable) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return is_name ? printable : "others";
}

class MonitorFormat : public TextFormat {
 public:
  explicit MonitorFormat(Traits traits) : traits_{traits} {}

  [[nodiscard]] Traits traits() const override { return traits_; }

  void parse(TextChunk& chunk) const override {
    MonitorLine line;
    std::int64_t commands = 0;
    for (std::span<char> rest = chunk.text(); !rest.empty(); ++chunk.lines) {
      const std::span<char> text = rest.first(std::string_view{rest.data(), rest.size()}.find('\n'));
      rest = rest.subspan(text.size() + 1);
      if (!line.read(text)) {
        if (is_monitor_chatter({text.data(), text.size()})) continue;
        if (rest.empty() && chunk.is_cut) {
          chunk.tallies[cut_line_tally] = 1;
          break;
        }
        chunk.fault = R"(not a line of MONITOR output, such as 1700000000.000001 [0 10.0.0.1:6000] "GET" "key")";
        return;
      }
      if (line.database >= sim::max_databases) chunk.fault = "the database number is above the limit of 255";
      ++commands;
      const RecordedCommand* command = find_command(line.arguments[0].text);
      if (command == nullptr || !MonitorCommand{line, *command, chunk}.add_requests())
        ++chunk.tallies[printable_command(line.arguments[0].text)];
      if (!chunk.fault.empty()) return;
    }
    chunk.tallies[all_commands_tally] = commands;
  }

  /// Adding the same fields or members to a key again does not grow it.
  void review(TextChunk& chunk) override {
    chunk.marks.resize(chunk.requests.size());
    for (std::size_t i = 0; i < chunk.requests.size(); ++i) {
      sim::Request& request = chunk.requests[i];
      const auto key = static_cast<std::uint64_t>(key_in_database(request.key, request.database));
      std::uint8_t& deletions = deletions_[key % deletions_.size()];
      if (request.command == sim::Command::del || request.command == sim::Command::unlink) ++deletions;
      if (chunk.marks[i] == 0) continue;
      const std::uint64_t members = sim::scramble(key + chunk.marks[i] + deletions);
      std::uint32_t& seen = seen_members_[members % seen_members_.size()];
      const auto tag = static_cast<std::uint32_t>(members >> 32);
      if (request.command == sim::Command::append && seen == tag) request.command = sim::Command::update;
      seen = request.command == sim::Command::pop ? 0 : tag;
    }
  }

  [[nodiscard]] std::vector<std::string> notes(const std::map<std::string, std::int64_t>& tallies) const override {
    if (!tallies.contains(all_commands_tally)) return {};
    const std::int64_t commands = tallies.at(all_commands_tally);
    std::vector<std::pair<std::int64_t, std::string_view>> left_out;
    std::int64_t understood = commands;
    for (const auto& [name, count] : tallies)
      if (!name.starts_with(' ')) left_out.emplace_back(-count, name), understood -= count;
    std::ranges::sort(left_out);
    std::string note =
        fmt::format("{} of the {} commands were understood", percent_text(understood, commands), commands);
    for (std::size_t i = 0; i < std::min(left_out.size(), max_commands_named); ++i)
      note += fmt::format("{} {} ({})", i == 0 ? "; left out:" : ",", left_out[i].second,
                          percent_text(-left_out[i].first, commands));
    if (left_out.size() > max_commands_named) note += fmt::format(" and {} more", left_out.size() - max_commands_named);
    std::vector<std::string> notes{note + '.'};
    if (tallies.contains(cut_line_tally)) notes.emplace_back("The capture's last line is cut short, and was left out.");
    return notes;
  }

 private:
  Traits traits_;
  std::vector<std::uint8_t> deletions_ = std::vector<std::uint8_t>(1 << 16);  // Both by hash: a clash only forgets.
  std::vector<std::uint32_t> seen_members_ = std::vector<std::uint32_t>(1 << 18);
};

/// Where the first command starts, below any title or prompt.
std::optional<std::size_t> first_command(const TextSample& sample) {
  constexpr int max_lines_above = 50;
  std::string text = sample.text + std::string(text_padding, '\0');
  MonitorLine line;
  std::size_t start = 0;
  for (int number = 0; number < max_lines_above && start < sample.text.size(); ++number) {
    const std::size_t end = text.find('\n', start);
    if (line.read_head({&text[start], end - start}) != nullptr) return start;
    start = end + 1;
  }
  return std::nullopt;
}

bool is_monitor(InputFile& file, const TraceOptions& /*options*/) {
  const TextSample sample{file};
  return first_command(sample) || sample.text == "OK\n" || sample.text == "OK\r\n";
}

std::unique_ptr<TraceReader> open_monitor(const TraceInput& input) {
  const TextSample sample{input.file};
  const std::string_view above = std::string_view{sample.text}.substr(0, first_command(sample).value_or(0));
  input.file.skip(above.size());
  return read_text_trace(
      input, std::make_unique<MonitorFormat>(TextFormat::Traits{.skipped_lines = std::ranges::count(above, '\n'),
                                                                .line_end = sample.line_end,
                                                                .max_line_bytes = max_monitor_line_bytes}));
}

}  // namespace

const TraceFormat monitor_format{"monitor", is_monitor, open_monitor, Fills::recorded};

}  // namespace evictsim::workloads
