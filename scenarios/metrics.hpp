#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <variant>

#include "scenarios/human.hpp"
#include "sim/outcome.hpp"

namespace evictsim::scenarios {

struct Result;

enum class MetricKind : std::uint8_t {
  counter,  ///< Runs from time zero in a series, and from the end of the warm-up in totals.
  gauge,
};

/// Whether a family has a figure of its own.
enum class MetricScope : std::uint8_t { family, server };

/// One figure of a result. JSON, CSV, --require and the reference all loop over these.
struct Metric {
  std::string_view name;   ///< INFO's own, where it has one.
  std::string_view label;  ///< For people: "Hit rate".
  Unit unit;
  MetricKind kind;
  MetricScope scope;
  /// The least that it needs: any reading, as in a series; a summary; or a whole run.
  std::variant<double (*)(const sim::Reading&), double (*)(const sim::Summary&), double (*)(const Result&)> read;
  std::string_view help;
  std::string_view exporter_name;  ///< What redis_exporter calls it, if anything.

  [[nodiscard]] bool in_series() const { return read.index() == 0; }
  [[nodiscard]] bool in_nodes() const { return read.index() <= 1; }
  [[nodiscard]] bool in_families() const { return in_nodes() && scope == MetricScope::family; }

  /// Each gives no_value where the metric does not apply, or its event never happened.
  [[nodiscard]] Quantity of(const sim::Reading& reading) const;
  [[nodiscard]] Quantity of(const sim::Summary& summary) const;
  [[nodiscard]] Quantity of(const Result& result) const;  ///< Of its totals.
};

[[nodiscard]] std::span<const Metric> metrics();

/// Throws std::invalid_argument, with the nearest name, if there is none.
[[nodiscard]] const Metric& metric(std::string_view name);

/// Reads and writes, refused ones included.
[[nodiscard]] std::int64_t requests_of(const sim::Reading& reading);

/// What a server was sent as it ran, which leaves out keys that were there from the start.
[[nodiscard]] std::int64_t commands_of(const sim::Reading& reading);

/// The place in `outcome.nodes` of the primary with the most commands.
[[nodiscard]] std::size_t hottest_node(const sim::Outcome& outcome);

}  // namespace evictsim::scenarios
