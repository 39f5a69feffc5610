#pragma once

#include <span>

#include "reports/document.hpp"
#include "scenarios/result.hpp"

// Parts that the documents of several commands have in common.
namespace evictsim::reports {

/// Every metric that applies, by name.
[[nodiscard]] Record totals_data(const scenarios::Result& result);
[[nodiscard]] Record families_data(const scenarios::Result& result);
/// The series must outlive the grid.
[[nodiscard]] Grid series_data(std::span<const sim::Reading> series);

/// Every setting that the version has, as CONFIG GET spells it.
[[nodiscard]] Record settings_data(const sim::Config& config, const sim::Version& version);

/// The server, the allocator and every setting at time zero, each with its origin.
[[nodiscard]] std::vector<SettingLine> setting_lines(const scenarios::Scenario& scenario);

[[nodiscard]] List findings_data(std::span<const scenarios::Finding> findings);
/// The members that follow a document's own data.
[[nodiscard]] Record closing_data(const Document& document);

/// "90% to 95%", or one figure if both read the same.
[[nodiscard]] std::string span_text(Quantity low, Quantity high);

/// "a", "a and b", "a, b and c".
[[nodiscard]] std::string listed(const std::vector<std::string>& phrases);

}  // namespace evictsim::reports
