#include "workloads/traces/text_trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "workloads/input_error.hpp"
#include "workloads/traces/family_table.hpp"
#include "workloads/traces/read_ahead.hpp"
#include "workloads/traces/reversal.hpp"
#include "workloads/traces/time_order.hpp"

namespace evictsim::workloads {
namespace {

constexpr std::size_t text_sample_bytes = 64 << 10;
constexpr std::size_t lines_per_chunk = 4096;
constexpr std::size_t min_chunk_bytes = 8 << 10;
constexpr std::size_t max_chunk_bytes = 256 << 10;
constexpr std::size_t max_tallies = 500;

/// Sorting would make such a row the start of the trace.
bool has_stray_time(const TextChunk& chunk) {
  const auto is_far_later = [&](const sim::Request& request) { return request.at - 30 * 24h > chunk.earliest; };
  return chunk.requests.size() > 2 && is_far_later(chunk.requests.back()) && is_far_later(chunk.requests.front()) &&
         std::ranges::count_if(chunk.requests, std::not_fn(is_far_later)) == 1;
}

/// Cuts a file into chunks that depend on its content alone, parses them in parallel, and takes them in order.
class TextTrace : public TraceReader {
 public:
  TextTrace(const TraceInput& input, std::unique_ptr<TextFormat> format)
      : input_{input}, format_{std::move(format)}, traits_{format_->traits()}, line_{traits_.skipped_lines + 1} {
    const std::string_view start = input.file.peek(min_chunk_bytes).substr(0, min_chunk_bytes);
    const std::size_t line_bytes = start.size() / (std::ranges::count(start, traits_.line_end) + 1);
    chunk_bytes_ = std::clamp(line_bytes * lines_per_chunk, min_chunk_bytes, max_chunk_bytes);
    for (TextChunk& chunk : chunks_) {
      chunk.needs_slots = input.options.needs_slots;
      chunk.families = input.keys.snapshot();
    }
  }

  std::span<sim::Request> next() override {
    while (!order_.is_full() && advance()) {
    }
    return order_.take();
  }

  [[nodiscard]] bool lacks_sizes() const override { return !traits_.has_sizes && !input_.options.value_bytes; }

  [[nodiscard]] std::vector<std::string> notes() const override {
    std::vector<std::string> notes = format_->notes(tallies_);
    if (!traits_.has_times && !input_.options.rate)
      notes.push_back(fmt::format("The trace has no times, so it runs at {} requests a second; --rate sets that.",
                                  default_trace_rate));
    if (order_.moved() > 0)
      notes.push_back(fmt::format("{} requests were too far out of order to sort, and ran late.", order_.moved()));
    return notes;
  }

 private:
  bool load(TextChunk& chunk) {
    chunk.fault.clear();
    chunk.is_cut = chunk.is_last = false;
    if (chunk.buffer.size() > 4 * max_chunk_bytes) chunk.buffer = std::string{}, chunk.buffer.shrink_to_fit();
    std::size_t size = partial_row_.size();
    for (std::size_t wanted = size + chunk_bytes_;; wanted = std::min(wanted * 2, traits_.max_line_bytes + 1)) {
      if (chunk.buffer.size() <= wanted + text_padding) chunk.buffer.resize(wanted + 1 + text_padding);
      std::ranges::copy(std::exchange(partial_row_, {}), chunk.buffer.begin());
      const std::span<char> room{&chunk.buffer[size], wanted - size};
      size += input_.file.read(room);
      if (traits_.line_end != '\n') std::ranges::replace(room, traits_.line_end, '\n');
      if (size < wanted) break;
      chunk.size = format_->whole_rows({chunk.buffer.data(), size});
      if (chunk.size > 0) {
        partial_row_.assign(chunk.buffer, chunk.size, size - chunk.size);
        return true;
      }
      if (size > traits_.max_line_bytes) {
        chunk.fault = fmt::format("the line is longer than the limit of {} MB, or a quote is never closed",
                                  traits_.max_line_bytes >> 20);
        return true;
      }
    }
    if (was_piped_input_ended()) size = format_->whole_rows({chunk.buffer.data(), size});
    chunk.is_cut = size > 0 && chunk.buffer[size - 1] != '\n';
    if (chunk.is_cut) chunk.buffer[size++] = '\n';
    chunk.size = size;
    chunk.is_last = true;
    return size > 0;
  }

  void parse(TextChunk& chunk) const {
    chunk.lines = 0;
    chunk.earliest = never;
    chunk.requests.clear();
    chunk.repeats.clear();
    chunk.pairs.clear();
    chunk.member_changes.clear();
    chunk.tallies.clear();
    chunk.undecided_keys.clear();
    if (chunk.fault.empty()) format_->parse(chunk);
  }

  /// Passes some more requests to `order_`. False at the end.
  bool advance() {
    if (reversal_.has_next()) {
      auto [requests, line, pairs] = reversal_.next();
      refuse_if_too_late(std::ranges::min_element(requests, {}, &sim::Request::at)->at, line);
      return sort_in(requests), true;
    }
    if (repeating_ == nullptr) {
      const std::optional<std::size_t> slot = read_ahead_.next();
      if (!slot) return reversal_.note_end(), reversal_.has_next();
      TextChunk& chunk = chunks_[*slot];
      review(chunk);
      if (chunk.repeats.empty()) return pass_on(chunk.requests, chunk.pairs), true;
      repeating_ = &chunk;
      repeated_rows_ = 0;
    }
    while (expanded_.size() < lines_per_chunk && repeated_rows_ < repeating_->repeats.size()) {
      expanded_.push_back(repeating_->requests[repeated_rows_]);
      if (--repeating_->repeats[repeated_rows_] == 0) ++repeated_rows_;
    }
    if (repeated_rows_ == repeating_->repeats.size()) repeating_ = nullptr;
    return pass_on(expanded_), true;
  }

  void refuse_if_too_late(Instant time, std::int64_t line) const {
    if (time < order_.passed() && order_.passed() - time > max_lateness)
      throw InputError{input_.file.name(), line,
                       fmt::format("time goes back by more than {:.0f} s; sort the file by time",
                                   to_seconds(order_.passed() - time))};
  }

  void review(TextChunk& chunk) {
    if (!chunk.fault.empty()) throw InputError{input_.file.name(), line_ + chunk.lines, chunk.fault};
    format_->review(chunk);
    if (traits_.has_times) refuse_if_too_late(chunk.earliest, line_ + chunk.earliest_line);
    if (traits_.has_times && has_stray_time(chunk))
      throw InputError{input_.file.name(), line_ + chunk.earliest_line,
                       "the time is over a month before those around it; mend or remove the row"};
    earliest_line_ = line_ + chunk.earliest_line;
    line_ += chunk.lines;
    if (!chunk.undecided_keys.empty()) {
      input_.keys.learn(chunk.undecided_keys);
      auto key = chunk.undecided_keys.begin();
      for (sim::Request& request : chunk.requests)
        if (request.family == FamilyTable::undecided) request.family = input_.keys.family_of(*key++);
      chunk.families = input_.keys.snapshot();
    }
    for (const auto& [name, count] : chunk.tallies)
      if (tallies_.size() < max_tallies || tallies_.contains(name)) tallies_[name] += count;
  }

  void pass_on(std::vector<sim::Request>& requests, const std::vector<std::uint32_t>& pairs = {}) {
    if (!traits_.may_run_backwards || !reversal_.is_holding()) return sort_in(requests);
    reversal_.add({std::exchange(requests, {}), earliest_line_, pairs});
    if (reversal_.is_past_limit())
      throw InputError{input_.file.name(), line_,
                       fmt::format("the newest row is first, and there are more than the limit of {} million to turn "
                                   "round; export them oldest first",
                                   Reversal::max_requests / 1'000'000)};
  }

  void sort_in(std::vector<sim::Request>& requests) {
    if (!traits_.has_times) {
      const double step_ns = 1e9 / input_.options.rate.value_or(default_trace_rate);
      if (static_cast<double>(untimed_rows_ + std::ssize(requests)) * step_ns >
          static_cast<double>(max_recorded_time.count()))
        throw InputError{"--rate", "is so low that the trace would last for centuries"};
      for (sim::Request& request : requests)
        request.at = Instant{Duration{static_cast<std::int64_t>(static_cast<double>(untimed_rows_++) * step_ns)}};
    } else if (!std::ranges::is_sorted(requests, {}, &sim::Request::at)) {
      std::ranges::stable_sort(requests, {}, &sim::Request::at);
    }
    order_.add(requests);
  }

  TraceInput input_;
  std::unique_ptr<TextFormat> format_;
  TextFormat::Traits traits_;
  std::size_t chunk_bytes_ = 0;
  std::string partial_row_;
  std::array<TextChunk, ReadAhead::max_slots> chunks_;

  std::int64_t line_;
  std::int64_t earliest_line_ = 0;  // Of the earliest row in the last chunk.
  std::int64_t untimed_rows_ = 0;
  std::map<std::string, std::int64_t> tallies_;
  TextChunk* repeating_ = nullptr;
  std::size_t repeated_rows_ = 0;
  std::vector<sim::Request> expanded_;
  Reversal reversal_;
  TimeOrder order_{traits_.spreads_seconds};
  ReadAhead read_ahead_{[this](std::size_t slot) { return load(chunks_[slot]); },
                        [this](std::size_t slot) { parse(chunks_[slot]); }};
};

}  // namespace

std::uint16_t TextChunk::look_up_family(std::string_view key, Shortcut& shortcut) {
  const FamilyTable::Match match = families->match(key);
  if (match.family == FamilyTable::undecided) {
    undecided_keys.push_back(key);
  } else if (match.deciding_bytes > 0 && match.deciding_bytes <= sizeof shortcut.bytes) {
    shortcut = {.length = match.deciding_bytes, .family = match.family};
    std::memcpy(shortcut.bytes.data(), key.data(), shortcut.length);
    std::memset(shortcut.masks.data(), 0xFF, shortcut.length);
  }
  return match.family;
}

TextSample::TextSample(InputFile& file) {
  file.decode_text();
  text = file.peek(text_sample_bytes).substr(0, text_sample_bytes);
  if (!text.contains('\n') && text.contains('\r')) line_end = '\r';
  std::ranges::replace(text, line_end, '\n');
  if (const std::size_t last = text.rfind('\n');
      text.size() == text_sample_bytes && last != std::string::npos && last > text.size() / 2)
    text.resize(last);
  if (!text.ends_with('\n')) text += '\n';
}

std::unique_ptr<TraceReader> read_text_trace(const TraceInput& input, std::unique_ptr<TextFormat> format) {
  return std::make_unique<TextTrace>(input, std::move(format));
}

}  // namespace evictsim::workloads
