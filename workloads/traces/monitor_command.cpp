#include "workloads/traces/monitor_command.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "sim/packed_integers.hpp"
#include "workloads/plain_numbers.hpp"
#include "workloads/traces/cells.hpp"
#include "workloads/traces/fill_pairing.hpp"

namespace evictsim::workloads {
namespace {

bool is_word(const MonitorArgument& argument, std::string_view word) { return is_spelling_of(argument.text, word); }

std::optional<std::int64_t> integer_of(const MonitorArgument& argument) { return server_integer(argument.text); }

/// A bound that starts with "(" leaves out the score itself, so it moves a step towards `inside`.
std::optional<double> score_of(const MonitorArgument& argument, double inside = 0) {
  std::string_view text = argument.text;
  const bool is_open = text.starts_with('(');
  if (is_open) text.remove_prefix(1);
  if (text.starts_with('+')) text.remove_prefix(1);
  const std::optional<double> score = plain_number<double>(text);
  if (!score || std::isnan(*score)) return std::nullopt;
  return is_open ? std::nextafter(*score, inside) : *score;
}

/// In the compact form a whole score is an integer of the fewest bytes that hold it, and any other is text.
std::size_t packed_score_bytes(double score) {
  constexpr std::size_t longest_text = 18;
  if (score != std::trunc(score) || std::abs(score) > 0x1p52)
    return 2 + std::min(fmt::formatted_size("{}", score), longest_text);
  const auto holds = [whole = static_cast<std::int64_t>(score)](const sim::PackedInteger& width) {
    return whole >= width.least && whole <= width.most;
  };
  return std::ranges::find_if(sim::packed_integers, holds)->bytes;
}

sim::ValueShape string_shape(const MonitorArgument& value) {
  return {.value_bytes = value.size, .type = string_type(integer_of(value))};
}

std::uint32_t element_count(std::int64_t count) {
  return static_cast<std::uint32_t>(std::clamp<std::int64_t>(count, 0, UINT32_MAX));
}

/// Turns one command into requests.
class MonitorCommand {
 public:
  MonitorCommand(MonitorLine& line, const RecordedCommand& command, TextChunk& chunk)
      : line_{line}, arguments_{std::span{line.arguments}.subspan(1)}, command_{command}, chunk_{chunk} {}

  bool add_requests() {
    const std::size_t count = arguments_.size();
    if (count == 0 && command_.syntax > Syntax::flush) return false;
    switch (command_.syntax) {
      case Syntax::none: return true;
      case Syntax::flush: return add_request(line_.arguments[0].text.substr(0, 0)), true;
      case Syntax::key:
        if (command_.name == "pfadd") ++chunk_.tallies["the growth from PFADD"];
        return add(0).value.value_bytes = 1, true;
      case Syntax::keys: return add_each(0, count);
      case Syntax::keys_timeout: return add_each(0, count - 1);
      case Syntax::counted_keys: return add_each(1, end_of_counted_keys(0));
      case Syntax::value: return count == 2 && add_value(0, 1);
      case Syntax::set: return count >= 2 && add_set();
      case Syntax::time_value: return count == 3 && add_timed_value();
      case Syntax::key_values: return count % 2 == 0 && add_key_values();
      case Syntax::get_set: return count == 2 && add_read_before_write() && add_value(0, 1);
      case Syntax::get_del: return add_read() && add_each(0, 1);
      case Syntax::get_expire: return add_get_expire();
      case Syntax::time: return count >= 2 && add_expire();
      case Syntax::offset_value: return count == 3 && add_reaching(1, arguments_[2].size);
      case Syntax::bit_offset: return count == 3 && add_reaching(8, 1);
      case Syntax::bit_fields: return add_bit_fields();
      case Syntax::members: return count >= 2 && add_elements(1, 1);
      case Syntax::field_values: return count >= 3 && count % 2 == 1 && add_elements(2, 2);
      case Syntax::scored_members: return add_scored_members();
      case Syntax::last_member: return count >= 3 && add_elements(count - 1, 1);
      case Syntax::count:
        return add(0).value.elements = element_count(count > 1 ? integer_of(arguments_[1]).value_or(0) : 1), true;
      case Syntax::range:
      case Syntax::rank_range: return count == 3 && add_range();
      case Syntax::score_range: return count == 3 && add_score_range();
      case Syntax::move: return count >= 2 && add_move();
      case Syntax::rename: return count == 2 && add_copy(sim::Command::del, 0, 1, 1);
      case Syntax::copy: return add_key_copy();
      case Syntax::store: return add_copy(sim::Command::get, 1, count, 0);
      case Syntax::counted_store: return count >= 3 && add_copy(sim::Command::get, 2, end_of_counted_keys(1), 0);
      case Syntax::range_store: return count >= 2 && add_copy(sim::Command::get, 1, 2, 0);
      case Syntax::stream_add: return add_stream_entry();
      case Syntax::stream_trim: return add_stream_trim(1);
      case Syntax::stream_read: return add_stream_reads();
    }
    return false;
  }

 private:
  sim::Request& add(std::size_t key) { return add_request(arguments_[key].unescaped()); }

  sim::Request& add_request(std::string_view text) {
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

  [[nodiscard]] std::size_t end_of_counted_keys(std::size_t place) const {
    const std::size_t first = place + 1;
    return first + std::min<std::size_t>(integer_of(arguments_[place]).value_or(0), arguments_.size() - first);
  }

  [[nodiscard]] bool has_word(std::size_t place, std::string_view word) const {
    return place < arguments_.size() && is_word(arguments_[place], word);
  }

  bool add_read() { return add(0).command = sim::Command::get, true; }
  bool add_read_before_write() { return add_read(), mark_as_part_of_write(chunk_.requests.back()), true; }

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
    if (reads) add_read_before_write();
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
    add(0).keep_ttl = has_word(2, "nx");  // Only pairing can tell if it has one.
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

  /// A write at an offset, which makes the string at least that long.
  bool add_reaching(std::int64_t offsets_per_byte, std::uint32_t bytes) {
    const std::int64_t start = integer_of(arguments_[1]).value_or(-offsets_per_byte) / offsets_per_byte;
    if (start < 0 || start > sim::max_value_bytes - bytes) return false;
    return add(0).value.value_bytes = static_cast<std::uint32_t>(start) + bytes, true;
  }

  bool add_bit_fields() {
    std::int64_t end = 0;
    for (std::size_t place = 1; place + 2 < arguments_.size(); ++place) {
      if (!has_word(place, "set") && !has_word(place, "incrby")) continue;
      const std::string_view type = arguments_[place + 1].text;
      const std::string_view offset = arguments_[place + 2].text;
      const std::int64_t bits = plain_number<std::uint8_t>(type.substr(type.empty() ? 0 : 1)).value_or(0);
      const bool counts_fields = offset.starts_with('#');
      const std::int64_t start = plain_number<std::uint32_t>(offset.substr(counts_fields ? 1 : 0)).value_or(0);
      end = std::max(end, start * (counts_fields ? bits : 1) + bits);
    }
    if (end == 0) return add_read();
    return add(0).value.value_bytes =
               static_cast<std::uint32_t>(std::min<std::int64_t>((end + 7) / 8, sim::max_value_bytes)),
           true;
  }

  /// Every `step`th argument from `first` is an element; a hash has its field just before.
  bool add_elements(std::size_t first, std::size_t step) {
    const bool has_fields = command_.syntax == Syntax::field_values;
    std::uint64_t names = 0;
    std::size_t bytes = 0;
    std::size_t field_bytes = 0;
    std::uint32_t count = 0;
    std::optional<double> score;
    std::uint32_t integer_width = command_.type == sim::ValueType::set ? 2 : 0;
    for (std::size_t place = first; place < arguments_.size(); place += step, ++count) {
      const MonitorArgument& name = arguments_[has_fields ? place - 1 : place];
      if (command_.type != sim::ValueType::list) names += static_cast<std::uint64_t>(key_id(name.text));
      bytes += arguments_[place].size;
      if (has_fields) field_bytes += name.size;
      if (command_.syntax == Syntax::scored_members) {
        score = score_of(arguments_[place - 1]);
        field_bytes += packed_score_bytes(score.value_or(0));
      }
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
    if (names == 0) return true;
    MemberChange& change = chunk_.member_changes.emplace_back(chunk_.requests.size() - 1, names);
    if (count == 1) change.score = score;
    return true;
  }

  bool add_scored_members() {
    std::size_t score = 1;
    bool only_updates = false;
    bool increments = command_.name == "zincrby";
    for (; score < arguments_.size(); ++score) {
      const auto is_option = [&](std::string_view option) { return is_word(arguments_[score], option); };
      if (std::ranges::none_of(std::array{"nx", "xx", "gt", "lt", "ch", "incr"}, is_option)) break;
      only_updates = only_updates || is_option("xx");
      increments = increments || is_option("incr");
    }
    if (score == arguments_.size() || (arguments_.size() - score) % 2 != 0) return false;
    add_elements(score + 1, 2);
    if (increments && !chunk_.member_changes.empty()) chunk_.member_changes.back().score.reset();
    // A sum outgrows its first step.
    std::uint8_t& score_bytes = chunk_.requests.back().value.field_bytes;
    if (increments) score_bytes = std::max(score_bytes, sim::unknown_score_bytes);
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

  bool add_score_range() {
    const std::optional<double> lowest = score_of(arguments_[1], HUGE_VAL);
    const std::optional<double> highest = score_of(arguments_[2], -HUGE_VAL);
    if (!lowest || !highest) return false;
    add(0);
    chunk_.member_changes.push_back(
        {.request = chunk_.requests.size() - 1, .score = lowest, .highest_score = *highest});
    return true;
  }

  /// Reads or deletes the sources, from `first` to `end`, and writes the destination.
  bool add_copy(sim::Command on_sources, std::size_t first, std::size_t end, std::size_t destination) {
    if (first >= end) return false;
    for (std::size_t key = first; key < end; ++key) {
      sim::Request& source = add(key);
      source.command = on_sources;
      source.condition = sim::Condition::always;
      if (key == first) mark_as_source_of_copy(source);
    }
    add(destination).value.value_bytes = default_value_bytes;
    return true;
  }

  bool add_key_copy() {
    const bool replaces = has_word(2, "replace");
    if (arguments_.size() != (replaces ? 3 : 2)) return false;
    add_copy(sim::Command::get, 0, 1, 1);
    if (replaces) chunk_.requests.back().condition = sim::Condition::always;
    return true;
  }

  /// Where the number is, after MAXLEN or MINID at `place`.
  [[nodiscard]] std::size_t stream_bound_after(std::size_t place) const {
    return place + (has_word(place + 1, "~") || has_word(place + 1, "=") ? 2 : 1);
  }

  bool add_stream_trim(std::size_t place) {
    const std::size_t bound = stream_bound_after(place);
    if (!has_word(place, "maxlen") || bound >= arguments_.size()) return false;
    const std::optional<std::int64_t> length = integer_of(arguments_[bound]);
    if (!length) return false;
    sim::Request& request = add(0);
    request.command = sim::Command::trim;
    request.value.elements = element_count(*length);
    return true;
  }

  bool add_stream_entry() {
    // An entry holds its flags, its id as two differences and its length, and shares its field names with its block.
    constexpr std::size_t entry_bytes = 8;
    constexpr std::size_t bytes_around_value = 2;
    const bool needs_stream = has_word(1, "nomkstream");
    const std::size_t option = needs_stream ? 2 : 1;
    std::size_t id = option;
    if (has_word(option, "maxlen") || has_word(option, "minid")) id = stream_bound_after(option) + 1;
    if (has_word(id, "limit")) id += 2;
    if (id + 2 >= arguments_.size()) return false;
    std::size_t bytes = entry_bytes;
    for (std::size_t value = id + 2; value < arguments_.size(); value += 2)
      bytes += arguments_[value].size + bytes_around_value;
    sim::Request& request = add(0);
    request.value.value_bytes = static_cast<std::uint32_t>(std::min<std::size_t>(bytes, sim::max_element_bytes));
    if (needs_stream) request.condition = sim::Condition::if_present;
    add_stream_trim(option);
    if (has_word(option, "minid")) ++chunk_.tallies["the MINID of XADD"];
    return true;
  }

  bool add_stream_reads() {
    std::size_t first = 1;
    while (first < arguments_.size() && !has_word(first - 1, "streams")) ++first;
    return add_each(first, first + (arguments_.size() - first) / 2);
  }

  bool add_move() {
    if (sim::Request& pop = add(0); command_.type == sim::ValueType::list) mark_as_source_of_copy(pop);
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

}  // namespace

bool add_monitor_command(MonitorLine& line, const RecordedCommand& command, TextChunk& chunk) {
  return MonitorCommand{line, command, chunk}.add_requests();
}

}  // namespace evictsim::workloads
