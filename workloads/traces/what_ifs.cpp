#include "workloads/traces/what_ifs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sim/random.hpp"
#include "sim/spelling.hpp"
#include "workloads/input_error.hpp"
#include "workloads/traces/trace_reader.hpp"

namespace evictsim::workloads {

WhatIfs::WhatIfs(const TraceOptions& options, const Keys& keys)
    : changes_{options.changes}, keys_{keys}, draw_{sim::seed_for(options.seed, "recorded ttl jitter")} {}

void WhatIfs::apply(std::span<sim::Request> requests) {
  if (changes_.empty()) return;
  while (by_family_.size() < keys_.family_names().size()) {
    const std::string& name = keys_.family_names()[by_family_.size()];
    auto& changes = by_family_.emplace_back();
    for (const FamilyChange& change : changes_)
      if (change.family == name || change.family == "*") changes.push_back(&change);
  }
  for (sim::Request& request : requests) {
    ++draw_;
    for (const FamilyChange* change : by_family_[request.family]) {
      change_ttl(request, *change);
      sim::ValueShape& value = request.value;
      if (change->size_scale == 1 || value.type == sim::ValueType::integer_set) continue;
      if (!sim::is_collection(value.type)) value.type = sim::ValueType::string;
      value.value_bytes = static_cast<std::uint32_t>(
          std::min<double>(value.value_bytes * change->size_scale + 0.5, sim::max_value_bytes));
    }
  }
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
  if (request.ttl <= 0s) return;
  const double draw = static_cast<double>(sim::scramble(draw_) >> 11) * 0x1p-53;
  const double low = change.jitter_shortens ? -1 : 0;
  const double high = change.jitter_lengthens ? 1 : 0;
  const double ttl = to_seconds(request.ttl) * change.ttl_scale;
  const double reach = ttl * change.jitter_share + to_seconds(change.jitter_time);
  request.ttl = from_seconds(std::clamp(ttl + reach * std::lerp(low, high, draw), 0.001, to_seconds(max_recorded_ttl)));
}

void WhatIfs::check_families() const {
  const std::vector<std::string_view> names{keys_.family_names().begin(), keys_.family_names().end()};
  for (const FamilyChange& change : changes_)
    if (change.family != "*" && std::ranges::count(names, change.family) == 0)
      throw InputError{"--rewrite", fmt::format("the trace has no family \"{}\"; {}", change.family,
                                                sim::suggest(change.family, names))};
}

}  // namespace evictsim::workloads
