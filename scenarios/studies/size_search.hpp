#pragma once

#include <optional>
#include <vector>

#include "scenarios/studies/measurement.hpp"
#include "scenarios/studies/study.hpp"

namespace evictsim::scenarios {

/// A run at one maxmemory.
struct SizePoint {
  Bytes maxmemory;
  Measurement run;
  std::vector<std::string> failures;
  double slack = 0;
  double losses = 0;  ///< The largest count of Criteria::losses, and at least one if there are any.

  [[nodiscard]] bool passes() const { return failures.empty(); }
};

/// Sizes closer than this tell the same.
inline constexpr double telling_gap = 1.15;

/// Points in order of size.
using SizeCurve = std::vector<SizePoint>;

/// Closes in on the smallest size that passes, in few runs: a cheap, rough curve says where to start and how steep the
/// way is, and the runs themselves correct it. It keeps to a fixed ladder of sizes, so that they can be run beforehand.
struct SizeSearch {
  Bytes least;  ///< Taken to fail.
  Bytes most;   ///< Nothing is evicted from here up, so more cannot help.
  SizeCurve rough;
  SizeCurve exact;
  std::optional<Bytes> rehearsed;  ///< The answer on abridged runs, which then says where to start.
  bool has_key_limit = false;      ///< Then it evicts at any size.

  [[nodiscard]] bool lacks_room(const SizePoint& point) const { return point.run.fills_memory() && !has_key_limit; }

  /// Empty once `most` has failed, or a passing size lies within 2% of a failing one. Where the last few losses end is
  /// chance, so a search for that also stops before it would cost five whole runs, once the gap is under a quarter.
  [[nodiscard]] std::vector<Bytes> next_sizes() const;
  /// The sizes that the search is most likely to ask for, judged by the rough curve alone.
  [[nodiscard]] std::vector<Bytes> likely_sizes(int count) const;
  /// Those past the answer that fail in an abridged run, which overcounts a slow family, and have yet to be run.
  [[nodiscard]] std::vector<Bytes> doubtful_sizes() const;

  /// Raises `most` if it has failed for lack of room. A sample can understate it, most of all where a few values are
  /// very large.
  void look_higher_if_full();
  /// Whether an exact run holds far more keys than the rough curve says, or far fewer, as happens for the same reason,
  /// or has quite another hit rate.
  [[nodiscard]] bool belies_rough_curve() const;
};

/// One configuration under one workload.
struct SizeSubject {
  Changes changes;
  std::size_t alternative = 0;
  SizeSearch search;
};

[[nodiscard]] inline double bytes_of(Bytes size) { return static_cast<double>(size.count); }

/// Null if none passes.
[[nodiscard]] const SizePoint* first_passing(const SizeCurve& curve);

/// The point that comes closest to passing: `roomiest`, unless one that has at least as many keys does clearly better.
[[nodiscard]] const SizePoint& closest_of(const SizeCurve& curve, const SizePoint& roomiest);

/// Whether the size before the first that passes has losses.
[[nodiscard]] bool passes_where_losses_end(const SizeCurve& curve);

/// Up to a figure that reads well in redis.conf, by under half a per cent.
[[nodiscard]] Bytes rounded_size(double bytes);

}  // namespace evictsim::scenarios
