#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace evictsim::sim {

[[nodiscard]] std::string lower_case(std::string_view text);

/// Whether `text` is `word`, mistyped.
[[nodiscard]] bool is_slip_for(std::string_view text, std::string_view word, std::size_t most_edits = 1);

/// `did you mean "hz"?` if one of `known` is close to `word`, else `expected one of: ...`.
[[nodiscard]] std::string suggest(std::string_view word, const std::vector<std::string_view>& known);

/// The `name` of each row of a table.
[[nodiscard]] std::vector<std::string_view> names_of(const auto& rows) {
  std::vector<std::string_view> names;
  names.reserve(std::size(rows));
  for (const auto& row : rows) names.emplace_back(row.name);
  return names;
}

}  // namespace evictsim::sim
