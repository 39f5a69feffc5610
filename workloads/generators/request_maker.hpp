#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "workloads/generators/family.hpp"
#include "workloads/generators/key_trait.hpp"
#include "workloads/generators/rank_sampler.hpp"

namespace evictsim::workloads {

/// The key of a family that has this rank at time zero, from 1; in a unique family, the one made in this turn.
[[nodiscard]] sim::KeyId synthetic_key(const Family& family, std::int64_t rank);

/// Decides everything about a family's requests but their times.
///
/// Under sampling, one key stands for `sampling` neighbouring ranks and is asked for at their mean rate. The sample
/// then carries exactly its share of the traffic, however hot the hottest keys are.
class RequestMaker {
 public:
  /// The family must outlive the maker.
  RequestMaker(const Family& family, std::uint16_t family_index, std::int64_t sampling, std::uint64_t seed,
               bool needs_slots);

  /// What all of the family's requests have in common.
  [[nodiscard]] const sim::Request& pattern() const { return pattern_; }

  /// Completes copies of pattern() that have their times.
  void complete(std::span<sim::Request> requests);

 private:
  void choose_keys(std::span<sim::Request> requests);
  void set_sizes(std::span<sim::Request> requests, bool even_if_fixed) const;
  void set_ttls(std::span<sim::Request> requests) const;
  void add_jitter(std::span<sim::Request> requests);
  void set_operation(sim::Request& request, const Operation& operation) const;
  void set_slots(std::span<sim::Request> requests) const;

  const Family* family_;
  int sampling_bits_;
  bool needs_slots_;
  std::uint64_t first_key_;
  std::int64_t turn_ = 0;
  std::optional<RankSampler> ranks_;
  std::vector<Operation> mix_;
  AliasTable mix_table_;
  KeyTrait key_size_;
  KeyTrait value_size_;
  KeyTrait elements_;
  KeyTrait ttl_;
  KeyTrait ttl_lot_;  ///< From 0 to 1: keys below the family's no_ttl_share have no TTL.
  RandomStream rank_random_;
  RandomStream mix_random_;
  RandomStream jitter_random_;
  sim::Request pattern_;
};

}  // namespace evictsim::workloads
