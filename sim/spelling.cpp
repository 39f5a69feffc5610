#include "sim/spelling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace evictsim::sim {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lowered{text};
  for (char& letter : lowered)
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  return lowered;
}

std::string suggest(std::string_view word, const std::vector<std::string_view>& known) {
  constexpr std::size_t longest_name = 100;
  const std::string lowered = lower_case(word.substr(0, longest_name));
  const auto distance = [&](std::string_view name) { return edit_distance(lowered, name); };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  if (nearest != known.end() && distance(*nearest) <= std::max<std::size_t>(2, lowered.size() / 3))
    return fmt::format("did you mean \"{}\"?", *nearest);
  return fmt::format("expected one of: {}", fmt::join(known, ", "));
}

}  // namespace evictsim::sim
