#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "sim/spelling.hpp"
#include "sim/units.hpp"

namespace evictsim::cli {

inline constexpr int exit_done = 0;
inline constexpr int exit_check_failed = 1;
inline constexpr int exit_bad_input = 2;

/// A flag or a positional argument. Parsing, help, completion and the manual all read these rows.
struct Option {
  std::string name;        ///< "--trace", or in capitals, "FILE", for a positional argument.
  std::string value_name;  ///< "FILE"; empty for a switch and for a positional argument.
  std::string help;
  std::vector<std::string> choices;  ///< For help and completion; whoever reads the value checks it.
  std::string group = "Options";     ///< Its heading in the help.
  std::string short_name;            ///< "-o"
  bool repeats = false;
  bool required = false;
  bool names_input = false;  ///< The value is a file that is read, so no output may replace it.

  [[nodiscard]] bool is_positional() const { return !name.starts_with('-'); }
};

/// What the user typed, by Option::name. A value that cannot be read throws workloads::InputError, naming the flag.
struct Arguments {
  std::map<std::string, std::vector<std::string>, std::less<>> values;
  std::vector<std::string> input_files;  ///< The value of every option that names an input.
  std::string command_line;              ///< Quoted for a shell, without --format, -o, --threads and --shard.

  [[nodiscard]] bool has(std::string_view name) const { return values.contains(name); }
  [[nodiscard]] std::vector<std::string> all(std::string_view name) const;
  [[nodiscard]] std::optional<std::string> text(std::string_view name) const;
  [[nodiscard]] std::optional<double> number(std::string_view name, double min, double max) const;
  [[nodiscard]] std::optional<std::int64_t> whole_number(std::string_view name, std::int64_t min,
                                                         std::int64_t max) const;
  [[nodiscard]] std::optional<Duration> duration(std::string_view name) const;
};

struct Example {
  std::string purpose;       ///< "How much does LFU gain on a long tail?"
  std::string command_line;  ///< "evictsim compare zipf"
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<Example> examples;
  std::vector<Option> options;
  int (*run)(const Arguments&) = nullptr;  ///< Returns the exit status. Whatever it throws ends in status 2.
};

/// Every command. cli/commands/NAME.cpp defines `Command NAME_command()`, and the build lists them here.
[[nodiscard]] std::vector<Command> commands();

/// The `name` of each row of a table.
[[nodiscard]] std::vector<std::string> choices_from(const auto& rows) {
  return std::ranges::to<std::vector<std::string>>(sim::names_of(rows));
}

[[nodiscard]] Option output_option(std::string help, std::string value_name = "FILE");
[[nodiscard]] Option threads_option();
[[nodiscard]] Option required(Option option);

/// Groups of options, one after the other.
[[nodiscard]] std::vector<Option> joined(const std::vector<std::vector<Option>>& groups);

}  // namespace evictsim::cli
