#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "reports/documents/inspect.hpp"
#include "workloads/request_names.hpp"

namespace evictsim::reports {
namespace {

using workloads::Spread;
using workloads::TrafficStatistics;

Quantity quantile_in(const Spread& spread, double part, Unit unit) {
  return {spread.bins.empty() ? no_value : spread.quantile(part), unit};
}

Data spread_data(const Spread& spread) {
  if (spread.bins.empty()) return {};
  return Record{{"mean", spread.mean()},
                {"min", spread.min},
                {"p50", spread.quantile(0.5)},
                {"p99", spread.quantile(0.99)},
                {"max", spread.max}};
}

Record traffic_data(const TrafficStatistics& traffic) {
  Record operations;
  for (const auto& [name, count] : std::views::zip(workloads::command_names, traffic.commands))
    operations.push_back({std::string{name}, count});
  return {{"requests", traffic.requests},
          {"rate", traffic.rate},
          {"peak_rate", traffic.peak_rate},
          {"operations", std::move(operations)},
          {"distinct_keys", std::llround(traffic.distinct_keys)},
          {"keys_requested_once", std::llround(traffic.keys_requested_once)},
          {"zipf_exponent", traffic.zipf_exponent},
          {"top_percent_share", traffic.top_percent_share},
          {"key_size", spread_data(traffic.key_bytes)},
          {"value_size", spread_data(traffic.value_bytes)},
          {"ttl", spread_data(traffic.ttl_seconds)},
          {"no_ttl_share", traffic.no_ttl_share},
          {"working_set_bytes", traffic.working_set},
          {"working_set_keys", std::llround(traffic.working_set_keys)},
          {"peak_live_bytes", traffic.peak_live_set},
          {"peak_live_keys", std::llround(traffic.peak_live_keys)}};
}

Chart skew_chart(const TrafficStatistics& traffic) {
  Chart chart{.title = "Skew",
              .x_axis = {"the hottest keys", Unit::count, true},
              .y_axis = {"share of the requests", Unit::share},
              .lines = {{.name = "requests"}},
              .in_text = true};
  double keys = 0;
  double requests = 0;
  for (const workloads::FrequencyBand& band : traffic.frequencies) {
    chart.x.push_back(keys += band.keys);
    chart.lines[0].y.push_back(requests += band.requests);
  }
  for (double& part : chart.lines[0].y) part /= requests;
  return chart;
}

Chart spread_chart(std::string title, Axis axis, const Spread& spread) {
  Chart chart{.title = std::move(title),
              .x_axis = std::move(axis),
              .y_axis = {"share", Unit::share},
              .lines = {{.name = "at most"}}};
  chart.x_axis.logarithmic = spread.min > 0 && spread.max > 100 * spread.min;
  for (double below = 0; const Spread::Bin& bin : spread.bins) {
    chart.x.push_back(bin.mean);
    chart.lines[0].y.push_back(below += bin.share);
  }
  return chart;
}

void add_traced_families(Document& document, std::vector<TrafficStatistics> families, std::int64_t requests) {
  constexpr std::size_t most_drawn = 15;
  std::ranges::stable_sort(families, std::greater{}, &TrafficStatistics::requests);
  Table table{.title = "Families",
              .headings = {"family", "requests", "reads", "keys", "Zipf", "value", "TTL", "no TTL", "working set"},
              .note = "Values and TTLs are medians.",
              .brief_rows = 20};
  Chart chart{.title = "Requests by family",
              .x_axis = {"family"},
              .y_axis = {"requests", Unit::per_second},
              .lines = {{.name = "requests", .stroke = Stroke::bars}}};
  Record data;
  for (const TrafficStatistics& family : families) {
    table.rows.push_back(
        {family.name, share(family.requests, requests), share(family.commands[0] + family.commands[1], family.requests),
         Quantity{family.distinct_keys, Unit::count}, Quantity{family.zipf_exponent.value_or(no_value), Unit::number},
         quantile_in(family.value_bytes, 0.5, Unit::bytes), quantile_in(family.ttl_seconds, 0.5, Unit::seconds),
         share(family.no_ttl_share), family.working_set});
    data.push_back({family.name, traffic_data(family)});
    if (chart.categories.size() == most_drawn) continue;
    chart.categories.push_back(family.name);
    chart.lines[0].y.push_back(family.rate);
  }
  document.tables.push_back(std::move(table));
  if (families.size() > 1) document.charts.push_back(std::move(chart));
  document.data.push_back({"families", std::move(data)});
}

std::vector<scenarios::Finding> capture_findings(const workloads::TraceStatistics& trace) {
  const TrafficStatistics& total = trace.total;
  std::vector<scenarios::Finding> found;
  if (const double unseen = total.keys_requested_once / static_cast<double>(total.requests); unseen > 0.01)
    found.push_back(
        {"short-capture", scenarios::Severity::info,
         fmt::format("At its end, about {} of the requests were still for keys not seen before, so it cannot "
                     "speak for a cache larger than its working set.",
                     human(share(unseen))),
         "Capture for longer, or start from a dump with --snapshot."});
  if (const Quantity ttl = quantile_in(total.ttl_seconds, 0.5, Unit::seconds); ttl.value > to_seconds(trace.span))
    found.push_back({"ttl-beyond-capture", scenarios::Severity::info,
                     fmt::format("The median TTL is {}, and the trace lasts {}, so a replay shows little of expiry.",
                                 human(ttl), human(trace.span)),
                     "`evictsim fit --trace` makes a workload that can run for longer."});
  return found;
}

}  // namespace

Document trace_document(const workloads::TraceStatistics& trace, std::string_view format, const std::string& name) {
  const TrafficStatistics& total = trace.total;
  const Quantity keys{total.distinct_keys, Unit::count};
  Document document{
      .title = "evictsim inspect: " + name,
      .subtitle = fmt::format("{} trace", format),
      .verdict = fmt::format(
          "The trace has {} requests for {} keys in {}. Those keys and their values come to {}; given "
          "TTLs and deletions, at most {} is alive at once.",
          human(total.requests), human(keys), human(trace.span), human(total.working_set), human(total.peak_live_set)),
      .highlights = {{"Requests", per_second(total.rate), fmt::format("peak {}", human(per_second(total.peak_rate)))},
                     {"Distinct keys", keys,
                      fmt::format("{} asked for once", human(share({total.keys_requested_once, Unit::count}, keys)))},
                     {"To the hottest 1%", share(total.top_percent_share),
                      total.zipf_exponent ? fmt::format("Zipf {:.2f}", *total.zipf_exponent) : ""},
                     {"Working set", total.working_set, fmt::format("{} with TTLs", human(total.peak_live_set))}},
      .findings = capture_findings(trace),
      .charts = {skew_chart(total), spread_chart("Value sizes", {"size", Unit::bytes}, total.value_bytes),
                 spread_chart("TTLs", {"TTL", Unit::seconds}, total.ttl_seconds)},
      .assumptions = trace.notes,
      .data = traffic_data(total),
      .sheet = "families"};
  std::erase_if(document.charts, [](const Chart& chart) { return chart.x.size() < 2; });
  document.data.insert(document.data.begin(), {{"kind", "trace"}, {"trace_format", format}, {"span", trace.span}});
  add_traced_families(document, trace.families, total.requests);

  Table operations{.title = "Operations", .headings = {"operation", "requests", "share"}};
  for (const auto& [command, count] : std::views::zip(workloads::command_names, total.commands))
    if (count > 0) operations.rows.push_back({command, count, share(count, total.requests)});
  Table sizes{.title = "Sizes and TTLs", .headings = {"", "least", "median", "99%", "most"}};
  const auto add_spread = [&](std::string_view label, const Spread& spread, Unit unit) {
    if (spread.bins.empty()) return;
    sizes.rows.push_back({label, Quantity{spread.min, unit}, quantile_in(spread, 0.5, unit),
                          quantile_in(spread, 0.99, unit), Quantity{spread.max, unit}});
  };
  add_spread("key", total.key_bytes, Unit::bytes);
  add_spread("value", total.value_bytes, Unit::bytes);
  add_spread("elements", total.elements, Unit::count);
  add_spread("TTL", total.ttl_seconds, Unit::seconds);
  document.tables.insert(document.tables.end(), {std::move(operations), std::move(sizes)});

  document.assumptions.emplace_back(
      "The working set is without the server's overhead; `evictsim run --trace` gives used_memory.");
  if (trace.sampled_share < 1)
    document.assumptions.push_back(fmt::format("Figures per key are from a sample of at least {} of the keys.",
                                               human(share(trace.sampled_share))));
  return document;
}

}  // namespace evictsim::reports
