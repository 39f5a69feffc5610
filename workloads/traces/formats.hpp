#pragma once

#include <array>
#include <memory>
#include <string_view>

#include "workloads/traces/trace_reader.hpp"

namespace evictsim::workloads {

/// What a format shows of a client's refills.
enum class Fills : std::uint8_t {
  described,       ///< A read says what a miss would write.
  recorded,        ///< They are in the trace as writes, and nothing says which reads missed.
  recorded_sized,  ///< Likewise, but a read has a size if it hit.
};

struct TraceFormat {
  std::string_view name;
  bool (*recognises)(InputFile& file, const TraceOptions& options);
  std::unique_ptr<TraceReader> (*open)(const TraceInput& input);
  Fills fills = Fills::described;
  bool has_key_text = true;
};

extern const TraceFormat binary_format, oracle_general_format, monitor_format, twitter_format, meta_format, csv_format;

/// A file is in the first format that recognises it. Binary formats come first, as text formats decode the file.
inline constexpr std::array trace_formats{&binary_format,  &oracle_general_format, &monitor_format,
                                          &twitter_format, &meta_format,           &csv_format};

}  // namespace evictsim::workloads
