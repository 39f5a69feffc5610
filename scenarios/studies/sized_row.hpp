#pragma once

#include <optional>
#include <span>
#include <vector>

#include "scenarios/studies/size_search.hpp"

namespace evictsim::scenarios {

/// A number of keys at which a table doubles.
struct Cliff {
  std::int64_t keys = 0;  ///< On one node.
  Bytes table_growth;
};

/// The sizes of one configuration under one workload.
struct SizedWorkload {
  SizeCurve curve;                      ///< From the rough sample, with the exact points of the search among them.
  std::optional<SizePoint> answer;      ///< Nothing if no size passes.
  std::optional<SizePoint> just_short;  ///< The nearest below it. If it was cut short, it is not on the curve.
  SizePoint roomiest;                   ///< The size from which nothing is evicted.

  /// The answer, or else the size that comes closest.
  [[nodiscard]] const SizePoint& featured() const { return answer ? *answer : closest_of(curve, roomiest); }
};

struct SizedRow {
  Changes changes;
  std::vector<SizedWorkload> workloads;  ///< The scenario's own, then each alternative.
  std::size_t decisive = 0;              ///< The one that needs the most.
  std::optional<Bytes> knee;             ///< Where the hit rate stops rising fast.
  std::optional<Cliff> cliff;            ///< If one is near the answer.
  std::vector<Bytes> larger_failures;    ///< Sizes above the answer that fail.
  Evidence evidence;                     ///< As it bears on one node of this row.
  bool is_past_evidence = false;

  [[nodiscard]] const SizedWorkload& main() const { return workloads[decisive]; }
  /// Nothing if no size passes, or none that the evidence speaks for.
  [[nodiscard]] std::optional<Bytes> maxmemory() const;
  /// At that size.
  [[nodiscard]] bool refuses_writes() const;
  /// The least that any of the fitted workloads needs.
  [[nodiscard]] std::optional<Bytes> least_need() const;
};

/// Sums up the finished searches of one configuration, with their sizes multiplied by `growth`.
[[nodiscard]] SizedRow sized_row(const Scenario& scenario, std::span<const SizeSubject> subjects, double growth);

}  // namespace evictsim::scenarios
