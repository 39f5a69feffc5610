#pragma once

#include <functional>

namespace evictsim::scenarios::fitting {

/// Where a rising function reaches `target`, between two positive bounds; the nearer bound if it does not.
[[nodiscard]] double where_reaches(const std::function<double(double)>& rising, double target, double low, double high);

}  // namespace evictsim::scenarios::fitting
