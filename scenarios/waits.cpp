#include "scenarios/waits.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "sim/random.hpp"
#include "sim/setup.hpp"

namespace evictsim::scenarios {

void Wait::follow(const sim::Request& request) {
  using enum sim::Command;
  const bool may_create = is_read(request.command)
                              ? request.fill
                              : brings_value(request.command) && request.condition != sim::Condition::if_present;
  if (may_create) {
    if (writes == 0) since = request.at;
    writes += std::uint32_t{writes < UINT32_MAX};
    size = sim::Admissions::size_class_of(request.value);
  }
  const bool sets_ttl = request.command == expire || request.fixed_deadline || request.ttl != 0s;
  if (sets_ttl) known_until = std::min(known_until, request.at + std::min(request.ttl, sim::max_run_time));
  if (request.command == pop || request.command == trim) known_until = request.at;
}

bool WaitingReads::offer(Instant at, const Wait& wait) {
  const int luck = std::countr_zero(sim::scramble(++offered_));
  if (luck >= halvings_) reads_.push_back({at, wait.since, wait.writes, wait.size, static_cast<std::uint8_t>(luck)});
  return luck >= halvings_;
}

std::size_t WaitingReads::halve() {
  ++halvings_;
  return std::erase_if(reads_, [&](const Read& read) { return read.halvings_survived < halvings_; });
}

WaitingReads::Misses WaitingReads::misses(const sim::Admissions& admissions, Instant from, Instant to,
                                          double usual_share) const {
  const double weight = std::exp2(halvings_);
  Misses sum;
  for (const Read& read : reads_) {
    if (read.at < from || read.at >= to) continue;
    sum.reads += weight;
    sum.misses +=
        weight * admissions.chance_all_refused(read.writes, read.size, read.since, read.at).value_or(usual_share);
  }
  return sum;
}

}  // namespace evictsim::scenarios
