// The project's own CSV, and the two public formats that are CSV too: Twitter's and Meta's.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "workloads/traces/csv_advice.hpp"
#include "workloads/traces/csv_rows.hpp"
#include "workloads/traces/csv_splitter.hpp"
#include "workloads/traces/formats.hpp"
#include "workloads/traces/twitter_layout.hpp"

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
            .spreads_seconds = dialect_ != Dialect::own && layout_.has(Column::time),
            .may_run_backwards = layout_.has(Column::time)};
  }

  [[nodiscard]] std::size_t whole_rows(std::string_view text) const override {
    return layout_.has_quotes ? CsvSplitter::whole_rows(text, layout_.separator) : TextFormat::whole_rows(text);
  }

  void parse(TextChunk& chunk) const override { parse_csv_rows(layout_, dialect_, options_, chunk); }

  /// A clock that jumps back by half its period has come round.
  void review(TextChunk& chunk) override {
    if (!layout_.clock_period) return;
    chunk.earliest = never;
    for (sim::Request& request : chunk.requests) {
      if (previous_)
        request.at += *layout_.clock_period *
                      std::llround(to_seconds(*previous_ - request.at) / to_seconds(*layout_.clock_period));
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
    for (const Column column : layout_.guessed)
      notes.push_back(fmt::format("The column \"{0}\" was taken for {1}; --column {1}=none leaves it unread.",
                                  layout_.header[layout_.place(column)].substr(0, 40),
                                  column_names[std::to_underlying(column)].name));
    std::string unused;
    for (std::size_t place = 0; place < layout_.header.size() && dialect_ == Dialect::own; ++place)
      if (!std::ranges::contains(layout_.places, place) && !layout_.header[place].empty())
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

bool is_twitter(InputFile& file, const TraceOptions& options) {
  const TextSample sample{file};
  return options.columns.empty() && find_twitter_layout(sample) && !find_csv_layout(sample, options);
}

bool is_meta(InputFile& file, const TraceOptions& options) {
  const std::optional<CsvLayout> layout = find_csv_layout(TextSample{file}, options);
  const auto has = [&](Column column) { return layout->has(column); };
  return layout && std::ranges::all_of(std::array{Column::op_count, Column::op, Column::size, Column::key_size}, has) &&
         (!has(Column::time) || std::ranges::contains(layout->header, "op_time"));
}

bool is_csv(InputFile& file, const TraceOptions& options) {
  const TextSample sample{file};
  return !looks_like_json(sample.text) && find_csv_layout(sample, options);
}

template <Dialect dialect>
std::unique_ptr<TraceReader> open_csv(const TraceInput& input) {
  const TextSample sample{input.file};
  std::optional<CsvLayout> layout = dialect == Dialect::twitter ? find_twitter_layout(sample).value_or(twitter_layout())
                                                                : find_csv_layout(sample, input.options);
  if (!layout) refuse_keyless_table(input.file);
  settle_csv_layout(*layout, sample, input);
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
