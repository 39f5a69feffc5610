#pragma once

#include "reports/document.hpp"
#include "scenarios/studies/compare.hpp"
#include "scenarios/studies/size.hpp"
#include "scenarios/studies/tune.hpp"

namespace evictsim::reports {

[[nodiscard]] Document compare_document(const scenarios::Study& study, const scenarios::Comparison& comparison);
[[nodiscard]] Document size_document(const scenarios::Study& study, const scenarios::Sizing& sizing);
[[nodiscard]] Document tune_document(const scenarios::Study& study, const scenarios::Tuning& tuning);

}  // namespace evictsim::reports
