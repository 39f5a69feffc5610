#include "sim/spelling.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace evictsim::sim {
namespace {

/// A letter that is wrong, missing or extra is one edit, and so are two neighbours that are swapped.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector edits(from.size() + 1, std::vector<std::size_t>(to.size() + 1));
  std::iota(edits[0].begin(), edits[0].end(), 0);
  for (std::size_t i = 1; i <= from.size(); ++i) {
    edits[i][0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const std::size_t replaced = edits[i - 1][j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1);
      edits[i][j] = std::min({replaced, edits[i - 1][j] + 1, edits[i][j - 1] + 1});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
        edits[i][j] = std::min(edits[i][j], edits[i - 2][j - 2] + 1);
    }
  }
  return edits.back().back();
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lowered{text};
  for (char& letter : lowered)
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  return lowered;
}

bool is_slip_for(std::string_view text, std::string_view word, std::size_t most_edits) {
  return text != word && text.size() <= word.size() + most_edits && word.size() <= text.size() + most_edits &&
         edit_distance(text, word) <= most_edits;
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
