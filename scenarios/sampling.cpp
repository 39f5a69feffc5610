#include "scenarios/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "scenarios/forwarding_source.hpp"

namespace evictsim::scenarios {
namespace {

class SampledSource final : public ForwardingSource {
 public:
  SampledSource(std::unique_ptr<workloads::RequestSource> source, std::int64_t thinned, KeySample sample,
                std::shared_ptr<ReadLedger> ledger)
      : ForwardingSource{std::move(source)}, thinned_{thinned}, sample_{sample}, ledger_{std::move(ledger)} {}

  std::span<const sim::Request> next_batch() override {
    for (auto all = ForwardingSource::next_batch(); !all.empty(); all = ForwardingSource::next_batch()) {
      const auto kept = sample_.filter(all, requests_);
      ledger_->add(all, thinned_);
      ledger_->add(kept, -sample_.parts);
      ledger_->mark(all.back().at);
      if (!kept.empty()) return kept;
    }
    return {};
  }

  std::span<const sim::StoredKey> next_stored_keys() override {
    for (auto all = ForwardingSource::next_stored_keys(); !all.empty(); all = ForwardingSource::next_stored_keys())
      if (const auto kept = sample_.filter(all, keys_); !kept.empty()) return kept;
    return {};
  }

 private:
  std::int64_t thinned_;
  KeySample sample_;
  std::shared_ptr<ReadLedger> ledger_;
  std::vector<sim::Request> requests_;
  std::vector<sim::StoredKey> keys_;
};

void add_hits(sim::KeyCounters& counters, double hits) {
  counters.keyspace_hits = std::max<std::int64_t>(0, counters.keyspace_hits + std::llround(hits));
}

}  // namespace

void ReadLedger::add(std::span<const sim::Request> requests, std::int64_t weight) {
  for (const sim::Request& request : requests) {
    if (request.family >= latest_.by_family.size()) latest_.by_family.resize(request.family + 1);
    latest_.by_family[request.family] += request.command <= sim::Command::peek ? weight : 0;
  }
}

void ReadLedger::mark(Instant time) {
  constexpr std::size_t most_marks = 1024;
  latest_.time = time;
  if (++calls_ % calls_per_mark_ != 0) return;
  marks_.push_back(latest_);
  if (marks_.size() <= most_marks) return;
  for (std::size_t kept = 1; kept <= most_marks / 2; ++kept) marks_[kept] = std::move(marks_[2 * kept]);
  marks_.resize(most_marks / 2 + 1);
  calls_per_mark_ *= 2;
}

std::vector<double> ReadLedger::balances_at(Instant time) const {
  std::vector<double> balances(latest_.by_family.size());
  if (time == time_zero) return balances;
  const auto later = std::ranges::upper_bound(marks_, time, {}, &Mark::time);
  const Mark& before = *(later - 1);
  const Mark& after = later == marks_.end() ? latest_ : *later;
  const double way = time >= after.time ? 1 : to_seconds(time - before.time) / to_seconds(after.time - before.time);
  for (const auto& [each, weight] : {std::pair{&before, 1 - way}, std::pair{&after, way}})
    for (std::size_t family = 0; family < each->by_family.size(); ++family)
      balances[family] += weight * static_cast<double>(each->by_family[family]);
  return balances;
}

void ReadLedger::correct(sim::Outcome& outcome, Instant counted_from, std::size_t first_family) const {
  for (sim::Reading& row : outcome.series) {
    const std::vector<double> balances = balances_at(row.time);
    add_hits(row.counters, std::accumulate(balances.begin(), balances.end(), 0.0));
  }
  const std::vector<double> at_start = balances_at(counted_from);
  const std::vector<double> at_end = balances_at(never);
  for (std::size_t family = 0; family < at_end.size() && first_family + family < outcome.families.size(); ++family) {
    sim::KeyCounters& counters = outcome.families[first_family + family].counters;
    outcome.totals.counters.keyspace_hits -= counters.keyspace_hits;
    add_hits(counters, at_end[family] - at_start[family]);
    outcome.totals.counters.keyspace_hits += counters.keyspace_hits;
  }
}

std::unique_ptr<workloads::RequestSource> sampled(std::unique_ptr<workloads::RequestSource> source,
                                                  std::int64_t thinned, KeySample sample,
                                                  std::shared_ptr<ReadLedger> ledger) {
  return std::make_unique<SampledSource>(std::move(source), thinned, sample, std::move(ledger));
}

}  // namespace evictsim::scenarios
