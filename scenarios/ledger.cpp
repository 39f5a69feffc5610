#include "scenarios/ledger.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

namespace evictsim::scenarios {
namespace {

void raise(std::int64_t& count, double amount) { count = std::max<std::int64_t>(0, count + std::llround(amount)); }

/// Where writes are refused, even the hottest key waits to get in. The reads that the sample lacks then miss as often
/// as its hot ones do. So do its own hottest, whose keys have too few rivals there for the room that comes free.
void add_waiting(SureCounts<double>& balance, const sim::KeyCounters& counters) {
  if (counters.rejected_writes == 0 || balance.hot_reads < 1) return;
  const double waiting = std::min(1.0, static_cast<double>(counters.hot_misses) / balance.hot_reads);
  const double misses =
      waiting * (balance.reads - balance.misses + balance.hottest_reads) - static_cast<double>(counters.hottest_misses);
  const double fills = counters.fills > 0 ? 1 : 0;
  balance.add(SureCounts<double>{.misses = 1, .fills = fills, .writes = fills}, misses);
}

void settle(sim::KeyCounters& counters, const SureCounts<double>& balance) {
  const std::int64_t tried = counters.writes + counters.rejected_writes;
  const double refused = tried == 0 ? 0 : static_cast<double>(counters.rejected_writes) / static_cast<double>(tried);
  const double reads = static_cast<double>(counters.reads()) + balance.reads;
  raise(counters.keyspace_misses, std::min(balance.misses, reads - static_cast<double>(counters.keyspace_misses)));
  counters.keyspace_hits = std::max<std::int64_t>(0, std::llround(reads) - counters.keyspace_misses);
  raise(counters.fills, balance.fills * (1 - refused));
  raise(counters.writes, balance.writes * (1 - refused));
  raise(counters.rejected_writes, balance.writes * refused);
}

void settle(sim::ServerCounters& server, const SureCounts<double>& balance, const sim::CostTable& costs) {
  for (const auto& [work, units] : {std::pair{sim::Work::command, balance.reads + balance.writes + balance.others},
                                    {sim::Work::write, balance.writes}}) {
    const std::int64_t before = server.work[work];
    raise(server.work[work], units);
    server.cpu[std::to_underlying(sim::Cause::commands)] += costs[work] * (server.work[work] - before);
  }
}

/// Corrections are estimates, and a counter that fell would read as a restart.
void keep_from_falling(sim::KeyCounters& counters, const sim::KeyCounters& before) {
  using K = sim::KeyCounters;
  for (const auto field : {&K::keyspace_hits, &K::keyspace_misses, &K::fills, &K::writes, &K::rejected_writes})
    counters.*field = std::max(counters.*field, before.*field);
}

std::vector<SureCounts<double>> balances_at(const Ledgers& ledgers, Instant time) {
  std::vector<SureCounts<double>> sums;
  for (const auto& ledger : ledgers) {
    const std::vector<SureCounts<double>> balances = ledger->balances_at(time);
    sums.resize(std::max(sums.size(), balances.size()));
    // Each sampling rates the reads anew.
    for (SureCounts<double>& sum : sums) sum.hot_reads = sum.hottest_reads = 0;
    for (const auto& [sum, balance] : std::views::zip(sums, balances)) sum.add(balance, 1);
  }
  return sums;
}

}  // namespace

void Ledger::mark(Instant time) {
  constexpr std::size_t most_marks = 512;
  latest_.time = time;
  if (++calls_ % calls_per_mark_ != 0) return;
  marks_.push_back(latest_);
  if (marks_.size() <= most_marks) return;
  for (std::size_t kept = 1; kept <= most_marks / 2; ++kept) marks_[kept] = std::move(marks_[2 * kept]);
  marks_.resize(most_marks / 2 + 1);
  calls_per_mark_ *= 2;
}

std::vector<SureCounts<double>> Ledger::balances_at(Instant time) const {
  std::vector<SureCounts<double>> balances(latest_.by_family.size());
  if (time == time_zero) return balances;
  const auto later = std::ranges::upper_bound(marks_, time, {}, &Mark::time);
  const Mark& before = *(later - 1);
  const Mark& after = later == marks_.end() ? latest_ : *later;
  const double way = time >= after.time ? 1 : to_seconds(time - before.time) / to_seconds(after.time - before.time);
  for (const auto& [each, weight] : {std::pair{&before, 1 - way}, std::pair{&after, way}})
    for (std::size_t family = 0; family < each->by_family.size(); ++family)
      balances[family].add(each->by_family[family], weight);
  return balances;
}

void correct(sim::Outcome& outcome, const Ledgers& ledgers, const sim::Setup& setup, std::size_t first_family,
             Instant end) {
  if (ledgers.empty()) return;
  for (sim::KeyCounters before; sim::Reading& row : outcome.series) {
    SureCounts<double> all;
    for (const SureCounts<double>& balance : balances_at(ledgers, row.time)) all.add(balance, 1);
    add_waiting(all, row.counters);
    settle(row.counters, all);
    keep_from_falling(row.counters, before);
    before = row.counters;
    settle(row.server, all, setup.costs);
  }
  const std::vector<SureCounts<double>> at_start = balances_at(ledgers, time_zero + setup.warmup);
  std::vector<SureCounts<double>> balances = balances_at(ledgers, end);
  SureCounts<double> all;
  for (std::size_t family = 0; family < balances.size() && first_family + family < outcome.families.size(); ++family) {
    balances[family].add(at_start[family], -1);
    sim::KeyCounters& counters = outcome.families[first_family + family].counters;
    add_waiting(balances[family], counters);
    all.add(balances[family], 1);
    outcome.totals.counters.add(counters, -1);
    settle(counters, balances[family]);
    outcome.totals.counters.add(counters);
  }
  settle(outcome.totals.server, all, setup.costs);
}

}  // namespace evictsim::scenarios
