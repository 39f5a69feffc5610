#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "sim/units.hpp"

namespace evictsim::workloads {

inline constexpr std::size_t max_monitor_arguments = 1 << 20;

struct MonitorArgument {
  /// Undoes the escapes, in place. Only keys need that: of a value, the size is enough.
  std::string_view unescaped();

  std::string_view text;   ///< Between the quotes.
  std::uint32_t size = 0;  ///< Of what the client sent.
  char* start = nullptr;
};

/// One line of MONITOR output, without its '\n'. Reading loads up to eight bytes past it.
struct MonitorLine {
  /// False if the line is anything else.
  bool read(std::span<char> text);
  /// Reads the time and the database. Returns the quote that opens the command, or null.
  char* read_head(std::span<char> text);

  Instant time;
  std::int64_t database = 0;
  std::vector<MonitorArgument> arguments;  ///< The command's name first.

 private:
  char* read_head_at(char* start, char* end);
};

/// `redis-cli --csv` and `--json` quote each line as a whole, and so does a spreadsheet. Undoes that, in place.
[[nodiscard]] std::span<char> without_outer_quotes(std::span<char> text);

/// What else a terminal, redis-cli or an editor leaves in a capture.
[[nodiscard]] bool is_monitor_chatter(std::string_view line);

}  // namespace evictsim::workloads
