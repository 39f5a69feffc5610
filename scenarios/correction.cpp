#include "scenarios/correction.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

namespace evictsim::scenarios {
namespace {

using enum sim::SampleTag;

void raise(std::int64_t& count, double amount) { count = std::max<std::int64_t>(0, count + std::llround(amount)); }

double refused_share(const sim::KeyCounters& counters) {
  const std::int64_t tried = counters.writes + counters.rejected_writes;
  return tried == 0 ? 0 : static_cast<double>(counters.rejected_writes) / static_cast<double>(tried);
}

void settle(sim::KeyCounters& counters, const SureCounts<double>& balance) {
  const double refused = refused_share(counters);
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

/// By group: the balances of all the ledgers, and the tagged reads of the last, which took the sample that was run.
std::vector<Account<double>> accounts_at(const Ledgers& ledgers, Instant time, std::size_t families) {
  std::vector<Account<double>> sums(KeyGroup{families}.number());
  for (const auto& [ledger, first_family] : ledgers) {
    const std::vector<Account<double>> accounts = ledger->accounts_at(time);
    for (const auto& [sum, account] :
         std::views::zip(sums | std::views::drop(KeyGroup{first_family}.number()), accounts)) {
      sum.balance.add(account.balance, 1);
      sum.tagged_reads = account.tagged_reads;
    }
  }
  return sums;
}

/// The misses that a group has to gain because even its hottest keys wait to get into a server that refuses writes.
struct Waiting {
  const sim::Outcome& outcome;
  const sim::Setup& setup;
  const Ledgers& ledgers;
  Instant end;
  KeyGroup group;
  const Account<double>& account;

  [[nodiscard]] SureCounts<double> counts() const {
    if (!outcome.admissions.has_begun()) return {};
    const double more = of_traced_keys() + of_other_keys();
    const double fills = family().counters.fills > 0 ? more : 0;
    return {.misses = more, .fills = fills, .writes = fills};
  }

 private:
  [[nodiscard]] const sim::Summary& family() const { return outcome.families[group.family]; }
  [[nodiscard]] double reads(sim::SampleTag tag) const { return account.tagged_reads[tag]; }
  [[nodiscard]] double misses(sim::SampleTag tag) const {
    return static_cast<double>(family().tagged_misses[std::size_t{group.has_ttl}][tag]);
  }

  [[nodiscard]] bool may_be_lost_unseen() const {
    const bool is_spared =
        !group.has_ttl && setup.config.maxmemory_policy.keys != sim::KeySet::all && setup.events.empty();
    return (family().first_live_eviction && !is_spared) || family().counters.dropped_keys > 0;
  }

  /// Once a key has been deleted, each write of it had the chance that the sample's cold keys had.
  [[nodiscard]] double of_traced_keys() const {
    const double usual_share = reads(traced_read) > 0 ? std::min(1.0, misses(traced_read) / reads(traced_read)) : 0;
    // Then they miss as the sample's do, but a hot key stays out only for as long as it is refused.
    if (may_be_lost_unseen())
      return std::min(usual_share, refused_share(family().counters)) * account.balance.traced_reads;
    WaitingReads::Misses all;
    for (const auto& [ledger, first_family] : ledgers) {
      if (group.family < first_family) continue;
      const auto some = ledger->waiting_misses({group.family - first_family, group.has_ttl}, outcome.admissions,
                                               time_zero + setup.warmup, end, usual_share);
      all = {all.reads + some.reads, all.misses + some.misses};
    }
    const double share = all.reads > 0 ? all.misses / all.reads : usual_share;
    return share * (account.balance.traced_reads + reads(traced_read)) - misses(traced_read);
  }

  /// The other reads that the sample lacks miss as often as its hot ones do. So do its own hottest, whose keys have too
  /// few rivals there for the room that comes free.
  [[nodiscard]] double of_other_keys() const {
    if (family().counters.rejected_writes == 0 || reads(hot) < 1) return 0;
    const double lacking = account.balance.reads - account.balance.misses - account.balance.traced_reads;
    return std::min(1.0, misses(hot) / reads(hot)) * (lacking + reads(hottest)) - misses(hottest);
  }
};

/// The series takes its share of the waiting in step with the writes that were refused.
void correct_series(sim::Outcome& outcome, const Ledgers& ledgers, const sim::CostTable& costs,
                    const SureCounts<double>& waiting_per_refusal) {
  for (sim::KeyCounters before; sim::Reading& row : outcome.series) {
    SureCounts<double> all;
    for (const Account<double>& account : accounts_at(ledgers, row.time, outcome.families.size()))
      all.add(account.balance, 1);
    all.add(waiting_per_refusal, static_cast<double>(row.counters.rejected_writes));
    settle(row.counters, all);
    keep_from_falling(row.counters, before);
    before = row.counters;
    settle(row.server, all, costs);
  }
}

}  // namespace

void correct(sim::Outcome& outcome, const Ledgers& ledgers, const sim::Setup& setup, Instant end) {
  if (ledgers.empty()) return;
  const auto refusals = static_cast<double>(std::max<std::int64_t>(1, outcome.totals.counters.rejected_writes));
  const std::vector<Account<double>> at_start = accounts_at(ledgers, time_zero + setup.warmup, outcome.families.size());
  std::vector<Account<double>> accounts = accounts_at(ledgers, end, outcome.families.size());
  SureCounts<double> all;
  SureCounts<double> waiting_per_refusal;
  for (std::size_t family = 0; family < outcome.families.size(); ++family) {
    SureCounts<double> balance;
    for (const KeyGroup group : {KeyGroup{family, false}, KeyGroup{family, true}}) {
      Account<double>& account = accounts[group.number()];
      account.add(at_start[group.number()], -1);
      const SureCounts<double> waiting = Waiting{outcome, setup, ledgers, end, group, account}.counts();
      waiting_per_refusal.add(waiting, 1 / refusals);
      balance.add(account.balance, 1);
      balance.add(waiting, 1);
    }
    all.add(balance, 1);
    sim::KeyCounters& counters = outcome.families[family].counters;
    outcome.totals.counters.add(counters, -1);
    settle(counters, balance);
    outcome.totals.counters.add(counters);
  }
  settle(outcome.totals.server, all, setup.costs);
  correct_series(outcome, ledgers, setup.costs, waiting_per_refusal);
}

}  // namespace evictsim::scenarios
