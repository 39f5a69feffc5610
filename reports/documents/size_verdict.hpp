#pragma once

#include <string>

#include "scenarios/studies/size.hpp"

namespace evictsim::reports {

[[nodiscard]] std::string size_verdict(const scenarios::Study& study, const scenarios::Sizing& sizing);

/// Sentences on why the answer is no size to set. Empty if it is one.
[[nodiscard]] std::string objection_to(const scenarios::Study& study, const scenarios::Sizing& sizing);

}  // namespace evictsim::reports
