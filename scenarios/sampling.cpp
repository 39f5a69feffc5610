#include "scenarios/sampling.hpp"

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
SureCounts<std::int64_t> sure_counts_of(const sim::Request& request, AbsentKeys& absent) {
  using enum sim::Command;
  const std::uint64_t hash = workloads::hash_in_database(request);
  const bool is_absent = absent.has(hash);
  if (is_read(request.command)) {
    // With no branch on whether the key is new, which is a coin toss.
    const std::int64_t fills = int{is_absent} & int{request.fill};
    if (request.fill) absent.note_written(hash);
    return {.commands = 1 + fills, .reads = 1, .misses = int{is_absent}, .fills = fills, .writes = fills};
  }
  if (request.command == del || request.command == unlink) absent.note_deleted(hash);
  if (request.command > append || request.condition == sim::Condition::if_present) return {.commands = 1};
  absent.note_written(hash);
  return {.commands = 1, .writes = int{is_absent || request.condition == sim::Condition::always}};
}

}  // namespace

std::span<const sim::StoredKey> Sampler::take(std::span<const sim::StoredKey> keys) {
  for (const sim::StoredKey& key : keys) absent_.note_written(workloads::hash_in_database(key));
  return sample_.filter(keys, keys_);
}

std::span<const sim::Request> Sampler::take(std::span<const sim::Request> requests) {
  requests_.clear();
  for (const sim::Request& request : requests) {
    const bool is_held = sample_.holds(request);
    if (is_held) requests_.push_back(request);
    ledger_->add(request.family, sure_counts_of(request, absent_), thinned_ - (is_held ? sample_.parts : 0));
  }
  ledger_->mark(requests.back().at);
  return requests_;
}

std::unique_ptr<workloads::RequestSource> sampled(std::unique_ptr<workloads::RequestSource> source, Sampler sampler) {
  return std::make_unique<SampledSource>(std::move(source), std::move(sampler));
}

}  // namespace evictsim::scenarios
