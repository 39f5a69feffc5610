#include "scenarios/findings/checks.hpp"

namespace evictsim::scenarios::checks {
namespace {

void risky_limit(const ServerFacts& facts, Findings& found) {
  const sim::Config& config = facts.config;
  const sim::Policy& policy = config.maxmemory_policy;
  if (config.maxmemory == Bytes{}) {
    found.push_back(
        {"no-memory-limit", Severity::warning,
         fmt::format("maxmemory is 0, so {}a keyspace that grows does so until the kernel kills the server.",
                     policy.keys == sim::KeySet::none ? "" : fmt::format("{} never acts, and ", policy.name)),
         "Set maxmemory below the host's RAM, leaving room for fragmentation and forks."});
    return;
  }
  const Quantity fullness = share(facts.used_memory.value_or(Bytes{}), config.maxmemory);
  if (policy.keys == sim::KeySet::none && fullness.value >= 0.9) {
    found.push_back(
        {"near-refusing-writes", Severity::critical,
         fmt::format("The server is at {} of its {} limit under noeviction, where writes fail with OOM errors.",
                     human(fullness), human(config.maxmemory)),
         "Raise maxmemory or, if this is a cache, use allkeys-lru or allkeys-lfu."});
  }
  if (policy.keys == sim::KeySet::with_ttl && facts.keys && facts.expires && *facts.expires < *facts.keys / 2) {
    found.push_back(
        {"volatile-few-candidates", fullness.value >= 0.9 ? Severity::critical : Severity::warning,
         fmt::format("{} may evict only keys with a TTL, and {} of {} have one. Once those are gone, writes fail.",
                     policy.name, human(*facts.expires), human(*facts.keys)),
         "Give every cache key a TTL, or use an allkeys policy."});
  }
}

}  // namespace

void unit_slip(const sim::Config& config, Findings& found) {
  if (config.maxmemory == Bytes{} || config.maxmemory >= mebibytes(1)) return;
  const std::int64_t count = config.maxmemory.count;
  const std::string meant = count <= 64        ? fmt::format("{}gb", count)
                            : count <= 131'072 ? fmt::format("{}mb", count)
                                               : "512mb";
  found.push_back(
      {"maxmemory-unit-slip", Severity::critical,
       fmt::format("maxmemory {} is {}, and an empty server needs about 1 MB.", count, human(config.maxmemory)),
       fmt::format("A bare number means bytes; check the unit, as in {}.", meant)});
}

void fragmentation(const ServerFacts& facts, Findings& found) {
  const double ratio = facts.fragmentation.value_or(1);
  if (ratio <= 1.5) return;
  Finding finding{
      "fragmentation", Severity::warning,
      fmt::format("INFO shows a fragmentation ratio of {:.2f}: the process holds that many times its "
                  "used_memory, and maxmemory does not count the excess.",
                  ratio),
      facts.activedefrag.value_or(false)
          ? "activedefrag is on already; compare allocator_frag_ratio and used_memory_peak, and size the host by RSS."
          : "Try activedefrag yes, which needs the bundled jemalloc, and size the host by RSS."};
  if (facts.used_memory) {
    const Quantity excess{static_cast<double>(facts.used_memory->count) * (ratio - 1), Unit::bytes};
    finding.message += fmt::format(" That is {}.", human(excess));
    // The default of active-defrag-ignore-bytes. The program's own pages alone put a small server above 1.5.
    if (excess.value < Quantity{mebibytes(100)}.value) {
      finding.severity = Severity::info;
      finding.advice = "Under 100 MB it is usually harmless, and activedefrag ignores it by default.";
    }
  }
  found.push_back(std::move(finding));
}

void risky_settings(const ServerFacts& facts, Findings& found) {
  risky_limit(facts, found);
  const sim::Config& config = facts.config;
  const sim::Policy& policy = config.maxmemory_policy;
  if (policy.ranking == sim::Ranking::frequency && config.lfu_decay_time == 0) {
    found.push_back({"lfu-never-decays", Severity::warning,
                     "With lfu-decay-time 0, a key that was once hot keeps its counter for good and outlasts new keys.",
                     "Set lfu-decay-time 1, the default."});
  }
  if (policy.ranking != sim::Ranking::random && config.maxmemory_samples == 1) {
    found.push_back({"one-sample", Severity::warning,
                     fmt::format("With maxmemory-samples 1, {} is no better than random eviction.", policy.name),
                     "Set maxmemory-samples 5, the default."});
  }
  if (policy.keys != sim::KeySet::none && config.maxmemory_eviction_tenacity == 100) {
    found.push_back({"unbounded-eviction", Severity::info,
                     "With maxmemory-eviction-tenacity 100, every client waits until a round of eviction is done.",
                     "Lower it before lowering maxmemory on a live server; the default is 10."});
  }
}

}  // namespace evictsim::scenarios::checks
