#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <stdexcept>

#include "sim/spelling.hpp"
#include "workloads/input_error.hpp"
#include "workloads/quantities.hpp"
#include "workloads/traces/csv_layout.hpp"
#include "workloads/traces/formats.hpp"
#include "workloads/traces/trace.hpp"

namespace evictsim::workloads {
namespace {

constexpr std::size_t max_family_patterns = 2000;

/// The position of `text` among the words, in any letter case.
std::size_t choose_word(std::string_view text, const std::vector<std::string_view>& words) {
  const auto found = std::ranges::find(words, sim::lower_case(text), sim::lower_case);
  if (found == words.end())
    throw std::invalid_argument{fmt::format("unknown \"{}\"; {}", text, sim::suggest(text, words))};
  return found - words.begin();
}

std::pair<std::string_view, std::string_view> split_assignment(std::string_view text, std::string_view example) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos || equals == 0 || equals + 1 == text.size())
    throw std::invalid_argument{fmt::format("expected something like {}", example)};
  return {text.substr(0, equals), text.substr(equals + 1)};
}

Duration parse_recorded_ttl(std::string_view text) {
  return sim::lower_case(text) == "none" ? Duration{} : parse_duration(text);
}

std::int64_t parse_size_up_to(std::string_view text, std::int64_t max) {
  const std::int64_t size = parse_size(text).count;
  if (size < 1 || size > max) throw std::invalid_argument{fmt::format("expected 1 to {} bytes", max)};
  return size;
}

void set_change_field(FamilyChange& change, std::string_view field, std::string_view text) {
  const std::vector<std::string_view> fields{"ttl", "ttl_scale", "ttl_jitter", "jitter_direction", "size_scale"};
  field = fields[choose_word(field, fields)];
  if (field == "ttl") change.ttl = parse_recorded_ttl(text);
  if (field == "ttl_scale") change.ttl_scale = parse_number(text, 1e-6, 1e6);
  if (field == "size_scale") change.size_scale = parse_number(text, 1e-6, 1e6);
  if (field == "ttl_jitter") change.jitter = parse_jitter(text);
  if (field == "jitter_direction")
    change.jitter_direction =
        static_cast<JitterDirection>(choose_word(text, {std::from_range, jitter_direction_names}));
}

FamilyChange& change_of(TraceOptions& options, std::string_view family) {
  const auto found = std::ranges::find(options.changes, family, &FamilyChange::family);
  return found != options.changes.end() ? *found
                                        : options.changes.emplace_back(FamilyChange{.family = std::string{family}});
}

std::vector<std::string_view> trace_format_names() {
  return {std::from_range, trace_formats | std::views::transform(&TraceFormat::name)};
}

void set_trace_format(TraceOptions& options, std::string_view text) {
  const std::vector<std::string_view> names = trace_format_names();
  options.format = names[choose_word(text, names)];
}

void add_columns(TraceOptions& options, std::string_view text) {
  while (!text.empty()) {
    const std::string_view item = text.substr(0, text.find(','));
    const auto [column, name] = split_assignment(item, "key=object_id");
    options.columns[std::string{column_names[choose_word(column, sim::names_of(column_names))].name}] = name;
    text.remove_prefix(std::min(text.size(), item.size() + 1));
  }
}

void add_family_pattern(TraceOptions& options, std::string_view text) {
  const auto [name, glob] = split_assignment(text, "cart='user:*:cart'");
  if (options.patterns.size() == max_family_patterns)
    throw std::invalid_argument{fmt::format("more than the limit of {} patterns", max_family_patterns)};
  options.patterns.push_back({std::string{name}, std::string{glob}});
}

void add_rewrite(TraceOptions& options, std::string_view text) {
  const auto [name, value] = split_assignment(text, "session.ttl=30m");
  const std::size_t dot = name.rfind('.');
  set_change_field(change_of(options, dot == std::string_view::npos ? "*" : name.substr(0, dot)), name.substr(dot + 1),
                   value);
}

}  // namespace

void TraceFlag::set(TraceOptions& options, std::string_view text) const {
  blaming(fmt::format("--{}", name), [&] { assign(options, text); });
}

std::span<const TraceFlag> trace_flags() {
  using Text = std::string_view;
  static const std::string format_help =
      fmt::format("{}; recognised if left out", fmt::join(trace_format_names(), ", "));
  static const std::array rows{
      TraceFlag{"trace-format", "NAME", format_help, set_trace_format},
      TraceFlag{"column", "FIELD=NAME",
                "The CSV column of time, op, key, size, ttl...: a name, a number from 1, or none", add_columns, true},
      TraceFlag{"time-unit", "UNIT",
                "Of a CSV's times: s, ms, us, ns or a spreadsheet's days; Unix times are told by their size",
                [](TraceOptions& o, Text t) {
                  o.time_unit =
                      std::array<Duration, 5>{1s, 1ms, 1us, 1ns, 24h}[choose_word(t, {"s", "ms", "us", "ns", "days"})];
                }},
      TraceFlag{"ttl-unit", "UNIT", "Of a CSV's TTLs: s, ms, or command for ms on PSETEX and PEXPIRE and s on the rest",
                [](TraceOptions& o, Text t) {
                  o.ttl_unit = std::array<Duration, 3>{1s, 1ms, 0s}[choose_word(t, {"s", "ms", "command"})];
                }},
      TraceFlag{"date-order", "ORDER", "Whether 01/02/24 is dmy, mdy or ymd",
                [](TraceOptions& o, Text t) {
                  o.date_order = static_cast<DateOrder>(choose_word(t, {"mdy", "dmy", "ymd"}));
                }},
      TraceFlag{"decimal-mark", "MARK", "Whether a CSV's decimals follow a point or a comma",
                [](TraceOptions& o, Text t) { o.decimal_mark = choose_word(t, {"point", "comma"}) == 0 ? '.' : ','; }},
      TraceFlag{"rate", "N", "Requests per second, for a trace without times (default 10000)",
                [](TraceOptions& o, Text t) { o.rate = parse_number(t, 1e-3, 1e9); }},
      TraceFlag{"value-size", "SIZE", "The size of values that the trace gives none for (default 100)",
                [](TraceOptions& o, Text t) { o.value_bytes = parse_size_up_to(t, sim::max_value_bytes); }},
      TraceFlag{"key-size", "SIZE", "The size of keys that are only ids (default 12 in oracleGeneral)",
                [](TraceOptions& o, Text t) { o.key_bytes = parse_size_up_to(t, sim::max_key_bytes); }},
      TraceFlag{"ttl", "TIME", "The TTL of writes and refills that the trace gives none for",
                [](TraceOptions& o, Text t) { o.ttl = parse_recorded_ttl(t); }},
      TraceFlag{"fills", "MODE", "paired leaves recorded refills to simulated misses; literal replays them",
                [](TraceOptions& o, Text t) { o.pair_fills = choose_word(t, {"paired", "literal"}) == 0; }},
      TraceFlag{"fill-window", "TIME", "How soon after a read a write counts as its refill (default 1s)",
                [](TraceOptions& o, Text t) { o.fill_window = parse_duration(t); }},
      TraceFlag{"trace-start", "WHEN",
                "recorded keeps a trace's place on its dump's clock; dump starts it as the dump is saved",
                [](TraceOptions& o, Text t) { o.restart_clock = choose_word(t, {"recorded", "dump"}) == 1; }},
      TraceFlag{"family", "NAME=GLOB", "Name the recorded keys that match a pattern: cart='user:*:cart'",
                add_family_pattern, true},
      TraceFlag{"rewrite", "FAMILY.FIELD=VALUE",
                "What if a recorded family had another ttl, ttl_scale, ttl_jitter, jitter_direction or size_scale?",
                add_rewrite, true},
      TraceFlag{"scale-traffic", "FACTOR", "What if the same requests came this many times as fast?",
                [](TraceOptions& o, Text t) { o.traffic_scale = parse_number(t, 1e-3, 1e6); }},
  };
  return rows;
}

}  // namespace evictsim::workloads
