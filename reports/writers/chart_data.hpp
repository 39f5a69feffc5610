#pragma once

#include <optional>

#include "reports/document.hpp"

namespace evictsim::reports {

/// A chart as assets/script.js takes it: thinned, with its ticks chosen and every figure spelled out, so that the
/// page needs no knowledge of units. Nothing if it has nothing to draw.
[[nodiscard]] std::optional<Record> chart_data(const Chart& chart);

}  // namespace evictsim::reports
