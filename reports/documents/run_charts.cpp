#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "reports/documents/run_parts.hpp"
#include "scenarios/metrics.hpp"

namespace evictsim::reports {
namespace {

using scenarios::Result;
using sim::Reading;

std::string event_label(const scenarios::Event& event) {
  struct Label {
    std::string operator()(const scenarios::SettingValues& values) const {
      std::string text;
      for (const auto& value : values) text += fmt::format("{}{} {}", text.empty() ? "" : ", ", value.name, value.text);
      return text;
    }
    std::string operator()(const scenarios::BulkLoad& load) const { return "load " + load.family; }
    std::string operator()(const sim::ClientBuffers& buffers) const { return "buffers " + human(buffers.held); }
    std::string operator()(const sim::Flush& /*flush*/) const { return "flush"; }
    std::string operator()(const sim::ScanSweep& /*sweep*/) const { return "SCAN"; }
    std::string operator()(const sim::Fork& /*fork*/) const { return "BGSAVE"; }
    std::string operator()(const sim::Restart& /*restart*/) const { return "restart"; }
    std::string operator()(const sim::Failover& /*failover*/) const { return "failover"; }
  };
  return std::visit(Label{}, event.action);
}

/// No more rows than a chart can show. Each keeps the peaks of those that it stands for.
std::vector<Reading> condensed(std::span<const Reading> series) {
  constexpr std::size_t most_rows = 2000;
  const std::size_t stretch = (series.size() + most_rows - 1) / most_rows;
  std::vector<Reading> rows;
  for (std::size_t start = 0; start < series.size(); start += stretch) {
    const auto joined = series.subspan(start, std::min(stretch, series.size() - start));
    Reading& row = rows.emplace_back(joined.back());
    for (const Reading& each : joined) row.peaks.raise_to(each.peaks);
  }
  return rows;
}

/// Makes charts over a run's time, with its events marked.
class Timeline {
 public:
  explicit Timeline(const Result& result) : series_{condensed(result.outcome.series)} {
    blank_.x_axis = {"Time", Unit::seconds};
    for (const Reading& row : series_) blank_.x.push_back(to_seconds(row.time));
    if (result.setup.warmup > 0s) blank_.markers.push_back({"end of warm-up", to_seconds(result.setup.warmup)});
    for (const scenarios::Event& event : result.scenario.events)
      blank_.markers.push_back({event_label(event), to_seconds(event.at)});
  }

  [[nodiscard]] Chart chart(std::string title, Axis y_axis, std::vector<Line> lines, bool in_text = false) const {
    Chart chart = blank_;
    chart.title = std::move(title);
    chart.y_axis = std::move(y_axis);
    chart.lines = std::move(lines);
    chart.in_text = in_text;
    return chart;
  }

  /// `figure` is given each row and the one before it.
  [[nodiscard]] Line line(std::string_view name, Stroke stroke, auto figure) const {
    Line line{.name = std::string{name}, .stroke = stroke};
    const Reading start{};
    for (std::size_t row = 0; row < series_.size(); ++row)
      line.y.push_back(Quantity{figure(series_[row], row == 0 ? start : series_[row - 1])}.value);
    return line;
  }

  [[nodiscard]] Line gauge(std::string_view name, Stroke stroke, std::string_view metric_name) const {
    return line(name, stroke, [&metric = scenarios::metric(metric_name)](const Reading& row, const Reading&) {
      return metric.of(row);
    });
  }

  [[nodiscard]] Line rate(std::string_view name, Stroke stroke, auto counter) const {
    return line(name, stroke, [&](const Reading& row, const Reading& before) {
      return per_second(Quantity{counter(row) - counter(before)}.value / to_seconds(row.time - before.time));
    });
  }

  [[nodiscard]] Line key_rate(std::string_view name, Stroke stroke, std::int64_t sim::KeyCounters::* counter) const {
    return rate(name, stroke, [&](const Reading& row) { return row.counters.*counter; });
  }

 private:
  std::vector<Reading> series_;
  Chart blank_;
};

void add_read_charts(std::vector<Chart>& charts, const Timeline& time) {
  const auto hit_rate = [](const Reading& row, const Reading& before) {
    return share(row.counters.keyspace_hits - before.counters.keyspace_hits,
                 row.counters.reads() - before.counters.reads());
  };
  charts.push_back(
      time.chart("Hit rate", {"Share of reads", Unit::share}, {time.line("Hit rate", Stroke::line, hit_rate)}, true));
  charts.push_back(time.chart("Misses that reach the database", {"Misses per second", Unit::per_second},
                              {time.key_rate("Mean", Stroke::line, &sim::KeyCounters::keyspace_misses),
                               time.gauge("Worst second", Stroke::line, "peak_misses_per_s")}));
  if (std::vector<Line>& lines = charts.back().lines; lines.front().y == lines.back().y) lines.pop_back();
}

Chart memory_chart(const Timeline& time) {
  const auto live = [](const Reading& row, const Reading&) { return row.gauges.data_bytes - row.gauges.stale_bytes; };
  const auto rest = [](const Reading& row, const Reading&) {
    return row.gauges.table_bytes + row.gauges.overhead_bytes;
  };
  Chart chart = time.chart("Memory", {"used_memory", Unit::bytes},
                           {time.line("Data", Stroke::area, live), time.gauge("Dead keys", Stroke::area, "stale_bytes"),
                            time.line("Tables and overhead", Stroke::area, rest)},
                           true);
  Line limit = time.gauge("maxmemory", Stroke::dashed, "maxmemory");
  if (std::ranges::any_of(limit.y, [](double bytes) { return bytes > 0; })) {
    std::ranges::replace(limit.y, 0.0, no_value);
    chart.lines.push_back(std::move(limit));
  }
  return chart;
}

void add_removal_charts(std::vector<Chart>& charts, const Timeline& time, const sim::KeyCounters& whole_run) {
  using Keys = sim::KeyCounters;
  const Axis keys{"Keys per second", Unit::per_second};
  if (whole_run.evicted_keys() > 0) {
    charts.push_back(time.chart("Evictions", keys,
                                {time.key_rate("Live", Stroke::area, &Keys::evicted_live),
                                 time.key_rate("Already dead", Stroke::area, &Keys::evicted_dead)},
                                true));
  }
  if (whole_run.expired_keys() > 0) {
    charts.push_back(time.chart("Expiries", keys,
                                {time.key_rate("Active", Stroke::area, &Keys::expired_active),
                                 time.key_rate("Lazy", Stroke::area, &Keys::expired_lazy)},
                                true));
  }
  if (whole_run.rejected_writes > 0) {
    charts.push_back(time.chart("Refused writes", {"Writes per second", Unit::per_second},
                                {time.key_rate("Refused", Stroke::area, &Keys::rejected_writes)}, true));
  }
}

void add_cpu_charts(std::vector<Chart>& charts, const Timeline& time, const Result& result) {
  const sim::Outcome& outcome = result.outcome;
  std::vector<Line> causes;
  for (std::size_t index = 0; index < sim::cause_count; ++index) {
    const auto cause = static_cast<sim::Cause>(index);
    if (outcome.series.back().server.cpu_for(cause) == 0s) continue;
    causes.push_back(time.rate(cause_name(cause), Stroke::area,
                               [&](const Reading& row) { return row.server.cpu_for(cause) / result.setup.primaries; }));
  }
  charts.push_back(time.chart("CPU by cause", {"Main thread busy", Unit::share}, std::move(causes)));

  Chart latency = time.chart("Slowest command", {"Time in the server", Unit::milliseconds},
                             {time.gauge("Slowest command", Stroke::line, "latency_max_ms")});
  if (const sim::Stall& stall = outcome.highlights.worst_stall; stall.length > 0s)
    latency.markers.push_back(
        {fmt::format("worst stall: {}, {}", human(stall.length), cause_name(stall.cause)), to_seconds(stall.at)});
  charts.push_back(std::move(latency));
}

/// Exact LRU keeps every key up to one age and none past it; sampling blurs that edge.
Chart survivors_chart(const Result& result, const Result* exact_lru) {
  constexpr int bins = 40;
  const auto oldest = [](const Result& run) { return run.outcome.totals.resident_idle.quantile(0.999); };
  const Duration width = std::max(oldest(result), exact_lru != nullptr ? oldest(*exact_lru) : 0s) / (bins - 2) + 1ms;
  // Keys are stamped with the server's clock, in whole seconds, so bins end on half seconds.
  const Duration step = std::chrono::ceil<std::chrono::seconds>(width);
  Chart chart{.title = "Which keys survive",
              .x_axis = {"Time since last use", Unit::seconds},
              .y_axis = {"Resident keys per " + human(step), Unit::count},
              .note = "At the end. Exact LRU keeps every key up to one age, and none older."};
  const int count = static_cast<int>(width * bins / step) + 2;
  for (int bin = 0; bin < count; ++bin) chart.x.push_back(to_seconds(step * bin + step / 2));
  for (const Result* run : {&result, exact_lru}) {
    if (run == nullptr) continue;
    Line line{.name = std::string{run->setup.config.maxmemory_policy.name},
              .stroke = run == &result ? Stroke::area : Stroke::dashed};
    const sim::Histogram& idle = run->outcome.totals.resident_idle;
    for (int bin = 0; bin < count; ++bin)
      line.y.push_back(idle.count_below(step * (bin + 1) - 500ms) - idle.count_below(step * bin - 500ms));
    chart.lines.push_back(std::move(line));
  }
  return chart;
}

Chart bars_of(std::string title, Axis y_axis, const std::vector<std::pair<std::string, const sim::Summary*>>& parts,
              std::initializer_list<std::string_view> metric_names) {
  Chart chart{.title = std::move(title), .y_axis = std::move(y_axis)};
  for (const auto& [name, summary] : parts) chart.categories.push_back(name);
  for (const std::string_view name : metric_names) {
    const scenarios::Metric& metric = scenarios::metric(name);
    Line& line = chart.lines.emplace_back(Line{.name = std::string{metric.label}, .stroke = Stroke::bars});
    for (const auto& [part, summary] : parts) line.y.push_back(metric.of(*summary).value);
    if (std::ranges::none_of(line.y, [](double figure) { return figure > 0; })) chart.lines.pop_back();
  }
  return chart;
}

void add_breakdowns(std::vector<Chart>& charts, const Result& result) {
  constexpr std::size_t most_families = 12;
  std::vector<std::pair<std::string, const sim::Summary*>> parts;
  for (const std::size_t family : families_by_weight(result))
    if (parts.size() < most_families) parts.emplace_back(result.family_names[family], &result.outcome.families[family]);
  if (parts.size() > 1) {
    charts.push_back(bars_of("Memory by family", {"At the end", Unit::bytes}, parts, {"used_memory", "stale_bytes"}));
    charts.push_back(bars_of("Losses by family", {"Keys or writes", Unit::count}, parts,
                             {"evicted_keys", "expired_keys", "rejected_writes"}));
  }
  parts.clear();
  for (const sim::Summary& node : result.outcome.nodes) parts.emplace_back(std::to_string(parts.size() + 1), &node);
  if (parts.empty()) return;
  charts.push_back(bars_of("Reads by node", {"Reads", Unit::count}, parts, {"keyspace_hits", "keyspace_misses"}));
  charts.push_back(bars_of("Memory by node", {"At the end", Unit::bytes}, parts, {"used_memory"}));
}

}  // namespace

std::vector<Chart> run_charts(const Result& result, const Result* exact_lru) {
  std::vector<Chart> charts;
  const sim::Outcome& outcome = result.outcome;
  if (outcome.series.size() > 1) {
    const Timeline time{result};
    if (outcome.series.back().counters.reads() > 0) add_read_charts(charts, time);
    charts.push_back(memory_chart(time));
    add_removal_charts(charts, time, outcome.series.back().counters);
    add_cpu_charts(charts, time, result);
  }
  if (outcome.totals.counters.evicted_keys() > 0 && outcome.totals.resident_idle.count() > 0)
    charts.push_back(survivors_chart(result, exact_lru));
  add_breakdowns(charts, result);
  return charts;
}

}  // namespace evictsim::reports
