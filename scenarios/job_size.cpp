#include "scenarios/job_size.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "scenarios/human.hpp"
#include "scenarios/input_size.hpp"
#include "sim/memory_model.hpp"
#include "workloads/generators/arrivals.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::scenarios {
namespace {

using workloads::Family;
using workloads::mean_of;

constexpr std::int64_t largest_sampling = 1 << 20;

Instant end_for_estimates(const Scenario& scenario) { return scenario.end().value_or(time_zero + 10min); }

double bytes_per_key(const Family& family, const sim::MemoryModel& model) {
  const auto whole = [](double mean, std::uint32_t most) {
    return static_cast<std::uint32_t>(std::min<double>(mean, most));
  };
  const sim::ValueShape value{.value_bytes = whole(mean_of(family.value_size), sim::max_value_bytes),
                              .elements = whole(mean_of(family.elements), workloads::max_elements),
                              .field_bytes = static_cast<std::uint8_t>(family.field_size),
                              .type = family.type};
  const std::uint32_t key_length = whole(mean_of(family.key_size), sim::max_key_bytes);
  return static_cast<double>(model.key_bytes(key_length, value, mean_of(family.ttl) > 0).count);
}

double loaded_keys(const Family& family, const Scenario& scenario) {
  std::int64_t keys = family.preload ? family.keys : 0;
  for (const Event& event : scenario.events)
    if (const auto* load = std::get_if<BulkLoad>(&event.action); load != nullptr && load->family == family.name)
      keys += load->keys > 0 ? load->keys : family.keys;
  return static_cast<double>(keys);
}

/// With no limit on memory. Zipf's law leaves some of the keys unasked for, which this does not count on.
double most_keys(const Family& family, const Scenario& scenario) {
  const Instant end = end_for_estimates(scenario);
  double written = workloads::expected_requests(family, end);
  if (const double ttl = mean_of(family.ttl); ttl > 0 && !family.expire_at)
    written = std::min(written, family.rate * ttl + written * family.no_ttl_share);
  written += loaded_keys(family, scenario);
  if (std::holds_alternative<workloads::Unique>(family.popularity)) return written;
  return std::min(written, static_cast<double>(family.keys) + family.drift * to_seconds(end));
}

constexpr double tolerated_excess = 0.01;

/// A sample rounds each family's keys up to a multiple of the sampling, which counts only in a small family.
double excess_keys(const Family& family, std::int64_t sampling) {
  if (static_cast<double>(sampling) <= tolerated_excess * static_cast<double>(family.keys)) return 0;
  return static_cast<double>((sampling - family.keys % sampling) % sampling);
}

JobSize within_limits(JobSize size, const Scenario& scenario) {
  const sim::Config config = config_of(scenario);
  double fitting = 1;
  const auto limit_to = [&](std::int64_t limit, double wanted) {
    if (limit > 0) fitting = std::min(fitting, static_cast<double>(limit) * scenario.primaries / wanted);
  };
  limit_to(config.maxmemory.count, size.resident_bytes);
  limit_to(config.max_keys, size.resident_keys);
  size.resident_keys = std::max(size.loaded_keys, size.resident_keys * fitting);
  size.resident_bytes *= fitting;
  return size;
}

}  // namespace

Bytes machine_memory() {
  std::int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE);
  if (std::int64_t container = 0; std::ifstream{"/sys/fs/cgroup/memory.max"} >> container)
    bytes = std::min(bytes, container);
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur < static_cast<rlim_t>(bytes))
    bytes = static_cast<std::int64_t>(limit.rlim_cur);
  return {bytes};
}

JobSize synthetic_size(const Scenario& scenario) {
  const sim::MemoryModel model{*scenario.version, scenario.allocator, config_of(scenario)};
  JobSize size;
  for (const Family& family : scenario.families) {
    size.requests += workloads::expected_requests(family, end_for_estimates(scenario)) + loaded_keys(family, scenario);
    const double keys = most_keys(family, scenario);
    size.resident_keys += keys;
    size.resident_bytes += keys * bytes_per_key(family, model);
  }
  return within_limits(size, scenario);
}

double simulated_keys(const Scenario& scenario, const JobSize& recorded) {
  const double copies = scenario.replication.replicas > 0 ? 2 : 1;
  const double keys = synthetic_size(scenario).resident_keys + within_limits(recorded, scenario).resident_keys;
  return copies * keys / static_cast<double>(scenario.sampling());
}

double seconds_for(const Scenario& scenario, double requests) {
  return requests * (scenario.trace.empty() ? 30e-9 : 60e-9);
}

std::int64_t coarsest_sampling(const Scenario& scenario) {
  const sim::MemoryModel model{*scenario.version, scenario.allocator, config_of(scenario)};
  const double tolerated_bytes = tolerated_excess * synthetic_size(scenario).resident_bytes;
  const auto excess_bytes = [&](std::int64_t sampling) {
    double bytes = 0;
    for (const Family& family : scenario.families)
      bytes += excess_keys(family, sampling) * bytes_per_key(family, model);
    return bytes;
  };
  std::int64_t sampling = 1;
  while (sampling < largest_sampling && (scenario.is_recorded() || excess_bytes(2 * sampling) <= tolerated_bytes))
    sampling *= 2;
  return sampling;
}

void shrink_unsplittable_keys(Scenario& scenario) {
  if (scenario.sampling() == 1 || scenario.sampling() <= coarsest_sampling(scenario)) return;
  double all_rates = 0;
  for (const Family& family : scenario.families) all_rates += family.rate;
  for (Family& family : scenario.families) {
    const double excess = excess_keys(family, scenario.sampling());
    if (excess == 0) continue;
    workloads::Distribution& size = is_collection(family.type) ? family.elements : family.value_size;
    const double split = 1 + excess / static_cast<double>(family.keys);
    size = std::max(1.0, std::round(mean_of(size) / split));
    // Asked for as often as the real keys, they are as safe from eviction. Pushes would then add too much.
    if (!std::ranges::contains(family.mix, "push", &workloads::MixShare::operation))
      family.rate = std::max(family.rate, std::min(family.rate * split, tolerated_excess * all_rates));
  }
}

void refuse_if_distorted(const Scenario& scenario) {
  if (const std::int64_t coarsest = scenario.sampling() > 1 ? coarsest_sampling(scenario) : 1;
      scenario.sampling() > coarsest)
    throw workloads::InputError{"--sample", fmt::format("a family has too few keys for its memory to survive this "
                                                        "share; use {:.2g} or more",
                                                        1 / static_cast<double>(coarsest))};
}

void refuse_if_too_big(const Scenario& scenario, const JobSize& recorded) {
  constexpr double comfortable_keys = 1e6;
  const double bytes = simulated_keys(scenario, recorded) * bytes_per_simulated_key.count;
  if (bytes <= static_cast<double>(machine_memory().count)) return;
  const double keys = simulated_keys(scenario, recorded) * static_cast<double>(scenario.sampling());
  throw workloads::InputError{
      scenario.name,
      fmt::format("simulating about {} resident keys needs {}, and this machine has {}; simulate a "
                  "share of them with --sample {:.1g}{}",
                  human({keys, Unit::count}), human({bytes, Unit::bytes}), human(machine_memory()),
                  std::max(comfortable_keys / keys, 1e-6),
                  recorded.resident_keys + recorded.loaded_keys > 0 ? ", or insist with --sample 1" : "")};
}

void refuse_unless_feasible(const Scenario& scenario) {
  refuse_if_distorted(scenario);
  const JobSize recorded = scenario.sample == 1 ? JobSize{} : input_size(scenario);
  refuse_if_too_big(scenario, recorded);
  const auto workloads = static_cast<double>(1 + scenario.alternatives.size());
  refuse_if_too_long(scenario, workloads * (synthetic_size(scenario).requests + recorded.requests));
}

Progress watching_memory(const Scenario& scenario, Bytes memory, Progress progress) {
  if (!scenario.is_recorded() || scenario.sample) return progress;
  return [name = scenario.name, memory, progress = std::move(progress),
          batches = 0U](std::optional<double> share) mutable {
    constexpr double nearly_done = 0.9;
    constexpr unsigned batches_between_looks = 64;
    rusage usage{};
    if (batches++ % batches_between_looks == 0) getrusage(RUSAGE_SELF, &usage);
    // The next doubling of a table would not fit beside more than half.
    if (const Bytes held = kibibytes(usage.ru_maxrss); held > memory / 2 && share.value_or(0) < nearly_done)
      throw workloads::InputError{name,
                                  fmt::format("its keys already take {} of this machine's {}; simulate a share of "
                                              "them with --sample 0.01, or insist with --sample 1",
                                              human(held), human(memory))};
    if (progress) progress(share);
  };
}

void refuse_if_too_long(const Scenario& scenario, double requests) {
  constexpr double comfortable_requests = 5e8;
  const double seconds = seconds_for(scenario, requests);
  if (scenario.sample || seconds <= most_unasked_seconds) return;
  throw workloads::InputError{
      scenario.name,
      fmt::format("about {} requests would take {} of CPU; {}simulate a share of the keys with --sample {:.1g}, or "
                  "insist with --sample 1",
                  human({requests, Unit::count}), human({seconds, Unit::seconds}),
                  scenario.trace.empty() ? "" : "read less of the trace with --duration, ",
                  std::max(comfortable_requests / requests, 1e-6))};
}

}  // namespace evictsim::scenarios
