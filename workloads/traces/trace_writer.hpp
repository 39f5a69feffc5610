#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/request.hpp"
#include "workloads/traces/input_file.hpp"

namespace evictsim::workloads {

/// Takes a trace's bytes in large pieces.
using ByteSink = std::function<void(std::string_view)>;

/// Writes stored keys, and then requests, as they are given.
class TraceWriter {
 public:
  virtual ~TraceWriter() = default;

  /// Every family so far, before anything of a new one is written.
  virtual void name_families(const std::vector<std::string>& names) = 0;
  virtual void write(std::span<const sim::StoredKey> keys) = 0;
  virtual void write(std::span<const sim::Request> requests) = 0;
  virtual void finish(const std::vector<std::string>& notes) = 0;
};

struct TraceStart {
  Duration unix_time{};
  std::string server;  ///< The release and the allocator, with a space between, that saved a dump in the trace.
};

[[nodiscard]] std::unique_ptr<TraceWriter> binary_trace_writer(ByteSink sink, const TraceStart& start);

/// A converted trace's TraceStart::server; empty for any other file. Consumes nothing.
[[nodiscard]] std::string server_of_converted_trace(InputFile& file);

/// Each key is its family and its id. It has no place for stored keys, and throws InputError for them.
[[nodiscard]] std::unique_ptr<TraceWriter> csv_trace_writer(ByteSink sink, const TraceStart& start);

}  // namespace evictsim::workloads
