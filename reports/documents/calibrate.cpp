#include "reports/documents/calibrate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

namespace evictsim::reports {
namespace {

constexpr double well_fitted = 0.25;

double misfit(const scenarios::Residual& residual) {
  return to_seconds(residual.fitted) / to_seconds(residual.measured) - 1;
}

}  // namespace

Document calibrate_document(const scenarios::CostFile& file, std::string_view release, std::string_view path) {
  const sim::CostTable built_in = scenarios::default_costs(*sim::find_version(file.server));
  Table costs{.title = "What a unit of work costs", .headings = {"Unit", "Measured", "Built in", "Work"}};
  Record nanoseconds;
  for (const auto& [unit, cost, usual] : std::views::zip(sim::work_units, file.costs, built_in)) {
    costs.rows.push_back({unit.name, cost, usual, unit.help});
    nanoseconds.push_back({std::string{unit.name}, cost.count()});
  }

  Table fit{.title = "CPU time of each experiment", .headings = {"Experiment", "Measured", "Fitted", "Residual"}};
  List residuals;
  for (const scenarios::Residual& row : file.residuals) {
    const Tone tone = std::abs(misfit(row)) > well_fitted ? Tone::warning : Tone::plain;
    fit.rows.push_back(
        {row.experiment, row.measured, row.fitted, change_with_margin(share(misfit(row)), no_value, tone)});
    residuals.emplace_back(Record{{"experiment", row.experiment}, {"measured", row.measured}, {"fitted", row.fitted}});
  }

  const auto& worst =
      *std::ranges::max_element(file.residuals, {}, [](const auto& row) { return std::abs(misfit(row)); });
  const bool fits = std::abs(misfit(worst)) <= well_fitted;
  return {.title = "evictsim calibrate",
          .subtitle = fmt::format("{} on {}", release, file.hardware),
          .verdict = fmt::format(
              "The table explains {} experiments to within {}; \"{}\" fits worst.{} Use it with --costs {}.",
              file.residuals.size(), human(share(std::abs(misfit(worst)))), worst.experiment,
              fits ? "" : " A quieter machine may give a closer fit.", path),
          .tone = fits ? Tone::good : Tone::warning,
          .tables = {std::move(costs), std::move(fit)},
          .assumptions =
              {"Commands were sent in short pipelines over a Unix socket, so their cost leaves out TCP and TLS."},
          .data = {{"server", file.server},
                   {"hardware", file.hardware},
                   {"nanoseconds", std::move(nanoseconds)},
                   {"residuals", std::move(residuals)}},
          .sheet = "residuals"};
}

}  // namespace evictsim::reports
