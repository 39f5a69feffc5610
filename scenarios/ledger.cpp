#include "scenarios/ledger.hpp"

#include <algorithm>
#include <utility>

namespace evictsim::scenarios {

void Ledger::mark(Instant time) {
  constexpr std::size_t most_accounts = 1 << 15;
  latest_.time = time;
  if (++calls_ % calls_per_mark_ != 0) return;
  marks_.push_back(latest_);
  const std::size_t most_marks = std::clamp<std::size_t>(most_accounts / (latest_.by_group.size() + 1), 32, 512);
  const std::size_t half = marks_.size() / 2;
  if (marks_.size() <= most_marks || marks_.size() == 2 * half) return;  // The latest must be among those kept.
  for (std::size_t kept = 1; kept <= half; ++kept) marks_[kept] = std::move(marks_[2 * kept]);
  marks_.resize(half + 1);
  calls_per_mark_ *= 2;
}

std::vector<Account<double>> Ledger::accounts_at(Instant time) const {
  std::vector<Account<double>> accounts(latest_.by_group.size());
  if (time == time_zero) return accounts;
  const auto later = std::ranges::upper_bound(marks_, time, {}, &Mark::time);
  const Mark& before = *(later - 1);
  const Mark& after = later == marks_.end() ? latest_ : *later;
  const double way = time >= after.time ? 1 : to_seconds(time - before.time) / to_seconds(after.time - before.time);
  for (const auto& [each, weight] : {std::pair{&before, 1 - way}, std::pair{&after, way}})
    for (std::size_t group = 0; group < each->by_group.size(); ++group)
      accounts[group].add(each->by_group[group], weight);
  return accounts;
}

void Ledger::note_waiting(KeyGroup group, Instant at, const Wait& wait) {
  constexpr std::size_t most_reads = 1 << 17;  // Half as many leave chance under a tenth of a point of hit rate.
  if (group.number() >= waiting_.size()) waiting_.resize(group.number() + 1);
  if (!waiting_[group.number()].offer(at, wait) || ++waiting_reads_ <= most_reads) return;
  waiting_reads_ -= std::ranges::max_element(waiting_, {}, &WaitingReads::size)->halve();
}

WaitingReads::Misses Ledger::waiting_misses(KeyGroup group, const sim::Admissions& admissions, Instant from, Instant to,
                                            double usual_share) const {
  if (group.number() >= waiting_.size()) return {};
  const auto [reads, misses] = waiting_[group.number()].misses(admissions, from, to, usual_share);
  return {reads * static_cast<double>(thinned_), misses * static_cast<double>(thinned_)};
}

}  // namespace evictsim::scenarios
