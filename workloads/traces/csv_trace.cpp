// The project's own CSV, and the two public formats that are CSV too: Twitter's and Meta's.
#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "sim/spelling.hpp"
#include "workloads/input_error.hpp"
#include "workloads/quantities.hpp"
#include "workloads/traces/cells.hpp"
#include "workloads/traces/commands.hpp"
#include "workloads/traces/csv_layout.hpp"
#include "workloads/traces/csv_splitter.hpp"
#include "workloads/traces/formats.hpp"

namespace evictsim::workloads {
namespace {

enum class Dialect : std::uint8_t { own, twitter, meta };

constexpr std::int64_t max_op_count = 1'000'000;
constexpr std::size_t twitter_width = 7;
constexpr RecordedCommand plain_get{.name = "get", .syntax = Syntax::key};

/// How databases and scripts export an empty cell.
bool is_null(std::string_view cell) {
  const std::string word = sim::lower_case(cell);
  return word == "null" || word == "none" || word == "\\n";
}

/// Turns the rows of one chunk into requests. Each step returns false once it has set the chunk's fault.
class CsvRows {
 public:
  CsvRows(const CsvLayout& layout, Dialect dialect, const TraceOptions& options, TextChunk& chunk)
      : layout_{layout},
        dialect_{dialect},
        options_{options},
        chunk_{chunk},
        splitter_{chunk.text(), layout.separator, dialect != Dialect::twitter},
        has_rare_columns_{std::any_of(&layout.places[static_cast<std::size_t>(Column::key_size)],
                                      layout.places.end() - 1,
                                      [](std::size_t place) { return place != CsvLayout::absent; })} {}

  void parse() {
    for (; !splitter_.is_done(); chunk_.lines = splitter_.lines) {
      width_ = splitter_.split_row();
      if (read_row()) [[likely]]
        continue;
      if (!is_decoration()) return;
      chunk_.fault.clear();
    }
    if (unsized_writes_ > 0) chunk_.tallies["unsized"] = unsized_writes_;
  }

 private:
  [[nodiscard]] std::string_view cell(Column column) const { return splitter_.cells[layout_.place(column)]; }

  [[gnu::cold]] bool fail(std::string_view cause) {
    chunk_.fault = cause;
    return false;
  }

  bool read_row() {
    if (width_ != layout_.width && !mend_width()) return false;
    const std::string_view key = cell(Column::key);
    if (key.empty() || key.size() > sim::max_key_bytes)
      return fail(key.empty() ? "the key is empty"
                              : fmt::format("the key is longer than the limit of {} bytes", sim::max_key_bytes));
    Duration time{};
    if (layout_.has(Column::time) && !read_time(time)) return false;
    const RecordedCommand* op = layout_.has(Column::op) ? find_command(cell(Column::op)) : &plain_get;
    if (op == nullptr)
      return fail(
          "op is not a command such as get, set, del or expire; to take every row for a read, use --column op=none");
    std::int64_t size = -1;
    if (layout_.has(Column::size) && !read_count(Column::size, sim::max_value_bytes, size)) return false;
    std::optional<Duration> ttl;
    if (layout_.has(Column::ttl) && !cell(Column::ttl).empty() && !read_ttl(*op, ttl)) return false;
    if (op->command == sim::Command::expire && !ttl) return fail("expire needs a ttl");
    if (op->syntax == Syntax::none) return true;

    if (op->syntax == Syntax::get_set || op->syntax == Syntax::get_del) [[unlikely]] {
      if (!add(key, time, plain_get, 0, std::nullopt)) return false;
    }
    return add(key, time, *op, size, ttl);
  }

  [[gnu::always_inline]] bool add(std::string_view key, Duration time, const RecordedCommand& op, std::int64_t size,
                                  std::optional<Duration> ttl) {
    sim::Request& request = chunk_.add(key, Instant{time});
    request.command = op.command;
    request.condition = op.condition;
    request.keep_ttl = op.keeps_ttl;
    request.value.type = op.type;
    request.ttl = ttl.value_or(Duration{});
    const bool is_read = op.command == sim::Command::get;
    if (size < 0) {
      // With a size column, a get that has none is a read that nobody refills.
      const bool takes_default = !is_read || (!layout_.has(Column::size) && options_.pair_fills != true);
      size = takes_default || options_.value_bytes ? options_.value_bytes.value_or(default_value_bytes) : 0;
      unsized_writes_ += op.command == sim::Command::set ? 1 : 0;
    }
    request.value.value_bytes = static_cast<std::uint32_t>(size);
    request.fill = is_read && size > 0;
    if (options_.ttl && !ttl && (request.fill || op.command == sim::Command::set)) request.ttl = *options_.ttl;
    if (options_.key_bytes) request.key_bytes = *options_.key_bytes;
    if (op.command > sim::Command::set && op.command < sim::Command::del) [[unlikely]]
      adjust_change(request);
    return !has_rare_columns_ || read_rare_columns(request);
  }

  void adjust_change(sim::Request& request) const {
    if (dialect_ == Dialect::twitter) request.condition = sim::Condition::if_present;  // As memcached has it.
    if (request.value.type == sim::ValueType::small_integer) request.value.value_bytes = 1;
    if (request.command == sim::Command::trim && !layout_.has(Column::elements)) request.value.elements = UINT32_MAX;
  }

  bool read_rare_columns(sim::Request& request) {
    const auto read = [this]<class Field>(Column column, std::int64_t max, Field& field) {
      std::int64_t number = field;
      const bool is_valid = !layout_.has(column) || read_count(column, max, number);
      field = static_cast<Field>(number);
      return is_valid;
    };
    std::uint32_t repeats = 1;
    if (!read(Column::key_size, sim::max_key_bytes, request.key_bytes) ||
        !read(Column::db, sim::max_databases - 1, request.database) ||
        !read(Column::elements, UINT32_MAX, request.value.elements) ||
        !read(Column::field_size, UINT8_MAX, request.value.field_bytes) ||
        !read(Column::op_count, max_op_count, repeats))
      return false;
    if (layout_.has(Column::op_count)) chunk_.repeats.push_back(std::max(repeats, 1U));
    if (!layout_.has(Column::type) || cell(Column::type).empty()) return true;
    const auto* type = std::ranges::find(value_type_names, sim::lower_case(cell(Column::type)));
    if (type == value_type_names.end())
      return fail(
          "value_type is not one of string, integer, small_integer, hash, list, set, integer_set and sorted_set");
    request.value.type = static_cast<sim::ValueType>(type - value_type_names.begin());
    return true;
  }

  bool read_time(Duration& time) {
    Decimal number;
    if (!layout_.has_dates && read_plain_decimal(cell(Column::time), layout_.decimal_mark, number)) [[likely]] {
      time = number.times(layout_.time_unit);
      if (time < max_recorded_time) return true;
    }
    return read_unusual_time(time);
  }

  [[gnu::noinline]] bool read_unusual_time(Duration& time) {
    const std::string_view text = cell(Column::time);
    std::optional<Duration> read;
    if (!layout_.has_dates) {
      read = read_span(text, layout_.time_unit);
    } else if (layout_.has(Column::date) && text.find(':') <= 2) {
      read = read_date(fmt::format("{} {}", cell(Column::date), text), layout_.day_first);
    } else {
      read = read_date(text, layout_.day_first);
      if (!read && text.find_first_of("-/:") == std::string_view::npos && text.ends_with('s'))
        read = read_span(text, 1s);
    }
    if (!read) return fail("time is neither a number of seconds, such as 12.5, nor a date like those before it");
    time = *read;
    return std::chrono::abs(time) < max_recorded_time ||
           fail("time is after the year 2100; if it is not in seconds, use --time-unit");
  }

  bool read_ttl(const RecordedCommand& op, std::optional<Duration>& ttl) {
    Decimal number;
    const bool is_plain = read_plain_decimal(cell(Column::ttl), layout_.decimal_mark, number);
    ttl = is_plain ? number.times(layout_.ttl_unit) : read_span(cell(Column::ttl), layout_.ttl_unit);
    if (!ttl && is_null(cell(Column::ttl))) return true;
    if (!ttl) return fail("ttl is not a number of seconds, such as 10; leave it empty for none");
    if (*ttl < 0s && op.command != sim::Command::expire) {
      if (*ttl != -layout_.ttl_unit) return fail("ttl is negative; leave it empty for none");
      ttl = 0s;  // -1 is how the TTL command says that there is none.
    }
    ttl = std::clamp(*ttl, Duration{}, max_recorded_ttl);
    return true;
  }

  [[gnu::noinline, nodiscard]] std::optional<Duration> read_span(std::string_view text, Duration unit) const {
    if (const std::optional<Decimal> number = read_decimal(text, layout_.decimal_mark)) return number->times(unit);
    try {
      return parse_duration(text);
    } catch (const std::invalid_argument&) {
      return std::nullopt;
    }
  }

  /// Leaves `count` alone if the cell is empty.
  bool read_count(Column column, std::int64_t max, std::int64_t& count) {
    const std::string_view text = cell(column);
    if (text.empty()) return true;
    const char* end = text.data();
    count = 0;
    take_digits(end, count);
    return (end == text.end() && count <= max) || read_unusual_count(column, max, count);
  }

  [[gnu::noinline]] bool read_unusual_count(Column column, std::int64_t max, std::int64_t& count) {
    std::optional<Decimal> number = read_decimal(cell(column), layout_.decimal_mark);
    try {
      if (!number) number = Decimal{.whole = parse_size(cell(column)).count};
    } catch (const std::invalid_argument&) {
      number.reset();
    }
    if (!number || number->billionths != 0 || number->whole < 0 || number->whole > max)
      return fail(fmt::format("{} is not a whole number from 0 to {}",
                              column_names[static_cast<std::size_t>(column)].name, max));
    count = number->whole;
    return true;
  }

  /// Accepts a row of another width where its meaning is plain.
  [[gnu::noinline]] bool mend_width() {
    auto& cells = splitter_.cells;
    if (width_ == 0) return fail("a quoted cell is never closed, or text follows its closing quote");
    if (width_ > max_csv_columns) return fail(fmt::format("the row has more than {} cells", max_csv_columns));
    if (width_ > layout_.width && dialect_ == Dialect::twitter) {  // Its keys may hold commas.
      const std::size_t extra = width_ - layout_.width;
      cells[1] = {cells[1].begin(), cells[1 + extra].end()};
      std::copy_n(&cells[2 + extra], twitter_width - 2, &cells[2]);
      return true;
    }
    if (width_ > layout_.width) {
      return std::all_of(&cells[layout_.width], &cells[width_], [](std::string_view text) { return text.empty(); }) ||
             fail(fmt::format("the row has {} cells, not {}; quote any cell that holds the separator", width_,
                              layout_.width));
    }
    if (chunk_.is_cut && splitter_.is_done()) return fail("the file ends in the middle of a row");
    std::fill(&cells[width_], &cells[layout_.width], std::string_view{});
    const RecordedCommand* op = layout_.has(Column::op) ? find_command(cell(Column::op)) : &plain_get;
    const bool needs_size = op == nullptr || op->command == sim::Command::get || op->command == sim::Command::set;
    const auto is_there = [this](Column column) { return !layout_.has(column) || layout_.place(column) < width_; };
    return (dialect_ == Dialect::own && is_there(Column::key) && (!needs_size || is_there(Column::size))) ||
           fail(fmt::format("the row has {} cells, not {}", width_, layout_.width));
  }

  /// A row that is not meant as a request: empty, a comment, the header again, or a spreadsheet's totals.
  [[nodiscard]] bool is_decoration() const {
    const auto cells = std::span{splitter_.cells}.first(std::min(width_, max_csv_columns));
    if (cells.empty()) return false;
    const std::string first = sim::lower_case(cells[0].substr(0, 16));
    return first.starts_with('#') || first.starts_with("```") || first == "total" ||
           std::ranges::all_of(cells, &std::string_view::empty) || std::ranges::equal(cells, layout_.header);
  }

  const CsvLayout& layout_;
  Dialect dialect_;
  const TraceOptions& options_;
  TextChunk& chunk_;
  CsvSplitter splitter_;
  bool has_rare_columns_;
  std::size_t width_ = 0;
  std::int64_t unsized_writes_ = 0;
};

class CsvFormat : public TextFormat {
 public:
  CsvFormat(CsvLayout layout, Dialect dialect, char line_end, const TraceOptions& options)
      : layout_{std::move(layout)}, dialect_{dialect}, line_end_{line_end}, options_{options} {}

  [[nodiscard]] Traits traits() const override {
    return {.skipped_lines = layout_.lines_before_rows,
            .line_end = line_end_,
            .has_times = layout_.has(Column::time),
            .has_sizes = layout_.has(Column::size),
            .spreads_seconds = dialect_ != Dialect::own && layout_.has(Column::time)};
  }

  [[nodiscard]] std::size_t whole_rows(std::string_view text) const override {
    return dialect_ == Dialect::twitter ? TextFormat::whole_rows(text)
                                        : CsvSplitter::whole_rows(text, layout_.separator);
  }

  void parse(TextChunk& chunk) const override { CsvRows{layout_, dialect_, options_, chunk}.parse(); }

  /// A clock that jumps back by half a day has passed midnight.
  void review(TextChunk& chunk) override {
    if (!layout_.lacks_days) return;
    chunk.earliest = never;
    for (sim::Request& request : chunk.requests) {
      if (previous_) request.at += std::chrono::round<std::chrono::days>(*previous_ - request.at);
      previous_ = request.at = std::clamp(request.at, Instant{-max_recorded_time}, Instant{max_recorded_time});
    }
  }

  [[nodiscard]] std::vector<std::string> notes(const std::map<std::string, std::int64_t>& tallies) const override {
    std::vector<std::string> notes;
    if (!options_.value_bytes && layout_.has(Column::size) && !tallies.empty())
      notes.push_back(
          fmt::format("Some writes have no size, so their values count as {} bytes; --value-size sets that.",

                      default_value_bytes));
    if (dialect_ == Dialect::meta)
      notes.emplace_back(
          "Meta's public traces hold one key in 100 or 125, so memory here is that share of the real cache's.");
    std::string unused;
    for (std::size_t place = 0; place < layout_.header.size() && dialect_ == Dialect::own; ++place)
      if (std::ranges::count(layout_.places, place) == 0 && !layout_.header[place].empty())
        unused += fmt::format("{}\"{}\"", unused.empty() ? "" : ", ", layout_.header[place].substr(0, 40));
    if (!unused.empty()) notes.push_back(fmt::format("Columns left unread: {}; --column gives one a meaning.", unused));
    return notes;
  }

 private:
  CsvLayout layout_;
  Dialect dialect_;
  char line_end_;
  const TraceOptions& options_;
  std::optional<Instant> previous_;
};

CsvLayout twitter_layout() {
  CsvLayout layout;
  layout.width = twitter_width;
  layout.place(Column::time) = 0;
  layout.place(Column::key) = 1;
  layout.place(Column::key_size) = 2;
  layout.place(Column::size) = 3;
  layout.place(Column::op) = 5;
  layout.place(Column::ttl) = 6;
  return layout;
}

bool is_twitter(InputFile& file, const TraceOptions& options) {
  const TextSample sample{file};
  std::string text = sample.text + std::string(text_padding, '\0');
  CsvSplitter splitter{{text.data(), sample.text.size()}, ',', false};
  std::size_t width = 1;
  while (width == 1 && splitter.cells[0].empty() && !splitter.is_done()) width = splitter.split_row();
  if (!options.columns.empty() || width < twitter_width || width > max_csv_columns) return false;
  const auto is_number = [&](std::size_t place) { return read_decimal(splitter.cells[place], '.').has_value(); };
  return is_number(0) && is_number(width - 5) && is_number(width - 4) &&
         find_command(splitter.cells[width - 2]) != nullptr && is_number(width - 1);
}

bool is_meta(InputFile& file, const TraceOptions& options) {
  const std::optional<CsvLayout> layout = find_csv_layout(TextSample{file}, options);
  return layout && layout->has(Column::op_count) && layout->has(Column::op) && layout->has(Column::size);
}

bool is_csv(InputFile& file, const TraceOptions& options) {
  return find_csv_layout(TextSample{file}, options).has_value();
}

template <Dialect dialect>
std::unique_ptr<TraceReader> open_csv(const TraceInput& input) {
  const TextSample sample{input.file};
  std::optional<CsvLayout> layout =
      dialect == Dialect::twitter ? twitter_layout() : find_csv_layout(sample, input.options);
  if (!layout)
    throw InputError{
        input.file.name(), 1,
        "no header row has a key column; name it with --column key=NAME, or by its number with --column key=1"};
  if (dialect != Dialect::twitter) settle_csv_layout(*layout, sample, input);
  std::size_t header_bytes = 0;
  for (std::int64_t line = 0; line < layout->lines_before_rows; ++line)
    header_bytes = sample.text.find('\n', header_bytes) + 1;
  input.file.skip(header_bytes);
  return read_text_trace(input, std::make_unique<CsvFormat>(*layout, dialect, sample.line_end, input.options));
}

}  // namespace

const TraceFormat csv_format{"csv", is_csv, open_csv<Dialect::own>};
const TraceFormat twitter_format{"twitter", is_twitter, open_csv<Dialect::twitter>, Fills::recorded_sized};
const TraceFormat meta_format{"meta", is_meta, open_csv<Dialect::meta>, Fills::recorded_sized};

}  // namespace evictsim::workloads
