#pragma once

#include "reports/document.hpp"
#include "scenarios/costs.hpp"

namespace evictsim::reports {

/// `release` names the server that was measured, and `path` the file that the table went to.
[[nodiscard]] Document calibrate_document(const scenarios::CostFile& file, std::string_view release,
                                          std::string_view path);

}  // namespace evictsim::reports
