#pragma once

#include "live/validate.hpp"
#include "reports/document.hpp"

namespace evictsim::reports {

[[nodiscard]] Document validate_document(const live::Validation& validation);

}  // namespace evictsim::reports
