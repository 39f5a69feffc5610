#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reports/document.hpp"

// What the writers for people have in common.
namespace evictsim::reports {

inline constexpr std::size_t page_width = 100;

/// Control characters and broken UTF-8 become visible escapes, so that a name cannot drive a terminal.
[[nodiscard]] std::string printable(std::string_view text);

/// In terminal columns, of printable text.
[[nodiscard]] std::size_t width_of(std::string_view text);

/// Filled out with spaces, to the right or else to the left.
[[nodiscard]] std::string padded(std::string_view text, std::size_t width, bool align_right = false);

/// Made printable and broken at spaces, or within a word that fits no line. There is at least one line.
[[nodiscard]] std::vector<std::string> wrapped(std::string_view text, std::size_t width);

[[nodiscard]] std::string replaced(std::string text, std::string_view from, std::string_view to);

/// Rewrites the backticks around each command in escaped text, as in "try `evictsim tune`". `tick` is a backtick as
/// that text spells it. Only plain words count as a command, so that a user's backticks make no markup.
[[nodiscard]] std::string with_commands_marked(std::string text, std::string_view tick, std::string_view open,
                                               std::string_view close);

/// Whether each column holds figures.
[[nodiscard]] std::vector<bool> numeric_columns(const Table& table);

/// The table cut to its `brief_rows`, with a note that says so.
[[nodiscard]] Table brief(const Table& table);

/// Without the settings that are at their defaults, unless `with_defaults`.
[[nodiscard]] Table settings_table(const Document& document, bool with_defaults);

}  // namespace evictsim::reports
