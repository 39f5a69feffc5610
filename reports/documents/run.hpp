#pragma once

#include "reports/document.hpp"
#include "scenarios/result.hpp"

namespace evictsim::reports {

/// With its findings. The caller sets Document::command. `exact_lru` is the same run under that yardstick, if there
/// is one, for the chart of which keys survive. The result must outlive the document.
[[nodiscard]] Document run_document(const scenarios::Result& result, const scenarios::Result* exact_lru = nullptr);

}  // namespace evictsim::reports
