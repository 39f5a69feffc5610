#pragma once

#include <span>
#include <string>
#include <vector>

#include "reports/document.hpp"
#include "scenarios/studies/row.hpp"

// What the documents of compare, size and tune have in common.
namespace evictsim::reports {

/// A document with its title, settings, assumptions and command, and the findings of the run that it is mostly about.
[[nodiscard]] Document study_document(const scenarios::Study& study, const scenarios::Plan& plan,
                                      const scenarios::Measurement& run);

/// Adds whether a run meets the requirements under each of its workloads, and returns that.
[[nodiscard]] bool add_requirements(Document& document, const scenarios::Criteria& criteria,
                                    std::span<const scenarios::Measurement> workloads);

/// A marker for each requirement on the totals of this metric.
[[nodiscard]] std::vector<Marker> requirement_markers(const scenarios::Criteria& criteria,
                                                      std::string_view metric_name);

struct Column {
  std::string metric;
  std::string family;

  [[nodiscard]] std::string heading() const;
  [[nodiscard]] Quantity of(const scenarios::Measurement& run) const { return run.get(metric, family); }
};
/// The metrics that a table should show: the hit rate, the concerns that arise in any run, and those required.
[[nodiscard]] std::vector<Column> columns_for(const scenarios::Criteria& criteria,
                                              const std::vector<const scenarios::Measurement*>& runs);

/// Adds to the verdict if its choice has yet to fill memory and still grows, puts locks at risk, or moves to LFU on a
/// workload that cannot show LFU's weakness.
void doubt_move(Document& document, const scenarios::Scenario& scenario, const scenarios::Row& from,
                const scenarios::Row& to);

/// With the reason for a failure that no column shows.
[[nodiscard]] Cell passes_cell(bool passes, const scenarios::Criteria& criteria, const scenarios::Measurement& run);

/// "misses down, CPU up", "no useful difference" or "too close to call".
[[nodiscard]] Cell effects_cell(const scenarios::Row& row, const scenarios::Row& baseline);
/// "takes the hit rate from 90% to 93% and the CPU share from 3% to 5%"; empty if nothing differs usefully.
[[nodiscard]] std::string effects_sentence(const scenarios::Row& row, const scenarios::Row& baseline);

/// The same as figures to show large.
[[nodiscard]] std::vector<Highlight> effect_highlights(const scenarios::Row& row, const scenarios::Row& baseline);

/// A dot for each row: the figure that is at stake, such as its misses, against a cost. The first row is the baseline.
[[nodiscard]] Chart trade_off_chart(const std::vector<const scenarios::Row*>& rows, const scenarios::Row* chosen,
                                    const scenarios::Criteria& criteria, std::string_view cost_name);

[[nodiscard]] Record changes_data(const scenarios::Changes& changes);
[[nodiscard]] Record metrics_data(const scenarios::Figures& figures, bool of_family = false);
[[nodiscard]] Record totals_data(const scenarios::Measurement& run);
[[nodiscard]] List texts_data(const std::vector<std::string>& texts);
/// Its changes, verdict and figures, with intervals, and its differences from the baseline.
[[nodiscard]] Record row_data(const scenarios::Row& row, const scenarios::Row& baseline);

}  // namespace evictsim::reports
