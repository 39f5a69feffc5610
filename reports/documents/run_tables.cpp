#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "reports/documents/run_parts.hpp"
#include "scenarios/metrics.hpp"

namespace evictsim::reports {
namespace {

using scenarios::Result;
using MetricNames = std::vector<std::string_view>;

constexpr std::size_t brief_breakdown = 12;

struct KeyEventWords {
  std::string_view id, phrase;
};

/// In the order of sim::KeyEvent.
constexpr std::array<KeyEventWords, 12> key_events{{
    {"created", "created"},
    {"loaded", "loaded from a dump or a replica"},
    {"written", "written"},
    {"hit", "read"},
    {"missed", "missed"},
    {"ttl_changed", "TTL changed"},
    {"refused", "write refused: out of memory"},
    {"evicted", "evicted to make room"},
    {"expired_lazily", "expired: a command found it dead"},
    {"expired_actively", "expired: the background cycle found it dead"},
    {"deleted", "deleted by a command"},
    {"dropped", "lost to a flush, a restart or a failover"},
}};

/// Leaves out the figures that are zero or absent.
Table figures(std::string title, const Result& result, const MetricNames& names) {
  Table table{.title = std::move(title)};
  for (const std::string_view name : names) {
    const scenarios::Metric& metric = scenarios::metric(name);
    if (const Quantity figure = metric.of(result); figure.value > 0) table.rows.push_back({metric.label, figure});
  }
  return table;
}

/// A row for each summary, and a column for each metric that is above zero in any.
Table breakdown(std::string title, std::string first_heading,
                const std::vector<std::pair<std::string, const sim::Summary*>>& parts, const MetricNames& names) {
  Table table{.title = std::move(title), .headings = {std::move(first_heading)}, .brief_rows = brief_breakdown};
  for (const auto& [name, summary] : parts) table.rows.push_back({name});
  for (const std::string_view name : names) {
    const scenarios::Metric& metric = scenarios::metric(name);
    if (std::ranges::none_of(parts, [&](const auto& part) { return metric.of(*part.second).value > 0; })) continue;
    table.headings.emplace_back(metric.label);
    for (std::size_t row = 0; row < parts.size(); ++row) table.rows[row].emplace_back(metric.of(*parts[row].second));
  }
  return table;
}

Table families_table(const Result& result) {
  std::vector<std::pair<std::string, const sim::Summary*>> parts;
  for (const std::size_t family : families_by_weight(result)) {
    const std::string& name = result.family_names[family];
    parts.emplace_back(result.scenario.protects(name) ? name + " (protected)" : name, &result.outcome.families[family]);
  }
  if (parts.size() < 2) return {};
  return breakdown(
      "Families", "Family", parts,
      {"hit_rate", "peak_misses_per_s", "keys", "used_memory", "evicted_live", "evicted_dead", "eviction_age_p50_s",
       "expired_keys", "expiry_delay_p99_s", "stale_bytes", "rejected_writes", "first_rejected_write_s"});
}

Table nodes_table(const sim::Outcome& outcome) {
  std::vector<std::pair<std::string, const sim::Summary*>> parts;
  parts.reserve(outcome.nodes.size());
  for (const sim::Summary& node : outcome.nodes) parts.emplace_back(std::to_string(parts.size() + 1), &node);
  if (parts.empty()) return {};
  std::ranges::stable_sort(parts, std::greater{},
                           [](const auto& part) { return scenarios::commands_of(*part.second); });
  parts.front().first += " (hottest)";
  return breakdown("Nodes, busiest first", "Node", parts,
                   {"keyspace_hits", "hit_rate", "keys", "used_memory", "evicted_keys", "expired_keys",
                    "rejected_writes", "cpu_milliseconds", "latency_max_ms"});
}

Table story_table(const Result& result) {
  if (result.scenario.follow.empty()) return {};
  Table table{.title = "The story of " + result.scenario.follow,
              .headings = {"Time", "Event", "Times", "Size", "Idle", "LFU counter", "Deadline"}};
  for (const sim::StoryLine& line : result.outcome.story) {
    std::vector<Cell> row{Quantity{to_seconds(line.at), Unit::seconds},
                          key_events[std::to_underlying(line.event)].phrase, line.times};
    if (const auto& state = line.state) {
      row.insert(row.end(), {state->bytes, state->idle, state->lfu_counter ? Quantity{*state->lfu_counter} : Quantity{},
                             state->deadline ? Quantity{*state->deadline} : Quantity{}});
    }
    table.rows.push_back(std::move(row));
  }
  table.note = "A run of like events is one line, at the time of the last.";
  if (table.rows.empty()) table = {.title = table.title, .rows = {{"No request named this key."}}};
  return table;
}

Table host_table(const Result& result) {
  const scenarios::Host& host = result.scenario.host;
  if (!host.ram) return {};
  const bool fits = result.host.fits.value_or(true);
  return {.title = "Host RAM, by assumption",
          .rows = {{"Fullest node's peak", result.host.peak_used_memory},
                   {"Fragmentation ratio", Quantity{host.fragmentation, Unit::number}},
                   {"Fork allowance", share(host.fork_allowance)},
                   {"Needed", result.host.needed},
                   {fits ? "Given: enough" : "Given: too little", Cell{*host.ram, fits ? Tone::good : Tone::bad}}}};
}

}  // namespace

std::string_view cause_name(sim::Cause cause) {
  static constexpr std::array<std::string_view, sim::cause_count> names{"commands", "expiry",    "eviction",
                                                                        "freeing",  "rehashing", "other"};
  return names[std::to_underlying(cause)];
}

std::vector<std::size_t> families_by_weight(const Result& result) {
  std::vector<std::tuple<bool, std::int64_t, Bytes>> weights;
  for (std::size_t family = 0; family < result.family_names.size(); ++family) {
    const sim::Summary& summary = result.outcome.families[family];
    weights.emplace_back(result.scenario.protects(result.family_names[family]), scenarios::requests_of(summary),
                         summary.gauges.data_bytes);
  }
  std::vector<std::size_t> order(weights.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t family) { return weights[family]; });
  return order;
}

List story_data(const Result& result) {
  List story;
  for (const sim::StoryLine& line : result.outcome.story) {
    Record record{{"time", line.at}, {"event", key_events[std::to_underlying(line.event)].id}, {"times", line.times}};
    if (const auto& state = line.state)
      record.insert(record.end(), {{"bytes", state->bytes},
                                   {"idle", state->idle},
                                   {"lfu_counter", state->lfu_counter},
                                   {"deadline", state->deadline}});
    story.emplace_back(std::move(record));
  }
  return story;
}

std::vector<Table> run_tables(const Result& result) {
  std::vector<Table> tables{
      story_table(result),
      families_table(result),
      nodes_table(result.outcome),
      figures(
          "Requests", result,
          {"keyspace_hits", "keyspace_misses", "writes", "duplicate_fills", "rejected_writes", "unavailable_requests"}),
      figures("Keys removed", result,
              {"evicted_live", "evicted_dead", "eviction_age_p50_s", "eviction_age_p1_s", "expired_active",
               "expired_lazy", "deleted_keys", "dropped_keys"}),
      figures("Expiry notifications", result, {"expiry_delay_p50_s", "expiry_delay_p99_s", "expiry_delay_max_s"}),
      figures("Memory at the end", result,
              {"data_bytes", "table_bytes", "overhead_bytes", "keys", "expires", "stale_keys", "stale_bytes"}),
      figures("CPU by cause", result,
              {"cpu_commands_milliseconds", "cpu_expiry_milliseconds", "cpu_eviction_milliseconds",
               "cpu_freeing_milliseconds", "cpu_rehashing_milliseconds", "cpu_other_milliseconds", "cpu_share"}),
      figures("Time in the server", result,
              {"latency_p50_ms", "latency_p99_ms", "latency_p999_ms", "latency_max_ms", "worst_stall_ms"}),
      host_table(result),
  };
  if (result.setup.replication.replicas > 0)
    tables.push_back(figures("Replicas", result, {"propagated_deletes", "replica_stale_keys", "replica_stale_bytes"}));
  return tables;
}

}  // namespace evictsim::reports
