// The project's own CSV, and the two public formats that are CSV too: Twitter's and Meta's.
#include <fmt/core.h>

#include <algorithm>

#include "workloads/traces/cells.hpp"
#include "workloads/traces/commands.hpp"
#include "workloads/traces/csv_advice.hpp"
#include "workloads/traces/csv_rows.hpp"
#include "workloads/traces/csv_splitter.hpp"
#include "workloads/traces/formats.hpp"

namespace evictsim::workloads {
namespace {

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

  void parse(TextChunk& chunk) const override { parse_csv_rows(layout_, dialect_, options_, chunk); }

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
      notes.push_back(fmt::format(
          "Some writes have no size, so their values count as {} bytes; --value-size sets that.", default_value_bytes));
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
  if (!layout) refuse_keyless_table(input.file);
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
