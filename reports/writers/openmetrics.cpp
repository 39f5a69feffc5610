#include <fmt/format.h>

#include <algorithm>

#include "reports/writers/writers.hpp"
#include "scenarios/metrics.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::reports {

std::string write_openmetrics(const Document& document, const WriteOptions& options) {
  const auto member = std::ranges::find(document.data, "series", &Member::name);
  const Grid* series = member == document.data.end() ? nullptr : std::get_if<Grid>(&member->data.value);
  const auto is_metric = [](const std::string& name) {
    return std::ranges::contains(scenarios::metrics(), name, &scenarios::Metric::name);
  };
  if (series == nullptr || std::ranges::none_of(series->names, is_metric))
    throw workloads::InputError{"--format", "openmetrics writes a time series, which only run has"};

  const std::size_t width = series->names.size();
  const double start = to_seconds(options.unix_time_at_zero.value_or(document.unix_time_at_zero));
  std::vector<std::string> timestamps;
  timestamps.reserve(series->rows);
  for (std::size_t row = 0; row < series->rows; ++row)
    timestamps.push_back(fmt::format(" {:.3f}\n", start + series->at(row, 0)));

  std::string out;
  for (const scenarios::Metric& metric : scenarios::metrics()) {
    const auto column = static_cast<std::size_t>(std::ranges::find(series->names, metric.name) - series->names.begin());
    if (column == width) continue;
    const bool is_counter = metric.kind == scenarios::MetricKind::counter;
    std::string family{metric.exporter_name};
    if (family.empty()) family = fmt::format("evictsim_{}", metric.name);
    if (family.ends_with("_total")) family.erase(family.rfind('_'));
    out += fmt::format("# TYPE {0} {1}\n# HELP {0} {2}\n", family, is_counter ? "counter" : "gauge", metric.help);
    const std::string sample = family + (is_counter ? "_total" : "") + "{instance=\"evictsim\"} ";
    for (std::size_t row = 0; row < timestamps.size(); ++row) {
      append_number(out += sample, series->at(row, column));
      options.spill_if_long(out += timestamps[row]);
    }
  }
  return out += "# EOF\n";
}

}  // namespace evictsim::reports
