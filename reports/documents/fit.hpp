#pragma once

#include <string>

#include "reports/document.hpp"
#include "scenarios/studies/fit/fit.hpp"

namespace evictsim::reports {

/// `path` is where the scenario was written.
[[nodiscard]] Document fit_document(const scenarios::Fit& fit, const std::string& path);

}  // namespace evictsim::reports
