#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "workloads/jitter.hpp"
#include "workloads/request_source.hpp"
#include "workloads/traces/dump_sizes.hpp"
#include "workloads/traces/input_file.hpp"
#include "workloads/traces/keys.hpp"

namespace evictsim::workloads {

/// A what-if on a recorded family, or with the name "*" on all.
struct FamilyChange {
  std::string family;
  std::optional<Duration> ttl;  ///< Zero for none.
  double ttl_scale = 1;
  Jitter jitter;
  JitterDirection jitter_direction = JitterDirection::both;
  double size_scale = 1;

  friend bool operator==(const FamilyChange&, const FamilyChange&) = default;
};

/// Settles "01/02/24". A year of four digits or a month's name needs none.
enum class DateOrder : std::uint8_t { mdy, dmy, ymd };

/// How to read a trace. `trace_flags` describes each field.
struct TraceOptions {
  std::string format;                          ///< Empty to recognise it.
  std::map<std::string, std::string> columns;  ///< From "time", "key"... to a header name or a number from 1.
  std::optional<Duration> time_unit;
  std::optional<Duration> ttl_unit;  ///< Zero for that of each row's command.
  std::optional<DateOrder> date_order;
  std::optional<char> decimal_mark;
  std::optional<double> rate;
  std::optional<std::uint32_t> value_bytes;
  std::optional<std::uint16_t> key_bytes;
  std::optional<Duration> ttl;
  std::optional<bool> pair_fills;
  Duration fill_window = 1s;
  bool restart_clock = false;
  std::vector<FamilyPattern> patterns;
  std::vector<FamilyChange> changes;
  double traffic_scale = 1;

  std::uint64_t seed = 1;   ///< Of TTL jitter. No flag: it is the run's.
  bool needs_slots = true;  ///< No flag: false saves time where there is one primary.
};

/// An option of every command that reads a trace. Each takes one value.
struct TraceFlag {
  std::string_view name;   ///< Without the dashes.
  std::string_view value;  ///< For help: "NAME=GLOB".
  std::string_view help;
  void (*assign)(TraceOptions& options, std::string_view text);
  bool repeats = false;

  /// Throws InputError, which names the flag.
  void set(TraceOptions& options, std::string_view text) const;
};

[[nodiscard]] std::span<const TraceFlag> trace_flags();

/// The dump that a trace follows. Make `keys` from TraceOptions::patterns, read the dump with it, `add` each batch of
/// its keys to `sizes`, and then open the trace.
struct WarmStart {
  std::shared_ptr<Keys> keys;
  std::shared_ptr<DumpSizes> sizes;
  Duration unix_time{};  ///< When it was saved: time zero. Zero if the dump does not say.
};

/// The name of the trace format that the file is in, or empty. Consumes nothing but a byte-order mark. Nearly any text
/// with a `key` column is CSV, so rule out dumps, INFO and configs first.
[[nodiscard]] std::string_view recognise_trace(InputFile& file, const TraceOptions& options = {});

/// Streams a trace in bounded memory, parsing ahead on TBB's threads. Throws InputError, here and from next_batch.
[[nodiscard]] std::unique_ptr<RequestSource> open_trace(InputFile file, const TraceOptions& options,
                                                        const std::optional<WarmStart>& warm_start = std::nullopt);
[[nodiscard]] std::unique_ptr<RequestSource> open_trace(const std::string& path, const TraceOptions& options,
                                                        const std::optional<WarmStart>& warm_start = std::nullopt);

}  // namespace evictsim::workloads
