#include <fmt/format.h>

#include <array>
#include <cmath>

#include "reports/documents/inspect.hpp"
#include "reports/documents/parts.hpp"
#include "scenarios/findings.hpp"
#include "scenarios/inspection.hpp"

namespace evictsim::reports {
namespace {

struct InfoGauge {
  std::string_view name;
  Unit unit;
};
constexpr std::array info_gauges{
    InfoGauge{"used_memory", Unit::bytes},         InfoGauge{"used_memory_peak", Unit::bytes},
    InfoGauge{"used_memory_rss", Unit::bytes},     InfoGauge{"mem_fragmentation_ratio", Unit::number},
    InfoGauge{"mem_clients_normal", Unit::bytes},  InfoGauge{"mem_replication_backlog", Unit::bytes},
    InfoGauge{"connected_clients", Unit::count},   InfoGauge{"connected_slaves", Unit::count},
    InfoGauge{"uptime_in_seconds", Unit::seconds},
};
constexpr std::array<std::string_view, 5> info_counters{"keyspace_hits", "keyspace_misses", "evicted_keys",
                                                        "expired_keys", "total_commands_processed"};

std::string what_happens_when_full(const sim::Config& config) {
  if (config.maxmemory == Bytes{}) return "It has no memory limit, so it never evicts.";
  const sim::Policy& policy = config.maxmemory_policy;
  return fmt::format("At its limit of {} it {} ({}).", human(config.maxmemory),
                     policy.keys == sim::KeySet::none  ? "refuses writes"
                     : policy.keys == sim::KeySet::all ? "may evict any key"
                                                       : "evicts only keys with a TTL",
                     policy.name);
}

Document settings_document(std::string_view kind, const scenarios::Scenario& server) {
  return {.title = "evictsim inspect: " + server.name,
          .assumptions = server.notes,
          .settings = setting_lines(server),
          .data = {{"kind", kind},
                   {"server", server.version->name},
                   {"settings", settings_data(scenarios::config_of(server), *server.version)}}};
}

}  // namespace

Document info_document(const workloads::InfoHistory& info, const scenarios::Scenario& server) {
  const workloads::InfoReply& reply = info.last();
  // An empty server lists no database either, but then its reply has the other sections.
  const bool counts_keys = !reply.databases().empty() || reply.fields.contains("cluster_enabled");
  const Quantity keys{counts_keys ? reply.keyspace_total("keys") : no_value, Unit::count};
  const Quantity expires{counts_keys ? reply.keyspace_total("expires") : no_value, Unit::count};
  const Quantity used{reply.number("used_memory").value_or(no_value), Unit::bytes};
  const double hits = info.rise("keyspace_hits");
  const Quantity hit_rate = share({hits, Unit::count}, {hits + info.rise("keyspace_misses"), Unit::count});
  const bool has_span = info.span() > 0s && (!info.counters_were_reset || info.replies.size() > 1);
  const double seconds = has_span ? to_seconds(info.span()) : no_value;
  const std::string stretch = info.replies.size() > 1 ? fmt::format("in the {} between the replies", human(info.span()))
                                                      : "since its counters started";

  Document document = settings_document("info", server);
  document.subtitle = fmt::format("{} INFO {}, {}", info.replies.size(), info.replies.size() == 1 ? "reply" : "replies",
                                  server.version->name);
  if (reply.fields.contains("used_memory"))
    document.verdict =
        fmt::format("The server uses {}. {} ", human(used), what_happens_when_full(scenarios::config_of(server)));
  document.verdict +=
      hit_rate.value >= 0 ? fmt::format("{} of its reads hit {}.", human(hit_rate), stretch) : "It shows no reads.";
  document.highlights = {{"Hit rate", hit_rate, stretch},
                         {"Keys", keys, counts_keys ? human(expires) + " with a TTL" : "not in this reply"},
                         {"used_memory", used},
                         {"Evictions", per_second(info.rise("evicted_keys") / seconds)}};
  document.findings = scenarios::info_findings(info, server);
  document.data.insert(document.data.end(), {{"replies", info.replies.size()},
                                             {"span", seconds},
                                             {"keys", std::llround(keys.value)},
                                             {"expires", std::llround(expires.value)},
                                             {"hit_rate", hit_rate}});

  Table counters{.title = info.replies.size() > 1 ? "Counters " + stretch : "Counters",
                 .headings = {"field", "count", "rate"}};
  for (const std::string_view name : info_counters) {
    if (!reply.fields.contains(name)) continue;
    counters.rows.push_back({name, Quantity{info.rise(name), Unit::count}, per_second(info.rise(name) / seconds)});
    document.data.push_back({std::string{name}, std::llround(info.rise(name))});
  }
  Table gauges{.title = "At the last reply"};
  for (const auto& [name, unit] : info_gauges) {
    const std::optional<double> value = reply.number(name);
    if (!value) continue;
    gauges.rows.push_back({name, Quantity{*value, unit}});
    document.data.push_back({std::string{name}, unit == Unit::number ? Data(*value) : Data(std::llround(*value))});
  }
  document.tables = {std::move(counters), std::move(gauges)};
  std::erase_if(document.tables, [](const Table& table) { return table.rows.empty(); });
  document.assumptions.emplace_back(
      "INFO counts EXISTS, TTL and TYPE as reads, and expired keys as keys until they are reclaimed.");
  if (info.replies.size() == 1)
    document.assumptions.emplace_back(
        "One reply gives averages over the server's whole life; two, some minutes apart, give today's.");
  return document;
}

Document config_document(const workloads::ConfigFile& file, const scenarios::Scenario& server) {
  const sim::Config config = scenarios::config_of(server);
  Document document = settings_document("config", server);
  document.subtitle =
      fmt::format("{}, read as for {}", file.is_config_get ? "CONFIG GET output" : "config file", server.version->name);
  document.verdict = fmt::format("The file gives {} of the settings that bear on memory and expiry. {}",
                                 file.facts.settings.size(), what_happens_when_full(config));
  document.findings =
      scenarios::findings_of(scenarios::ServerFacts{.config = config, .activedefrag = file.activedefrag});
  document.sheet = "settings";
  return document;
}

}  // namespace evictsim::reports
