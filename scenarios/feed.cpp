#include "scenarios/feed.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "scenarios/forwarding_source.hpp"
#include "scenarios/human.hpp"
#include "scenarios/rewriting.hpp"
#include "scenarios/snapshot.hpp"
#include "workloads/generators/synthetic.hpp"

namespace evictsim::scenarios {
namespace {

using Source = std::unique_ptr<workloads::RequestSource>;

/// A trace up to the end of the run.
class CutSource final : public ForwardingSource {
 public:
  CutSource(Source source, Instant end) : ForwardingSource{std::move(source)}, end_{end} {}

  std::span<const sim::Request> next_batch() override {
    if (reached_ >= end_) return {};
    const auto batch = ForwardingSource::next_batch();
    if (!batch.empty()) reached_ = batch.back().at;
    return {batch.begin(), std::ranges::lower_bound(batch, end_, {}, &sim::Request::at)};
  }

  [[nodiscard]] std::optional<double> progress() const override {
    return std::max(ForwardingSource::progress().value_or(0), std::min(1.0, to_seconds(reached_) / to_seconds(end_)));
  }

  [[nodiscard]] std::vector<std::string> notes() const override {
    constexpr double nearly_all = 0.95;
    std::vector<std::string> sentences = ForwardingSource::notes();
    if (to_seconds(reached_) < nearly_all * to_seconds(end_))
      sentences.push_back(fmt::format("The trace ends after {} and is not repeated.", human(reached_)));
    return sentences;
  }

 private:
  Instant end_;
  Instant reached_;
};

/// Recorded requests with synthetic ones among them.
class BlendedSource final : public ForwardingSource {
 public:
  /// With `ends_with_trace`, no synthetic request comes after the last recorded one.
  BlendedSource(Source recorded, Source synthetic, bool ends_with_trace)
      : ForwardingSource{std::move(recorded)},
        synthetic_{std::move(synthetic)},
        own_names_{synthetic_->family_names()},
        ends_with_trace_{ends_with_trace} {}

  std::span<const sim::Request> next_batch() override {
    if (recorded_left_.empty()) recorded_left_ = ForwardingSource::next_batch();
    if (synthetic_left_.empty()) synthetic_left_ = synthetic_->next_batch();
    if (recorded_left_.empty()) return ends_with_trace_ ? recorded_left_ : std::exchange(synthetic_left_, {});
    const bool has_synthetic = !synthetic_left_.empty();
    requests_.clear();
    while (!recorded_left_.empty() && (!has_synthetic || !synthetic_left_.empty())) {
      const bool is_synthetic = has_synthetic && synthetic_left_.front().at <= recorded_left_.front().at;
      auto& left = is_synthetic ? synthetic_left_ : recorded_left_;
      requests_.push_back(left.front());
      if (!is_synthetic) renumber(requests_.back().family);
      left = left.subspan(1);
    }
    return requests_;
  }

  std::span<const sim::StoredKey> next_stored_keys() override {
    const auto keys = ForwardingSource::next_stored_keys();
    keys_.assign_range(keys);
    for (sim::StoredKey& key : keys_) renumber(key.family);
    return keys_;
  }

  [[nodiscard]] std::vector<std::string> family_names() const override {
    std::vector<std::string> names = own_names_;
    for (const std::string& name : ForwardingSource::family_names())
      names.push_back(std::ranges::contains(own_names_, name) ? name + " (recorded)" : name);
    names.resize(std::min<std::size_t>(names.size(), sim::max_families));
    return names;
  }

  [[nodiscard]] std::optional<double> progress() const override {
    return ends_with_trace_ ? ForwardingSource::progress() : synthetic_->progress();
  }

 private:
  void renumber(std::uint16_t& family) const {
    family = static_cast<std::uint16_t>(std::min<std::size_t>(family + own_names_.size(), sim::max_families - 1));
  }

  Source synthetic_;
  std::vector<std::string> own_names_;
  bool ends_with_trace_;
  std::span<const sim::Request> recorded_left_;
  std::span<const sim::Request> synthetic_left_;
  std::vector<sim::Request> requests_;
  std::vector<sim::StoredKey> keys_;
};

Source open_synthetic(const Scenario& scenario) {
  workloads::SyntheticWorkload workload{.families = scenario.families,
                                        .end = scenario.end().value_or(time_zero + sim::max_run_time),
                                        .seed = scenario.seed,
                                        .sampling = scenario.sampling(),
                                        .needs_slots = scenario.primaries > 1};
  for (const Event& event : scenario.events) {
    const auto* load = std::get_if<BulkLoad>(&event.action);
    if (load == nullptr) continue;
    const auto family = std::ranges::find(scenario.families, load->family, &workloads::Family::name);
    workload.loads.push_back({.family = static_cast<std::size_t>(family - scenario.families.begin()),
                              .at = event.at,
                              .keys = load->keys > 0 ? load->keys : family->keys,
                              .rate = load->rate});
  }
  return workloads::generate(std::move(workload));
}

Feed open_files(const Scenario& scenario) {
  const workloads::TraceOptions options = trace_options_of(scenario);
  Source source = scenario.snapshot.empty() ? workloads::open_trace(scenario.trace, options)
                                            : open_snapshot(scenario.snapshot, scenario.trace, options);
  if (!scenario.trace.empty() && scenario.end())
    source = std::make_unique<CutSource>(std::move(source), *scenario.end());
  return {.source = std::move(source), .salt = sim::seed_for(scenario.seed - scenario.repetition, "sample")};
}

}  // namespace

Feed open_recorded(const Scenario& scenario) {
  Feed feed = scenario.recording ? replay(scenario.recording) : open_files(scenario);
  if (scenario.recording) feed.source = rewritten(std::move(feed.source), scenario);
  if (scenario.recording && scenario.end() && *scenario.end() <= scenario.recording->last_request)
    feed.source = std::make_unique<CutSource>(std::move(feed.source), *scenario.end());
  const std::int64_t thinned = scenario.recording ? scenario.recording->sampling : 1;
  if (scenario.sampling() > thinned) {
    Sampler sampler{thinned, {.salt = feed.salt, .parts = scenario.sampling()}};
    feed.ledgers.push_back(sampler.ledger());
    feed.source = sampled(std::move(feed.source), std::move(sampler));
  }
  return feed;
}

Feed open_feed(const Scenario& scenario) {
  if (!scenario.is_recorded()) return {.source = open_synthetic(scenario)};
  Feed feed = open_recorded(scenario);
  if (scenario.families.empty()) return feed;
  feed.source = std::make_unique<BlendedSource>(std::move(feed.source), open_synthetic(scenario), !scenario.end());
  for (PlacedLedger& ledger : feed.ledgers) ledger.first_family = workloads::owner_names(scenario.families).size();
  return feed;
}

Source open_requests(const Scenario& scenario) { return open_feed(scenario).source; }

}  // namespace evictsim::scenarios
