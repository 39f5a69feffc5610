#include "reports/document.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace evictsim::reports {
namespace {

Cell cell_with_margin(const std::string& mean, Quantity margin, Tone tone) {
  Cell cell{mean, tone};
  cell.numeric = true;
  if (!std::isfinite(margin.value)) return cell;
  if (margin.unit == Unit::share || margin.unit == Unit::points) {
    cell.text.insert(std::min(mean.size(), mean.find(' ')), fmt::format(" ±{:.2f}", margin.value * 100));
  } else {
    cell.text += " ±" + human(margin);
  }
  return cell;
}

}  // namespace

std::string figure_text(Quantity quantity) {
  std::string text = human(quantity);
  if (!text.ends_with('%')) return text;
  return std::max(text, fmt::format("{:.2f}%", quantity.value * 100),
                  [](const auto& a, const auto& b) { return a.size() < b.size(); });
}

Cell with_margin(Quantity mean, double margin, Tone tone) {
  return cell_with_margin(figure_text(mean), {margin, mean.unit}, tone);
}

Cell change_with_margin(Quantity mean, double margin, Tone tone) {
  return cell_with_margin(human_change(mean), {margin, mean.unit}, tone);
}

}  // namespace evictsim::reports
