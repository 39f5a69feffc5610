#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace evictsim::sim {

[[nodiscard]] std::string lower_case(std::string_view text);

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
