#include "workloads/traces/trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sim/setup.hpp"
#include "workloads/dumps/rdb_reader.hpp"
#include "workloads/input_error.hpp"
#include "workloads/server_files/config_file.hpp"
#include "workloads/server_files/info.hpp"
#include "workloads/traces/csv_advice.hpp"
#include "workloads/traces/fill_pairing.hpp"
#include "workloads/traces/formats.hpp"
#include "workloads/traces/what_ifs.hpp"

namespace evictsim::workloads {
namespace {

/// A trace that starts later than this after its dump does not continue it: the requests between are missing.
constexpr Duration max_gap_after_dump = 1min;
/// A trace that starts earlier than this before its dump is on another clock, or from another day.
constexpr Duration max_lead_before_dump = 1h;

/// Reads the first requests at once, so that the trace's start is known before anything is built on it.
class Primed : public TraceReader {
 public:
  explicit Primed(std::unique_ptr<TraceReader> reader) : reader_{std::move(reader)}, first_{reader_->next()} {}

  [[nodiscard]] std::span<const sim::Request> first() const { return first_; }
  std::span<sim::Request> next() override { return first_.empty() ? reader_->next() : std::exchange(first_, {}); }
  [[nodiscard]] std::vector<std::string> notes() const override { return reader_->notes(); }

 private:
  std::unique_ptr<TraceReader> reader_;
  std::span<sim::Request> first_;
};

const TraceFormat* find_trace_format(InputFile& file, const TraceOptions& options) {
  for (const TraceFormat* format : trace_formats)
    if (options.format.empty() ? format->recognises(file, options) : format->name == options.format) return format;
  return nullptr;
}

[[noreturn]] void refuse_unknown_trace(InputFile& file) {
  const std::string_view start = file.peek(1024).substr(0, 1024);
  if (start.empty()) throw InputError{file.name(), "is empty"};
  if (looks_like_dump(start)) throw InputError{file.name(), "is a dump, not a trace; give it as --snapshot"};
  if (looks_like_info(start)) throw InputError{file.name(), "is an INFO reply, not a trace; give it as --info"};
  if (looks_like_json(start))
    throw InputError{file.name(),
                     "is JSON, not a trace; give a scenario without --trace, and write a log of requests as CSV"};
  if (looks_like_config(start)) throw InputError{file.name(), "is a config, not a trace; give it as --config"};
  if (start.starts_with("*2\r\n$6\r\nSELECT"))
    throw InputError{file.name(),
                     "is an append-only file, which holds no reads or times; capture MONITOR, or give a dump"};
  if (start.contains(std::string_view{"\0ustar", 6})) throw InputError{file.name(), "is a tar archive; unpack it"};
  if (start.starts_with("PK\3\4"))
    throw InputError{file.name(), "is a workbook or a zip archive; save or unpack it as CSV"};
  if (start.contains('\0'))
    throw InputError{file.name(),
                     "is binary, and neither oracleGeneral nor a converted trace; --trace-format names a format"};
  refuse_keyless_table(file);
}

/// A format's requests, with their refills paired, on the run's clock, and rewritten.
class Trace : public RequestSource {
 public:
  Trace(InputFile file, TraceOptions options, const std::optional<WarmStart>& warm_start)
      : file_{std::move(file)},
        options_{std::move(options)},
        warm_start_{warm_start},
        keys_{warm_start && warm_start->keys ? warm_start->keys : std::make_shared<Keys>(options_.patterns)},
        what_ifs_{options_, *keys_} {}
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace() override { file_.abandon(); }

  void open() {
    const TraceFormat* format = find_trace_format(file_, options_);
    if (format == nullptr) refuse_unknown_trace(file_);
    if (!format->has_key_text && warm_start_)
      throw InputError{
          file_.name(),
          "has ids for keys, which cannot match the dump's; use the original trace, or convert it with --snapshot"};
    if (!format->has_key_text && !options_.patterns.empty())
      throw InputError{file_.name(),
                       "has ids for keys, so --family has nothing to match; give patterns when converting"};
    reader_ = format->open({file_, options_, *keys_});
    lacks_sizes_ = reader_->lacks_sizes();
    DumpEvidence dump;
    if (const std::optional<Duration> unix_time = reader_->unix_time_at_zero()) {
      unix_time_at_zero_ = *unix_time;
    } else {
      auto primed = std::make_unique<Primed>(std::move(reader_));
      if (primed->first().empty()) throw InputError{file_.name(), "holds no requests"};
      dump = set_clock(primed->first().front().at);
      reader_ = std::move(primed);
    }

    const bool pairs = options_.pair_fills.value_or(format->fills != Fills::described);
    if (dump.sizes != nullptr && (pairs || lacks_sizes_)) warm_start_->sizes->index();
    if (lacks_sizes_) dump_sizes_ = dump.sizes;
    if (pairs) {
      reader_ = pair_fills(std::move(reader_), format->fills, options_, dump);
    } else if (format->fills == Fills::recorded_sized) {
      is_literal_ = true;
    }
  }

  std::span<const sim::StoredKey> next_stored_keys() override {
    const std::span<sim::StoredKey> keys = reader_->next_stored_keys();
    what_ifs_.apply(keys);
    return keys;
  }

  std::span<const sim::Request> next_batch() override {
    while (pending_.empty()) {
      pending_ = reader_->next();
      if (pending_.empty()) return finish(), pending_;
      if (pending_.front().at >= zero_) break;
      const auto early = std::ranges::lower_bound(pending_, zero_, {}, &sim::Request::at) - pending_.begin();
      before_dump_ += early;
      pending_ = pending_.subspan(early);
    }
    const std::span<sim::Request> batch = pending_.first(std::min(pending_.size(), batch_size));
    pending_ = pending_.subspan(batch.size());
    if (to_seconds(batch.back().at) - to_seconds(zero_) >
        to_seconds(sim::max_run_time) * std::min(options_.traffic_scale, 10.0))
      throw InputError{file_.name(),
                       "spans more than the limit of ten years; if its times are not seconds, use --time-unit"};
    if (const Duration shift = zero_ - time_zero; shift != 0s)
      for (sim::Request& request : batch) request.at -= shift;
    if (options_.traffic_scale != 1)
      for (sim::Request& request : batch)
        request.at = Instant{from_seconds(to_seconds(request.at) / options_.traffic_scale)};
    if (is_literal_)
      for (sim::Request& request : batch) request.fill = false;
    if (dump_sizes_ != nullptr) take_sizes_from_dump(batch);
    leave_uncounted(batch);
    what_ifs_.apply(batch);
    has_served_ = true;
    return batch;
  }

  [[nodiscard]] std::vector<std::string> family_names() const override { return keys_->family_names(); }
  [[nodiscard]] Duration unix_time_at_zero() const override { return unix_time_at_zero_; }
  [[nodiscard]] std::optional<double> progress() const override { return file_.progress(); }

  [[nodiscard]] std::vector<std::string> notes() const override {
    std::vector<std::string> notes = reader_->notes();
    if (lacks_sizes_)
      notes.push_back(
          dump_sizes_ != nullptr
              ? "The trace has no sizes, so each key takes its own from the dump, or one of its family's."
              : fmt::format(
                    "The trace has no sizes, so values count as {} bytes; --value-size or --snapshot gives others.",
                    default_value_bytes));
    if (before_dump_ > 0)
      notes.push_back(fmt::format("{} requests from before the dump was saved were left out.", before_dump_));
    if (is_moved_)
      notes.emplace_back("The trace does not follow on from the dump, so it was moved to start as the dump was saved.");
    if (const auto cause = what_ifs_.missing_family()) notes.push_back("Nothing was rewritten, as so far " + *cause);
    if (options_.traffic_scale != 1)
      notes.push_back(
          fmt::format("The recorded requests run {} times as fast, over the same keys.", options_.traffic_scale));
    return notes;
  }

 private:
  DumpEvidence set_clock(Instant start) {
    zero_ = start;
    unix_time_at_zero_ = std::max(start - time_zero, Duration{});
    if (!warm_start_) return {};
    DumpEvidence dump{.sizes = warm_start_->sizes.get(), .time_zero = start};

    if (warm_start_->unix_time <= 0s) return dump;
    unix_time_at_zero_ = warm_start_->unix_time;
    const Duration gap = start - Instant{warm_start_->unix_time};
    is_moved_ = options_.restart_clock || gap > max_gap_after_dump || gap < -max_lead_before_dump;
    if (!is_moved_) dump.time_zero = zero_ = start - gap, dump.gap = std::max(gap, Duration{});
    if (!is_moved_ && gap < 0s) dump_surely_saved_ = Instant{from_seconds(1 / options_.traffic_scale)};
    return dump;
  }

  void take_sizes_from_dump(std::span<sim::Request> requests) const {
    for (sim::Request& request : requests) {
      if (!request.fill && request.command != sim::Command::set) continue;
      const DumpSizes::Entry* stored = dump_sizes_->find(request.key, request.database);
      if (stored == nullptr) stored = dump_sizes_->example_for(request);
      if (stored == nullptr) continue;
      request.value = stored->value;
      if (request.ttl == 0s && stored->deadline_s != DumpSizes::no_deadline)
        request.ttl = dump_sizes_->longest_ttl(request.family);
    }
  }

  /// A dump gives only the second in which it was saved. If the trace runs through that second, its reads may be from
  /// before the dump, where every one would hit. They write what is missing and touch the rest, and count as neither.
  void leave_uncounted(std::span<sim::Request> requests) const {
    for (sim::Request& request : requests) {
      if (request.at >= dump_surely_saved_) return;
      if (!is_read(request.command)) continue;
      request.command = request.fill ? sim::Command::set : sim::Command::update;
      request.condition = request.fill ? sim::Condition::if_absent : sim::Condition::if_present;
      request.fill = false;
    }
  }

  void finish() const {
    if (!has_served_ && before_dump_ > 0)
      throw InputError{file_.name(),
                       "ends before the dump was saved, so the dump already holds what it missed; save the dump first, "
                       "or pass --trace-start dump if the clocks differ"};
    what_ifs_.check_families();
  }

  InputFile file_;
  TraceOptions options_;
  std::optional<WarmStart> warm_start_;
  std::shared_ptr<Keys> keys_;
  WhatIfs what_ifs_;
  std::unique_ptr<TraceReader> reader_;
  std::span<sim::Request> pending_;

  Instant zero_;  ///< On the recording's clock.
  Duration unix_time_at_zero_{};
  Instant dump_surely_saved_;
  bool lacks_sizes_ = false;
  const DumpSizes* dump_sizes_ = nullptr;  ///< If they stand in for the trace's own.
  bool is_literal_ = false;
  bool is_moved_ = false;
  bool has_served_ = false;
  std::int64_t before_dump_ = 0;
};

}  // namespace

std::string percent_text(std::int64_t part, std::int64_t whole) {
  if (part == 0 || part == whole) return part == 0 ? "0%" : "100%";
  const double percent = 100.0 * static_cast<double>(part) / static_cast<double>(whole);
  return percent < 0.05 ? "under 0.1%" : fmt::format("{:.1f}%", std::min(percent, 99.9));
}

std::string_view recognise_trace(InputFile& file, const TraceOptions& options) {
  const TraceFormat* format = find_trace_format(file, options);
  return format != nullptr ? format->name : "";
}

std::unique_ptr<RequestSource> open_trace(InputFile file, const TraceOptions& options,
                                          const std::optional<WarmStart>& warm_start) {
  auto trace = std::make_unique<Trace>(std::move(file), options, warm_start);
  trace->open();
  return trace;
}

std::unique_ptr<RequestSource> open_trace(const std::string& path, const TraceOptions& options,
                                          const std::optional<WarmStart>& warm_start) {
  return open_trace(InputFile{path}, options, warm_start);
}

}  // namespace evictsim::workloads
