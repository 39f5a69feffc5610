#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scenarios/studies/plan.hpp"
#include "scenarios/studies/size_search.hpp"

namespace evictsim::scenarios {

/// A number of keys at which a table doubles.
struct Cliff {
  std::int64_t keys = 0;  ///< On one node.
  Bytes table_growth;
};

/// The sizes of one configuration under one workload.
struct SizedWorkload {
  SizeCurve curve;                  ///< From the rough sample, with the exact points of the search among them.
  std::optional<SizePoint> answer;  ///< Nothing if no size passes.
  SizePoint roomiest;               ///< The size from which nothing is evicted.
};

struct SizedRow {
  Changes changes;
  std::vector<SizedWorkload> workloads;  ///< The scenario's own, then each alternative.
  std::size_t decisive = 0;              ///< The one that needs the most.
  std::optional<Bytes> knee;             ///< Where the hit rate stops rising fast.
  std::optional<Cliff> cliff;            ///< If one is near the answer.
  std::vector<Bytes> larger_failures;    ///< Sizes above the answer that fail.
  bool is_past_evidence = false;

  [[nodiscard]] const SizedWorkload& main() const { return workloads[decisive]; }
  /// Nothing if no size passes, or none that the evidence speaks for.
  [[nodiscard]] std::optional<Bytes> maxmemory() const;
  /// At that size.
  [[nodiscard]] bool refuses_writes() const;
};

struct Sizing {
  Plan plan;
  std::int64_t curve_sampling = 1;
  Criteria criteria;
  std::vector<SizedRow> rows;
  std::size_t best = 0;  ///< The row with the smallest answer, of those that refuse no write if there are any.
  std::optional<Bytes> host_ram;
  std::string managed_node;  ///< The preset's smallest that holds the answer, if any does.
};

/// Nothing if the laboratory is a shard, whose notebook then holds its part. The laboratory's scenario is the one that
/// grown gives.
[[nodiscard]] std::optional<Sizing> find_size(const Study& study, Laboratory& laboratory);

/// The study's scenario with its growth applied, if that is synthetic. A recorded workload cannot be given more keys,
/// so it is sized as it is and the answer is multiplied.
[[nodiscard]] Scenario grown(const Study& study);

}  // namespace evictsim::scenarios
