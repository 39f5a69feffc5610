#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <utility>

#include "reports/documents/inspect.hpp"
#include "reports/documents/parts.hpp"
#include "scenarios/inspection.hpp"

namespace evictsim::reports {
namespace {

using workloads::DumpMemory;
using workloads::DumpStatistics;

std::string_view name_of_type(workloads::DumpType type) { return workloads::dump_type_names[std::to_underlying(type)]; }

std::string dump_verdict(const DumpStatistics& dump, const scenarios::Scenario& server) {
  const workloads::FamilyHolding& total = dump.memory.total;
  if (total.all.keys == 0) return "The dump holds no keys.";
  std::string verdict =
      fmt::format("The dump holds {} key{}, with which {} would use {}. {} have no TTL", human(total.all.keys),
                  total.all.keys == 1 ? "" : "s", server.version->name, human(dump.memory.used_memory),
                  human(share(total.without_ttl.keys, total.all.keys)));
  verdict += total.dead.keys == 0
                 ? "."
                 : fmt::format(", and {} had already expired.", human(share(total.dead.keys, total.all.keys)));
  if (dump.idle.count() > 0)
    verdict += fmt::format(" Half had been idle for {} or more.",
                           human(std::chrono::floor<std::chrono::seconds>(dump.idle.quantile(0.5))));
  return verdict;
}

void add_dump_families(Document& document, const DumpMemory& memory, std::span<const std::string> names) {
  constexpr std::size_t most_drawn = 15;
  std::vector<std::size_t> order(memory.families.size());
  std::ranges::iota(order, 0);
  std::erase_if(order, [&](std::size_t family) { return memory.families[family].all.keys == 0; });
  std::ranges::stable_sort(order, std::greater{},
                           [&](std::size_t family) { return memory.families[family].all.bytes; });

  Table table{.title = "Families",
              .headings = {"family", "keys", "memory", "share", "per key", "no TTL", "expired"},
              .note = "Memory is keys and values with their headers, without the tables.",
              .brief_rows = 20};
  Chart chart{.title = "Memory by family",
              .x_axis = {"family"},
              .y_axis = {"memory", Unit::bytes},
              .lines = {{.name = "memory", .stroke = Stroke::bars}}};
  Record data;
  for (const std::size_t family : order) {
    const auto& [all, without_ttl, dead] = memory.families[family];
    table.rows.push_back({names[family], all.keys, all.bytes, share(all.bytes, memory.total.all.bytes),
                          all.bytes / all.keys, share(without_ttl.keys, all.keys), share(dead.keys, all.keys)});
    data.push_back({names[family], Record{{"keys", all.keys},
                                          {"expires", all.keys - without_ttl.keys},
                                          {"data_bytes", all.bytes},
                                          {"stale_keys", dead.keys},
                                          {"stale_bytes", dead.bytes}}});
    if (chart.categories.size() == most_drawn) continue;
    chart.categories.push_back(names[family]);
    chart.lines[0].y.push_back(Quantity{all.bytes}.value);
  }
  document.data.push_back({"families", std::move(data)});
  if (order.empty()) return;
  document.tables.push_back(std::move(table));
  document.charts.push_back(std::move(chart));
}

void add_dump_types(Document& document, const DumpMemory& memory) {
  Table table{.title = "Types", .headings = {"type", "keys", "memory", "share"}};
  Record data;
  for (const auto& [name, holding] : std::views::zip(workloads::dump_type_names, memory.types)) {
    const auto& [keys, bytes] = holding;
    if (keys == 0) continue;
    table.rows.push_back({name, keys, bytes, share(bytes, memory.total.all.bytes)});
    data.push_back({std::string{name}, Record{{"keys", keys}, {"data_bytes", bytes}}});
  }
  document.data.push_back({"types", std::move(data)});
  if (!table.rows.empty()) document.tables.push_back(std::move(table));
}

void add_biggest_keys(Document& document, const DumpMemory& memory, std::span<const std::string> names,
                      bool shows_keys) {
  Table table{.title = "Biggest keys",
              .headings = {shows_keys ? "key" : "family", "type", "elements", "memory", "time left", "idle"},
              .brief_rows = 5};
  List data;
  for (const workloads::BigKey& big : memory.biggest) {
    const std::optional<Instant>& deadline = big.key.deadline;
    table.rows.push_back({shows_keys ? big.name : names[big.key.family], name_of_type(big.type), big.elements,
                          big.bytes,
                          !deadline               ? Cell{"no TTL"}
                          : *deadline < time_zero ? Cell{"expired"}
                                                  : Cell{*deadline},
                          big.key.idle ? Quantity{*big.key.idle} : Quantity{}});
    Record row{{"family", names[big.key.family]},
               {"type", name_of_type(big.type)},
               {"elements", big.elements},
               {"bytes", big.bytes},
               {"ttl", deadline},
               {"idle", big.key.idle}};
    if (shows_keys) row.push_back({"key", big.name});
    data.emplace_back(std::move(row));
  }
  document.data.push_back({"biggest_keys", std::move(data)});
  if (!table.rows.empty()) document.tables.push_back(std::move(table));
}

void add_key_sizes(Document& document, const DumpMemory& memory) {
  Chart chart{
      .title = "Key sizes",
      .x_axis = {"memory of one key, from", Unit::bytes},
      .y_axis = {"share", Unit::share},
      .lines = {{.name = "of the keys", .stroke = Stroke::bars}, {.name = "of the memory", .stroke = Stroke::bars}}};
  List data;
  std::int64_t drawn = 0;
  for (std::size_t power = 0; drawn < memory.total.all.keys; ++power) {
    const auto& [keys, bytes] = memory.sizes[power];
    drawn += keys;
    if (drawn == 0) continue;
    const Bytes least{std::int64_t{1} << power};
    chart.categories.push_back(human(least));
    chart.lines[0].y.push_back(share(keys, memory.total.all.keys).value);
    chart.lines[1].y.push_back(share(bytes, memory.total.all.bytes).value);
    data.emplace_back(Record{{"from", least}, {"keys", keys}, {"bytes", bytes}});
  }
  document.data.push_back({"sizes", std::move(data)});
  if (drawn > 0) document.charts.push_back(std::move(chart));
}

/// The share of all keys that have at most each time, which shows a cliff as a step at any scale.
Chart cumulative_chart(std::string title, std::string axis, const sim::Histogram& times, std::int64_t all_keys) {
  constexpr int points_drawn = 120;
  Chart chart{.title = std::move(title),
              .x_axis = {std::move(axis), Unit::seconds},
              .y_axis = {"share of all keys", Unit::share},
              .lines = {{.name = "keys"}},
              .in_text = true};
  const double longest = std::max(2.0, 1.07 * to_seconds(times.max()));
  chart.x_axis.logarithmic = longest > 30 * std::max(1.0, to_seconds(times.quantile(0.5)));
  for (int point = 0; point <= points_drawn; ++point) {
    const double way = static_cast<double>(point) / points_drawn;
    chart.x.push_back(chart.x_axis.logarithmic ? std::pow(longest, way) : longest * way);
    chart.lines[0].y.push_back(times.count_below(from_seconds(chart.x.back())) / static_cast<double>(all_keys));
  }
  return chart;
}

Data quantiles_data(const sim::Histogram& times) {
  if (times.count() == 0) return {};
  return Record{
      {"p10", times.quantile(0.1)}, {"p50", times.quantile(0.5)}, {"p90", times.quantile(0.9)}, {"max", times.max()}};
}

void add_dump_times(Document& document, const DumpStatistics& dump) {
  const std::int64_t keys = dump.memory.total.all.keys;
  Table table{.title = "Times", .headings = {"", "keys", "10% within", "half", "90%", "all"}};
  const auto add_row = [&](std::string_view name, const sim::Histogram& times) {
    table.rows.push_back(
        {name, times.count(), times.quantile(0.1), times.quantile(0.5), times.quantile(0.9), times.max()});
  };
  if (dump.idle.count() > 0) {
    add_row("idle for", dump.idle);
    document.charts.push_back(cumulative_chart("Idle ages", "idle for at most", dump.idle, keys));
  }
  List cliffs;
  if (dump.time_left.count() > 0) {
    add_row("due in", dump.time_left);
    Chart& chart =
        document.charts.emplace_back(cumulative_chart("Deadlines ahead", "due within", dump.time_left, keys));
    for (const workloads::DeadlineCliff& cliff : dump.cliffs) {
      chart.markers.push_back({.label = fmt::format("{} keys", human(cliff.keys)), .x = to_seconds(cliff.at)});
      cliffs.emplace_back(Record{{"time", cliff.at}, {"lasts", cliff.lasts}, {"keys", cliff.keys}});
    }
  }
  if (!table.rows.empty()) document.tables.push_back(std::move(table));
  document.data.insert(
      document.data.end(),
      {{"idle", quantiles_data(dump.idle)}, {"ttl", quantiles_data(dump.time_left)}, {"cliffs", std::move(cliffs)}});
}

void add_lfu_counters(Document& document, const DumpStatistics& dump) {
  Chart chart{.title = "LFU counters",
              .x_axis = {"counter"},
              .y_axis = {"keys"},
              .lines = {{.name = "keys", .stroke = Stroke::bars}},
              .note = "A new key starts at 5.",
              .in_text = true};
  List data;
  for (std::size_t counter = 0; counter < dump.lfu_counters.size(); ++counter) {
    if (dump.lfu_counters[counter] == 0) continue;
    chart.x.push_back(static_cast<double>(counter));
    chart.lines[0].y.push_back(static_cast<double>(dump.lfu_counters[counter]));
    data.emplace_back(Record{{"counter", counter}, {"keys", dump.lfu_counters[counter]}});
  }
  if (!data.empty()) document.charts.push_back(std::move(chart));
  document.data.push_back({"lfu_counters", std::move(data)});
}

}  // namespace

Document dump_document(const DumpStatistics& dump, std::span<const std::string> family_names,
                       const scenarios::Scenario& server, bool shows_keys) {
  const workloads::DumpMetadata& file = dump.metadata;
  const DumpMemory& memory = dump.memory;
  const auto& [all, without_ttl, dead] = memory.total;
  const std::string saver =
      file.release.empty() ? "" : fmt::format(" from {} {}", file.is_valkey ? "Valkey" : "Redis", file.release);
  Document document{
      .title = "evictsim inspect: " + server.name,
      .subtitle =
          fmt::format("RDB {}{}{}", file.rdb_version, saver, file.checksum_verified ? ", checksum verified" : ""),
      .verdict = dump_verdict(dump, server),
      .highlights = {{"Keys", all.keys, dump.databases > 1 ? fmt::format("in {} databases", dump.databases) : ""},
                     {"used_memory", memory.used_memory,
                      file.used_memory ? fmt::format("the server that saved it used {}", human(*file.used_memory))
                                       : ""},
                     {"Without a TTL", without_ttl.keys, human(without_ttl.bytes)},
                     {"Already expired", dead.keys, human(dead.bytes)}},
      .findings = scenarios::dump_findings(dump, server),
      .assumptions = server.notes,
      .settings = setting_lines(server),
      .data = {{"kind", "dump"},
               {"rdb_version", file.rdb_version},
               {"release", file.release},
               {"saved_at", file.saved_at},
               {"checksum_verified", file.checksum_verified},
               {"server", server.version->name},
               {"allocator", name_of(server.allocator)},
               {"keys", all.keys},
               {"expires", all.keys - without_ttl.keys},
               {"stale_keys", dead.keys},
               {"stale_bytes", dead.bytes},
               {"databases", dump.databases},
               {"used_memory", memory.used_memory},
               {"data_bytes", all.bytes},
               {"table_bytes", memory.table_bytes},
               {"saved_used_memory", file.used_memory}},
      .sheet = "families"};
  add_dump_families(document, memory, family_names);
  add_dump_types(document, memory);
  add_biggest_keys(document, memory, family_names, shows_keys);
  add_key_sizes(document, memory);
  add_dump_times(document, dump);
  add_lfu_counters(document, dump);
  document.assumptions.append_range(dump.notes);
  if (dead.keys > 0)
    document.assumptions.emplace_back("Expired keys are counted. A primary that loads the dump drops them.");
  return document;
}

}  // namespace evictsim::reports
