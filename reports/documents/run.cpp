#include "reports/documents/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "reports/documents/parts.hpp"
#include "reports/documents/run_parts.hpp"
#include "scenarios/findings.hpp"
#include "scenarios/metrics.hpp"

namespace evictsim::reports {
namespace {

using scenarios::Result;

Quantity total(const Result& result, std::string_view name) { return scenarios::metric(name).of(result); }

std::string run_subtitle(const Result& result) {
  const sim::Config& config = result.setup.config;
  std::string limit = config.maxmemory == Bytes{} ? "no maxmemory" : "maxmemory " + human(config.maxmemory);
  if (config.max_keys > 0) limit = "at most " + human(config.max_keys) + " keys";
  if (result.setup.primaries > 1) limit += fmt::format(" on each of {} primaries", result.setup.primaries);
  return fmt::format("{}, {}, {}, {}, seed {}", result.setup.version->name, config.maxmemory_policy.name, limit,
                     human(result.duration), result.setup.seed);
}

/// A fitted scenario's other workloads widen a figure to a range.
std::pair<Quantity, Quantity> range_of(const Result& result, std::string_view name) {
  Quantity low = total(result, name);
  Quantity high = low;
  for (const Result& other : result.alternatives) {
    low.value = std::min(low.value, total(other, name).value);
    high.value = std::max(high.value, total(other, name).value);
  }
  return {low, high};
}

std::string total_or_range(const Result& result, std::string_view name) {
  const auto [low, high] = range_of(result, name);
  return span_text(low, high);
}

std::string protection_failure(const Result& result) {
  for (const auto& [name, family] : std::views::zip(result.family_names, result.outcome.families)) {
    const sim::KeyCounters& counters = family.counters;
    if (counters.evicted_live + counters.rejected_writes == 0 || !result.scenario.protects(name)) continue;
    return fmt::format("Fails: the protected family \"{}\" {}. ", name,
                       counters.evicted_live > 0
                           ? "loses " + scenarios::counted(counters.evicted_live, "key") + " to eviction"
                           : "has " + scenarios::counted(counters.rejected_writes, "write") + " refused");
  }
  return "";
}

std::string run_verdict(const Result& result) {
  const sim::Summary& totals = result.outcome.totals;
  if (const scenarios::Evidence evidence = result.scenario.node_evidence();
      !evidence.covers(result.setup.config.maxmemory)) {
    return fmt::format(
        "The evidence cannot tell: it speaks for a maxmemory of up to {}, so the figures below are an extrapolation.",
        human(evidence.largest_maxmemory.value_or(Bytes{})));
  }
  std::string text = protection_failure(result);
  if (totals.counters.rejected_writes > 0)
    text += fmt::format("The server refuses writes from {} on. ", human(total(result, "first_rejected_write_s")));
  if (totals.counters.reads() > 0) {
    text += fmt::format("The hit rate is {} overall and {} {}; up to {} misses a second reach the database. ",
                        total_or_range(result, "hit_rate"), total_or_range(result, "settled_hit_rate"),
                        result.settled_at ? "once settled" : "in the last quarter",
                        human({range_of(result, "peak_misses_per_s").second.value, Unit::count}));
  }
  if (totals.counters.evicted_keys() == 0)
    return text + fmt::format("Memory peaks at {}, and nothing is evicted.", human(totals.peaks.used_memory));
  return text + fmt::format("Eviction starts at {}, and typically takes a key {} after its last use.",
                            human(total(result, "first_eviction_s")), human(total(result, "eviction_age_p50_s")));
}

std::vector<Highlight> run_highlights(const Result& result) {
  const sim::Summary& totals = result.outcome.totals;
  const sim::KeyCounters& counters = totals.counters;
  std::vector<Highlight> shown;
  const auto show = [&](std::string_view name, std::string detail, Tone tone = Tone::plain) {
    shown.push_back({std::string{scenarios::metric(name).label}, Cell{total(result, name), tone}, std::move(detail)});
  };
  if (counters.reads() > 0) {
    show("hit_rate", fmt::format("of {} reads", human(counters.reads())));
    const double seconds = to_seconds(result.duration - result.setup.warmup);
    show("peak_misses_per_s",
         seconds < 1 ? "" : human(per_second(static_cast<double>(counters.keyspace_misses) / seconds)) + " mean");
  }
  show("used_memory_peak", fmt::format("{} keys kept", human(totals.gauges.keys)));
  show("evicted_keys",
       counters.evicted_keys() == 0 ? "" : human(share(counters.evicted_live, counters.evicted_keys())) + " were live");
  if (counters.expired_keys() + totals.gauges.expires > 0)
    show("expired_keys", totals.gauges.stale_keys == 0 ? "" : human(totals.gauges.stale_bytes) + " not yet freed");
  if (counters.rejected_writes > 0)
    show("rejected_writes", "from " + human(total(result, "first_rejected_write_s")), Tone::bad);
  if (const sim::Stall& stall = result.outcome.highlights.worst_stall; stall.length > 0s)
    show("worst_stall_ms", fmt::format("in {}", cause_name(stall.cause)));
  return shown;
}

std::vector<std::string> run_assumptions(const Result& result) {
  std::vector<std::string> notes = result.notes;
  if (result.setup.warmup > 0s)
    notes.push_back(fmt::format("Totals leave out the first {}.", human(result.setup.warmup)));
  if (result.outcome.totals.counters.reads() > 0) {
    notes.push_back(result.settled_at ? fmt::format("The hit rate is steady from {} on.", human(*result.settled_at))
                                      : "The hit rate never settled; a longer run may give another.");
  }
  if (!result.alternatives.empty())
    notes.push_back(
        fmt::format("The verdict's ranges span {} workloads that fit the evidence; all else is for the first.",
                    result.alternatives.size() + 1));
  if (result.setup.sampling > 1) {
    notes.push_back(fmt::format(
        "One key in {} is simulated and the figures scaled up, which adds up to ±{} to the hit rate (95% interval) and "
        "understates brief peaks of misses and the tail of latency.",
        human(result.setup.sampling), human(points(result.sampling_error))));
  }
  std::vector<std::string> margins;
  margins.reserve(result.sampling_margins.size());
  for (const auto& [metric, margin] : result.sampling_margins)
    margins.push_back(fmt::format("±{} to {}", human(share(margin)), metric));
  if (!margins.empty()) notes.push_back(fmt::format("It adds up to {}.", listed(margins)));
  const scenarios::Host& host = result.scenario.host;
  notes.push_back(fmt::format(
      "A node needs about {} of RAM, assuming a fragmentation ratio of {} and a fork that copies {}.",
      human(result.host.needed), human({host.fragmentation, Unit::number}), human(share(host.fork_allowance))));

  return notes;
}

List nodes_data(const sim::Outcome& outcome) {
  List nodes;
  for (const sim::Summary& node : outcome.nodes) {
    Record record{{"node", nodes.size() + 1}};
    for (const scenarios::Metric& metric : scenarios::metrics())
      if (metric.in_nodes()) record.push_back({std::string{metric.name}, metric.of(node)});
    nodes.emplace_back(std::move(record));
  }
  return nodes;
}

Record run_data(const Result& result) {
  const sim::Setup& setup = result.setup;
  const scenarios::Host& host = result.scenario.host;
  Record margins;
  for (const auto& [metric, margin] : result.sampling_margins) margins.push_back({std::string{metric}, margin});
  Record data{{"server", setup.version->name},
              {"allocator", name_of(setup.allocator)},
              {"settings", settings_data(setup.config, *setup.version)},
              {"seed", setup.seed},
              {"duration", result.duration},
              {"warmup", setup.warmup},
              {"settled_at", result.settled_at},
              {"sample", share(1, setup.sampling)},
              {"sampling_error", result.sampling_error},
              {"sampling_margins", margins},
              {"totals", totals_data(result)},
              {"host", Record{{"peak_used_memory", result.host.peak_used_memory},
                              {"fragmentation", host.fragmentation},
                              {"fork_allowance", host.fork_allowance},
                              {"needed", result.host.needed},
                              {"ram", host.ram},
                              {"fits", result.host.fits}}}};
  data.push_back({"series", series_data(result.outcome.series)});
  data.push_back({"families", families_data(result)});
  if (!result.outcome.nodes.empty()) {
    data.push_back({"nodes", nodes_data(result.outcome)});
    data.push_back({"hottest_node", scenarios::hottest_node(result.outcome) + 1});
  }
  if (!result.scenario.follow.empty()) data.push_back({"story", story_data(result)});
  List alternatives;
  for (const Result& other : result.alternatives) alternatives.emplace_back(Record{{"totals", totals_data(other)}});
  if (!alternatives.empty()) data.push_back({"alternatives", std::move(alternatives)});
  return data;
}

}  // namespace

Document run_document(const Result& result, const Result* exact_lru) {
  Document document{.title = result.scenario.name.empty() ? "evictsim run" : "evictsim run: " + result.scenario.name,
                    .subtitle = run_subtitle(result),
                    .verdict = run_verdict(result),
                    .highlights = run_highlights(result),
                    .findings = scenarios::findings_of(result),
                    .charts = run_charts(result, exact_lru),
                    .tables = run_tables(result),
                    .assumptions = run_assumptions(result),
                    .settings = setting_lines(result.scenario),
                    .data = run_data(result),
                    .sheet = "series",
                    .unix_time_at_zero = result.setup.unix_time_at_zero};
  if (!document.findings.empty() && document.findings.front().severity == scenarios::Severity::critical)
    document.tone = Tone::bad;
  if (!result.scenario.node_evidence().covers(result.setup.config.maxmemory)) document.tone = Tone::warning;
  return document;
}

}  // namespace evictsim::reports
