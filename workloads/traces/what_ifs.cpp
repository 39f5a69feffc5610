#include "workloads/traces/what_ifs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "sim/random.hpp"
#include "sim/spelling.hpp"
#include "workloads/input_error.hpp"
#include "workloads/traces/trace_reader.hpp"

namespace evictsim::workloads {
namespace {

void scale_value(sim::ValueShape& value, double factor) {
  if (factor == 1 || value.type == sim::ValueType::integer_set) return;
  if (!sim::is_collection(value.type)) value.type = sim::ValueType::string;
  value.value_bytes =
      static_cast<std::uint32_t>(std::min<double>(value.value_bytes * factor + 0.5, sim::max_value_bytes));
}

}  // namespace

WhatIfs::WhatIfs(const TraceOptions& options, const Keys& keys)
    : changes_{options.changes}, keys_{keys}, draw_{sim::seed_for(options.seed, "recorded ttl jitter")} {}

void WhatIfs::apply(std::span<sim::Request> requests) {
  if (changes_.empty()) return;
  for (sim::Request& request : requests) {
    ++draw_;
    for (const FamilyChange* change : changes_to(request.family)) {
      change_ttl(request, *change);
      scale_value(request.value, change->size_scale);
    }
  }
}

void WhatIfs::apply(std::span<sim::StoredKey> keys) {
  if (changes_.empty()) return;
  for (sim::StoredKey& key : keys) {
    ++draw_;
    for (const FamilyChange* change : changes_to(key.family)) {
      scale_value(key.value, change->size_scale);
      if (key.deadline && *key.deadline <= time_zero) continue;
      if (change->ttl == 0s) {
        key.deadline.reset();
      } else if (change->ttl) {
        // In steady traffic, keys are anywhere in their lives.
        key.deadline = time_zero + Duration{sim::scale_to(sim::scramble(~draw_), change->ttl->count()) + 1};
      }
      if (key.deadline) key.deadline = time_zero + stretched(*key.deadline - time_zero, *change);
    }
  }
}

const std::vector<const FamilyChange*>& WhatIfs::changes_to(std::uint16_t family) {
  while (by_family_.size() <= family) {
    const std::string& name = keys_.family_names()[by_family_.size()];
    auto& changes = by_family_.emplace_back();
    for (const FamilyChange& change : changes_)
      if (change.family == name || change.family == "*") changes.push_back(&change);
  }
  return by_family_[family];
}

void WhatIfs::change_ttl(sim::Request& request, const FamilyChange& change) const {
  using enum sim::Command;
  const bool writes = request.fill || request.command == set || request.command == update || request.command == append;
  if (!writes && (request.command != expire || request.ttl <= 0s)) return;
  if (change.ttl) {
    request.ttl = *change.ttl;
    request.fixed_deadline = false;
    if (request.command == expire && request.ttl == 0s) request.command = persist;
  }
  if (request.ttl > 0s) request.ttl = stretched(request.ttl, change);
}

Duration WhatIfs::stretched(Duration ttl, const FamilyChange& change) const {
  const double draw = static_cast<double>(sim::scramble(draw_) >> 11) * 0x1p-53;
  const double nanoseconds =
      Strayer{change.jitter, change.jitter_direction}(static_cast<double>(ttl.count()) * change.ttl_scale, draw);
  return from_seconds(std::clamp(nanoseconds / 1e9, 0.001, to_seconds(max_recorded_ttl)));
}

std::optional<std::string> WhatIfs::missing_family() const {
  const std::vector<std::string_view> names{std::from_range, keys_.family_names()};
  for (const FamilyChange& change : changes_)
    if (change.family != "*" && !std::ranges::contains(names, change.family))
      return fmt::format("the trace has no family \"{}\"; {}", change.family, sim::suggest(change.family, names));
  return std::nullopt;
}

void WhatIfs::check_families() const {
  if (const auto cause = missing_family()) throw InputError{"--rewrite", *cause};
}

}  // namespace evictsim::workloads
