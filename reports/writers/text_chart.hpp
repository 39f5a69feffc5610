#pragma once

#include <string>
#include <vector>

#include "reports/document.hpp"

namespace evictsim::reports {

/// A few lines of block characters, without the title. None if there is nothing to draw.
[[nodiscard]] std::vector<std::string> text_chart(const Chart& chart);

}  // namespace evictsim::reports
