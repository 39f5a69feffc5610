#include "scenarios/studies/abridgement.hpp"

#include <algorithm>
#include <cmath>

#include "scenarios/forwarding_source.hpp"
#include "sim/random.hpp"

namespace evictsim::scenarios {
namespace {

Instant sooner(Instant time, std::int64_t speed) { return time_zero + (time - time_zero) / speed; }

class AbridgedSource final : public ForwardingSource {
 public:
  AbridgedSource(std::unique_ptr<workloads::RequestSource> source, std::int64_t speed)
      : ForwardingSource{std::move(source)}, speed_{speed} {}

  std::span<const sim::Request> next_batch() override {
    kept_.clear();
    while (kept_.empty()) {
      const auto batch = ForwardingSource::next_batch();
      if (batch.empty()) break;
      for (const sim::Request& request : batch) take(request);
    }
    return kept_;
  }

 private:
  /// Long enough for few keys to come round many times, and short enough that no phase of the trace falls between two.
  static constexpr std::int64_t stretch_length = 4096;
  static constexpr std::size_t counted_keys = 1 << 20;

  /// A cold key holds memory all the same. One with a TTL is left to chance, or it would outlive too much of the trace.
  bool is_rare(const sim::Request& request) {
    constexpr std::uint8_t few = 4;
    std::uint8_t& count = counts_[sim::scramble(static_cast<std::uint64_t>(request.key)) % counted_keys];
    if (count == few || request.ttl > 0s) return sim::is_flush(request.command);
    ++count;
    return true;
  }

  /// The stretch takes its times from requests spread over all that it stands for, so bursts and lulls keep their
  /// rates.
  void take(const sim::Request& request) {
    if (is_rare(request)) {
      kept_.emplace_back(request).at = sooner(request.at, speed_);
      return;
    }
    if (place_ < stretch_length) stretch_[place_] = request;
    if (place_ == given_ * speed_) kept_.emplace_back(stretch_[given_++]).at = sooner(request.at, speed_);
    if (++place_ == stretch_length * speed_) place_ = given_ = 0;
  }

  std::int64_t speed_;
  std::int64_t place_ = 0;  // Among the requests that the stretch stands for.
  std::int64_t given_ = 0;
  std::vector<sim::Request> stretch_ = std::vector<sim::Request>(stretch_length);
  std::vector<std::uint8_t> counts_ = std::vector<std::uint8_t>(counted_keys);  // Of requests, by the key's hash.
  std::vector<sim::Request> kept_;
};

void abridge_event(Event& event, std::int64_t speed) {
  event.at = sooner(event.at, speed);
  if (auto* load = std::get_if<BulkLoad>(&event.action)) load->rate *= static_cast<double>(speed);
  if (auto* fork = std::get_if<sim::Fork>(&event.action)) fork->lasts /= speed;
  if (auto* restart = std::get_if<sim::Restart>(&event.action)) restart->downtime /= speed;
}

/// New keys pile up until their TTL or the end of the run, so they must come this much faster to be as many.
double haste_of_new_keys(const workloads::Family& family, Instant end, std::int64_t speed) {
  const double span = to_seconds(std::min(end, family.end.value_or(end)) - family.start);
  const double ttl = workloads::mean_of(family.ttl);
  const auto most = static_cast<double>(speed);
  return ttl > 0 && span > 0 ? std::clamp(most * ttl / span, 1.0, most) : most;
}

double weight_of(const workloads::Family& family, std::string_view operation) {
  const auto share = std::ranges::find(family.mix, operation, &workloads::MixShare::operation);
  return share == family.mix.end() ? 0 : share->weight;
}

/// A family that is slow enough to be asked more often without moving the totals needs that for its keys to turn up.
/// Collections that grow all along must still grow as far.
void hasten(workloads::Family& family, double haste, double all_rates) {
  constexpr double slight_share = 0.01;
  const bool is_unique = std::holds_alternative<workloads::Unique>(family.popularity);
  const double hastened = family.rate * haste;
  family.drift *= haste;
  family.rate = is_unique ? hastened : std::clamp(slight_share * all_rates, family.rate, hastened);
  if (family.rate > 0 && weight_of(family, "push") > weight_of(family, "pop"))
    family.push_elements = std::min<std::int64_t>(
        std::llround(static_cast<double>(family.push_elements) * hastened / family.rate), workloads::max_elements);
}

void abridge_schedule(workloads::Family& family, std::int64_t speed) {
  family.start = sooner(family.start, speed);
  if (family.end) family.end = sooner(*family.end, speed);
  if (family.expire_at) family.expire_at = sooner(*family.expire_at, speed);
  for (workloads::Burst& burst : family.bursts) {
    burst.at = sooner(burst.at, speed);
    burst.lasts /= speed;
    if (burst.every) *burst.every /= speed;
  }
  if (family.daily) {
    family.daily->peak_at = sooner(family.daily->peak_at, speed);
    family.daily->period /= speed;
  }
}

}  // namespace

void abridge(Scenario& scenario, std::int64_t speed) {
  if (speed == 1) return;
  scenario.speed = speed;
  const std::optional<Instant> end = scenario.end();
  if (end) scenario.duration = (*end - time_zero) / speed;
  if (scenario.warmup) *scenario.warmup /= speed;
  if (scenario.interval) *scenario.interval /= speed;
  for (Event& event : scenario.events) abridge_event(event, speed);
  double all_rates = 0;
  for (const workloads::Family& family : scenario.families) all_rates += family.rate;
  for (workloads::Family& family : scenario.families) {
    hasten(family, haste_of_new_keys(family, end.value_or(never), speed), all_rates);
    abridge_schedule(family, speed);
  }
}

Result extended(Result result) {
  const std::int64_t speed = result.setup.speed;
  if (speed == 1) return result;
  const auto extend = [speed](sim::Reading& reading) {
    reading.time = time_zero + (reading.time - time_zero) * speed;
    reading.counters = reading.counters.extended(speed);
    reading.server.add(sim::ServerCounters{reading.server}, speed - 1);
  };
  sim::Outcome& outcome = result.outcome;
  extend(outcome.totals);
  std::ranges::for_each(outcome.families, extend);
  std::ranges::for_each(outcome.nodes, extend);
  std::ranges::for_each(outcome.series, extend);
  outcome.interval *= speed;
  result.duration *= speed;
  result.setup.warmup *= speed;
  return result;
}

std::unique_ptr<workloads::RequestSource> abridged(std::unique_ptr<workloads::RequestSource> source,
                                                   std::int64_t speed) {
  return std::make_unique<AbridgedSource>(std::move(source), speed);
}

}  // namespace evictsim::scenarios
