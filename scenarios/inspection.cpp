#include "scenarios/inspection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "scenarios/findings.hpp"
#include "scenarios/human.hpp"

namespace evictsim::scenarios {

std::vector<sim::Allocator> possible_allocators(const workloads::DumpReader& dump, const Scenario& server) {
  if (!server.allocator_origin.empty() || dump.facts().version != server.version) return {server.allocator};
  return {server.allocator, sim::Allocator::jemalloc_system};
}

workloads::DumpStatistics inspect_dump(workloads::DumpReader& dump, Scenario& server,
                                       const std::function<void(std::span<const sim::StoredKey>)>& on_batch) {
  workloads::DumpStatistics statistics =
      measure_dump(dump, *server.version, config_of(server), possible_allocators(dump, server), on_batch);
  if (statistics.memory.allocator != server.allocator) {
    server.allocator = statistics.memory.allocator;
    server.allocator_origin = "the memory that " + dump.facts().origin + " reports";
  }
  return statistics;
}

std::vector<Finding> dump_findings(const workloads::DumpStatistics& dump, const Scenario& server) {
  const workloads::DumpMemory& memory = dump.memory;
  const workloads::Holding& all = memory.total.all;
  const sim::Config config = config_of(server);
  std::vector<Finding> found;
  // A dump does not hold the server's limit, so there is nothing to say of it unless the user gave one.
  if (config.maxmemory > Bytes{}) {
    found = findings_of(ServerFacts{config, memory.used_memory, all.keys, all.keys - memory.total.without_ttl.keys});
    if (share(memory.used_memory, config.maxmemory).value > 1.03)
      found.push_back(
          {"dump-over-limit", Severity::critical,
           fmt::format("The dump takes {}, and maxmemory is {}. A server loads it whole, and then {}.",
                       human(memory.used_memory), human(config.maxmemory),
                       config.maxmemory_policy.keys == sim::KeySet::none ? "refuses writes" : "evicts in a burst"),
           "See what follows with `evictsim run --snapshot`."});
  }
  if (!dump.cliffs.empty()) {
    const workloads::DeadlineCliff& cliff = dump.cliffs.front();
    found.push_back(
        {"mass-expiry", Severity::warning,
         fmt::format("{} keys ({} of all) fall due within {}, {} after the dump was saved, unless they are "
                     "rewritten or evicted first.",
                     human(cliff.keys), human(share(cliff.keys, all.keys)), human(cliff.lasts), human(cliff.at)),
         "Add jitter to their TTLs; `evictsim run --snapshot` shows the stall."});
  }
  if (memory.total.dead.keys >= 1000 && share(memory.total.dead.bytes, all.bytes).value > 0.2)
    found.push_back(
        {"dead-keys-linger", Severity::warning,
         fmt::format("{} keys had expired and still held {}, {} of the data.", human(memory.total.dead.keys),
                     human(memory.total.dead.bytes), human(share(memory.total.dead.bytes, all.bytes))),
         "Try a higher active-expire-effort, or a SCAN that passes over them."});
  constexpr std::int64_t elements_that_stall = 100'000;
  const auto big = std::ranges::find_if(memory.biggest, [](const workloads::BigKey& key) {
    return key.bytes >= mebibytes(10) || (key.elements >= elements_that_stall && key.type != workloads::DumpType::list);
  });
  if (big != memory.biggest.end())
    found.push_back({"big-key", Severity::warning,
                     fmt::format("One {} takes {}, {} of the data. Freeing or copying it holds up every client.",
                                 workloads::dump_type_names[std::to_underlying(big->type)], human(big->bytes),
                                 human(share(big->bytes, all.bytes))),
                     "Split it, or free it with UNLINK and the lazyfree settings; --show-keys names it."});
  return worst_first(std::move(found));
}

std::vector<Finding> info_findings(const workloads::InfoHistory& info, const Scenario& server) {
  const workloads::InfoReply& reply = info.last();
  ServerFacts facts{.config = config_of(server), .fragmentation = reply.number("mem_fragmentation_ratio")};
  if (const auto used = reply.number("used_memory")) facts.used_memory = Bytes{std::llround(*used)};
  if (!reply.databases().empty()) {
    facts.keys = std::llround(reply.keyspace_total("keys"));
    facts.expires = std::llround(reply.keyspace_total("expires"));
  }
  if (reply.number("active_defrag_running") > 0 || reply.number("active_defrag_hits") > 0) facts.activedefrag = true;
  std::vector<Finding> found = findings_of(facts);
  if (!reply.fields.contains("maxmemory") && facts.config.maxmemory == Bytes{})
    std::erase_if(found, [](const Finding& finding) { return finding.id == "no-memory-limit"; });
  if (const double refused = reply.part("errorstat_oom", "count").value_or(0); refused > 0)
    found.push_back(
        {"writes-refused", Severity::critical,
         fmt::format("The server has refused {} commands for lack of memory.", human({refused, Unit::count})),
         "Raise maxmemory, or choose a policy that has keys to evict."});
  const double buffers = reply.number("mem_clients_normal").value_or(0);
  if (const Quantity taken = share({buffers, Unit::bytes}, facts.config.maxmemory); taken.value > 0.1 && buffers > 1e6)
    found.push_back({"client-buffers", Severity::warning,
                     fmt::format("Client buffers hold {}, {} of maxmemory, and keys are evicted to make room for them.",
                                 human({buffers, Unit::bytes}), human(taken)),
                     "Look for slow readers in CLIENT LIST, and set maxmemory-clients."});
  return worst_first(std::move(found));
}

}  // namespace evictsim::scenarios
