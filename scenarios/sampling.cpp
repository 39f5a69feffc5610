#include "scenarios/sampling.hpp"

#include <algorithm>

#include "scenarios/forwarding_source.hpp"
#include "workloads/traces/keys.hpp"

namespace evictsim::scenarios {
namespace {

class SampledSource final : public ForwardingSource {
 public:
  SampledSource(std::unique_ptr<workloads::RequestSource> source, Sampler sampler)
      : ForwardingSource{std::move(source)}, sampler_{std::move(sampler)} {}

  std::span<const sim::Request> next_batch() override {
    for (auto all = ForwardingSource::next_batch(); !all.empty(); all = ForwardingSource::next_batch())
      if (const auto kept = sampler_.take(all); !kept.empty()) return kept;
    return {};
  }

  std::span<const sim::StoredKey> next_stored_keys() override {
    for (auto all = ForwardingSource::next_stored_keys(); !all.empty(); all = ForwardingSource::next_stored_keys())
      if (const auto kept = sampler_.take(all); !kept.empty()) return kept;
    return {};
  }

 private:
  Sampler sampler_;
};

/// Also brings `absent` up to date with the request.
[[gnu::noinline]] SureCounts<std::int64_t> sure_counts_of(const sim::Request& request, std::uint64_t hash, bool is_gone,
                                                          AbsentKeys& absent) {
  using enum sim::Command;
  const bool is_absent = is_gone || absent.is_new(hash);
  const Instant end_of_ttl = request.at + std::min(request.ttl, sim::max_run_time);
  const auto store = [&](Instant end) {
    absent.note_written(hash);
    absent.note_end(hash, end);
  };
  if (is_read(request.command)) {
    const bool fills = is_absent && request.fill;
    // A key that is refilled misses only once for each TTL, so its deadline is not worth a place.
    if (fills) store(never);
    return {.reads = 1, .misses = int{is_absent}, .fills = int{fills}, .writes = int{fills}};
  }
  if (request.command == del || request.command == unlink) absent.note_deleted(hash, request.at);
  if (request.command == expire && !is_absent) absent.note_end(hash, end_of_ttl);
  if (request.command == persist && !is_absent) absent.note_end(hash, never);
  const bool is_held_back = request.condition == (is_absent ? sim::Condition::if_present : sim::Condition::if_absent);
  if (request.command > append || is_held_back) return {.others = 1};
  if (is_absent || (request.command == set && !request.keep_ttl)) store(request.ttl == 0s ? never : end_of_ttl);
  return {.writes = 1};
}

}  // namespace

std::span<const sim::StoredKey> Sampler::take(std::span<const sim::StoredKey> keys) {
  for (const sim::StoredKey& key : keys) absent_.note_written(workloads::hash_in_database(key));
  return sample_.filter(keys, keys_);
}

Sampler::Tagging Sampler::trace(const sim::Request& request, AbsentKeys::End* end) {
  using enum sim::SampleTag;
  // A recording that has been sampled before keeps what was traced then.
  const bool was_traced = request.tag >= traced_read;
  Tagging tagging = was_traced ? Tagging{request.tag, request.tagged_with_ttl} : Tagging{none, request.ttl != 0s};
  if (end == nullptr || !traces_ || request.at >= end->wait.known_until) return tagging;
  if (!was_traced) {
    const bool may_hit = is_read(request.command) && end->wait.writes > 0;
    tagging = {may_hit ? traced_read : traced_other, end->wait.has_ttl()};
    if (may_hit) ledger_->note_waiting({request.family, tagging.has_ttl}, request.at, end->wait);
  }
  end->wait.follow(request);
  return tagging;
}

std::span<const sim::Request> Sampler::take(std::span<const sim::Request> requests) {
  constexpr std::size_t prefetch_distance = 32;
  requests_.clear();
  hashes_.resize(requests.size() + prefetch_distance);
  std::ranges::transform(requests, hashes_.begin(), workloads::hash_in_database<sim::Request>);
  for (const std::uint64_t* next = hashes_.data(); const sim::Request& request : requests) {
    absent_.prefetch(next[prefetch_distance]);
    const std::uint64_t hash = *next++;
    const bool is_held = sample_.holds(request);
    const std::int64_t weight = thinned_ - (is_held ? weight_ : 0);
    AbsentKeys::End* const end = absent_.end_of(hash);
    const bool is_gone = end != nullptr && request.at >= end->at;
    auto [tag, has_ttl] = trace(request, end);

    Account<std::int64_t>& account = ledger_->account_of({request.family, has_ttl});
    account.balance.traced_reads += weight * int{tag == sim::SampleTag::traced_read};
    bool may_hit = is_read(request.command);
    // The usual request is a read that refills. However hot its key is, it is new only once, which can go uncounted.
    if (is_read(request.command) && request.fill && !is_gone) {
      absent_.note_written(hash);
      account.balance.reads += weight;
    } else {
      const SureCounts<std::int64_t> sure = sure_counts_of(request, hash, is_gone, absent_);
      account.balance.add(sure, weight);
      may_hit = may_hit && sure.misses == 0;
    }
    if (!is_held) continue;
    if (may_hit && tag == sim::SampleTag::none) tag = heat_.rate(hash);
    sim::Request& kept = requests_.emplace_back(request);
    kept.tag = tag;
    kept.tagged_with_ttl = has_ttl;
    account.tagged_reads[tag] += weight_ * int{is_read(request.command)};
  }
  ledger_->mark(requests.back().at);
  return requests_;
}

std::unique_ptr<workloads::RequestSource> sampled(std::unique_ptr<workloads::RequestSource> source, Sampler sampler) {
  return std::make_unique<SampledSource>(std::move(source), std::move(sampler));
}

}  // namespace evictsim::scenarios
