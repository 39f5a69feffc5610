#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

#include "sim/request.hpp"

// Numbers as a server prints and reads them.
namespace evictsim::workloads {

/// None unless the whole text is the number.
template <class Number>
[[nodiscard]] std::optional<Number> plain_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() ? std::optional{number} : std::nullopt;
}

/// The server takes a text for an integer only if printing that integer gives the text back (string2ll).
[[nodiscard]] inline std::optional<std::int64_t> server_integer(std::string_view text) {
  constexpr std::size_t longest = 20;
  if (text.size() > longest || (text.size() > 1 && text[text[0] == '-' ? 1 : 0] == '0')) return std::nullopt;
  return plain_number<std::int64_t>(text);
}

/// How the server holds a string value, given the integer that it spells, if any.
[[nodiscard]] inline sim::ValueType string_type(std::optional<std::int64_t> integer) {
  if (!integer) return sim::ValueType::string;
  return *integer >= 0 && *integer < 10'000 ? sim::ValueType::small_integer : sim::ValueType::integer;
}

}  // namespace evictsim::workloads
