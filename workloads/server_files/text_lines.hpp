#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "workloads/traces/input_file.hpp"

namespace evictsim::workloads {

/// Thousands of INFO replies, or a hundred times the annotated redis.conf.
inline constexpr std::size_t max_server_file_bytes = 16 << 20;

[[nodiscard]] inline std::string read_server_file(InputFile& file) {
  file.decode_text();
  std::string text = file.read_all(max_server_file_bytes);
  // A web page or a chat puts no-break spaces in what is copied from it.
  for (std::size_t at = 0; (at = text.find("\u00A0", at)) != std::string::npos;) text.replace(at, 2, "  ");
  return text;
}

[[nodiscard]] inline std::string_view without_edges(std::string_view text, std::string_view letters = " \t") {
  const std::size_t first = text.find_first_not_of(letters);
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(letters) + 1 - first);
}

/// Calls `visit(line, number)` for each line that is neither blank nor a comment, without its outer spaces.
void for_each_stated_line(std::string_view text, auto visit) {
  for (std::int64_t number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    const std::string_view line = without_edges(text.substr(0, end));
    if (!line.empty() && !line.starts_with('#')) visit(line, number);
    // Saving a reply in text mode on Windows doubles its carriage returns.
    const std::size_t after_returns = text.find_first_not_of('\r', end);
    const bool has_feed = after_returns < text.size() && text[after_returns] == '\n';
    text.remove_prefix(std::min(has_feed ? after_returns + 1 : after_returns, text.size()));
  }
}

/// A line as its first word and the rest.
struct Directive {
  std::string_view name;
  std::string_view arguments;

  explicit Directive(std::string_view line)
      : name{line.substr(0, line.find_first_of(" \t"))}, arguments{without_edges(line.substr(name.size()))} {}
};

}  // namespace evictsim::workloads
