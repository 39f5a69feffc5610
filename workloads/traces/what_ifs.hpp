#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "workloads/traces/trace.hpp"

namespace evictsim::workloads {

/// Applies TraceOptions::changes. The draws of jitter depend on the seed and the request's position alone.
class WhatIfs {
 public:
  WhatIfs(const TraceOptions& options, const Keys& keys);

  void apply(std::span<sim::Request> requests);
  /// A dump does not say when a key was written, so the change is made to the time that it has left.
  void apply(std::span<sim::StoredKey> keys);
  /// What is wrong, if a change names a family that has not been seen.
  [[nodiscard]] std::optional<std::string> missing_family() const;
  /// Throws that as an InputError. For the end of the input.
  void check_families() const;

 private:
  const std::vector<const FamilyChange*>& changes_to(std::uint16_t family);
  void change_ttl(sim::Request& request, const FamilyChange& change) const;
  [[nodiscard]] Duration stretched(Duration ttl, const FamilyChange& change) const;

  const std::vector<FamilyChange>& changes_;
  const Keys& keys_;
  std::vector<std::vector<const FamilyChange*>> by_family_;
  std::uint64_t draw_;
};

}  // namespace evictsim::workloads
