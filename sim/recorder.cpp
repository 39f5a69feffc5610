#include "sim/recorder.hpp"

#include <fmt/format.h>

#include <cmath>
#include <ranges>
#include <stdexcept>

#include "sim/exact_order.hpp"
#include "sim/readings.hpp"

namespace evictsim::sim {
namespace {

constexpr std::size_t max_automatic_rows = 240;

/// In a sample or an abridged run, the misses of one second are so few that their highest count would be mostly chance.
/// They are then timed over as many seconds as bring the chance down to 2%, unless one second stands out.
constexpr std::int64_t sampled_misses_per_window = 2500;
constexpr std::int64_t most_seconds_per_window = 300;

/// Each divides the next, so that a series can be thinned without being read again.
constexpr std::array<Duration, 13> round_intervals{1s,    5s, 10s, 30s, 1min,    5min,    10min,
                                                   30min, 1h, 6h,  24h, 7 * 24h, 28 * 24h};

/// Whether a sample's second has had more misses than the one before, by more than chance would give.
bool is_surge(std::int64_t misses, std::int64_t before) {
  constexpr double standard_deviations = 6;
  return static_cast<double>(misses - before) > standard_deviations * std::sqrt(static_cast<double>(misses + before));
}

void add_reading(Reading& sum, const Reading& part) {
  sum.counters.add(part.counters);
  sum.server.add(part.server);
  sum.gauges.add(part.gauges);
}

}  // namespace

std::int64_t Recorder::Part::close_window(std::int64_t seconds) {
  const std::int64_t rate = (misses - std::exchange(misses_before_window, misses)) / seconds;
  peaks.misses_per_second = std::max(peaks.misses_per_second, rate);
  return rate;
}

void Recorder::Part::leave_out_warmup(Summary& summary) const {
  summary.counters.add(at_warmup.counters, -1);
  summary.server.add(at_warmup.server, -1);
  summary.peaks = peaks;
}

Recorder::Recorder(Setup setup)
    : setup_{std::move(setup)},
      cluster_{setup_},
      second_{Duration{1s} / setup_.speed},
      interval_{setup_.interval.value_or(round_intervals.front())},
      next_row_{time_zero + interval_},
      warmup_ends_{setup_.warmup > 0s ? time_zero + setup_.warmup : never},
      nodes_(cluster_.nodes().size()) {}

void Recorder::serve(std::span<const Request> batch, std::span<const std::uint32_t> next_uses) {
  while (!batch.empty()) {
    const Instant start = batch.front().at;
    stop_until(start);
    second_ends_ = start - (start - time_zero) % second_ + second_;
    window_starts_ = std::min(window_starts_, second_ends_ - second_);
    const Instant stop = next_stop();
    const auto count = static_cast<std::size_t>(
        batch.back().at < stop ? std::ssize(batch)
                               : std::ranges::lower_bound(batch.subspan(1), stop, {}, &Request::at) - batch.begin());
    const std::size_t uses = std::min(count, next_uses.size());
    cluster_.serve(batch.first(count), next_uses.first(uses));
    served_ += static_cast<std::uint32_t>(uses);
    batch = batch.subspan(count);
    next_uses = next_uses.subspan(uses);
  }
}

void Recorder::stop_until(Instant time) {
  if (setup_.interval && (time - time_zero) / interval_ > max_series_rows)
    throw std::length_error{
        fmt::format("the series would have more than {} rows; choose a longer interval", max_series_rows)};
  for (Instant stop = next_stop(); stop <= time; stop = next_stop()) {
    if (stop == second_ends_) time_misses();
    if (stop == next_row_) add_row();
    if (stop == warmup_ends_) end_warmup();
  }
}

void Recorder::for_each_part(const auto& visit) {
  visit(whole_);
  std::ranges::for_each(nodes_, visit);
  std::ranges::for_each(families_, visit);
}

void Recorder::end_second() {
  if (second_ends_ != never) last_second_ended_ = std::exchange(second_ends_, never);
  for_each_part([](Part& part) { part.misses = 0; });
  for (auto [node, server] : std::views::zip(nodes_, cluster_.nodes())) {
    const std::vector<FamilyTally>& tallies = server.store().tally.families;
    families_.resize(std::max(families_.size(), tallies.size()));
    for (auto [family, tally] : std::views::zip(families_, tallies)) {
      const std::int64_t misses = tally.counters.extended(setup_.speed).keyspace_misses * setup_.sampling;
      for (Part* part : {&family, &node, &whole_}) part->misses += misses;
    }
  }
}

void Recorder::time_misses() {
  cluster_.deliver_all();
  for (Server& node : cluster_.nodes())
    if (ExactOrder* order = node.store().exact_order()) order->pass(served_);
  end_second();
  const std::int64_t thinning = setup_.sampling * setup_.speed;
  const std::int64_t misses = std::max<std::int64_t>(0, whole_.misses - whole_.misses_before_second) / thinning;
  const bool stands_alone = thinning == 1 || is_surge(misses, std::exchange(misses_in_last_second_, misses));
  if (stands_alone) {
    window_starts_ = last_second_ended_ - second_;
    for_each_part(
        [](Part& part) { part.misses_before_window = std::max(part.misses_before_window, part.misses_before_second); });
  }
  if (stands_alone || last_second_ended_ - window_starts_ >= second_ * most_seconds_per_window ||
      whole_.misses - whole_.misses_before_window >= sampled_misses_per_window * thinning)
    close_window();
  for_each_part([](Part& part) { part.misses_before_second = part.misses; });
}

void Recorder::close_window() {
  const std::int64_t seconds = window_starts_ == never ? 1 : (last_second_ended_ - window_starts_) / second_;
  window_starts_ = never;
  for (Part& node : nodes_) node.close_window(seconds);
  for (Part& family : families_) family.close_window(seconds);
  row_peaks_.raise_to({.misses_per_second = whole_.close_window(seconds)});
}

void Recorder::gather_peaks() {
  Peaks all;
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    const Peaks peaks = collect_peaks(cluster_.nodes()[node].store());
    nodes_[node].peaks.raise_to(peaks);
    all.used_memory += peaks.used_memory;
    all.latency = std::max(all.latency, peaks.latency);
  }
  whole_.peaks.raise_to(all);
  row_peaks_.raise_to(all);
}

Reading Recorder::read_cluster(Instant time) {
  Reading sum{.time = time};
  for (Server& node : cluster_.nodes()) add_reading(sum, read_server(node.store(), time, interval_));
  return sum;
}

void Recorder::add_row() {
  // An event at the time of a row comes after it, as the requests of that instant do.
  cluster_.advance_to(next_row_ - 1ns);
  gather_peaks();
  // Doubling would hold a long series twice. Pages that are only reserved take no memory.
  if (series_.size() == 4096) series_.reserve(max_series_rows);
  series_.push_back(read_cluster(next_row_));
  series_.back().peaks = std::exchange(row_peaks_, {});
  if (!setup_.interval && series_.size() > max_automatic_rows) widen_interval();
  next_row_ = time_zero + interval_ * (std::ssize(series_) + 1);
}

void Recorder::widen_interval() {
  const auto* wider = std::ranges::upper_bound(round_intervals, interval_);
  interval_ = wider == round_intervals.end() ? 2 * interval_ : *wider;
  std::vector<Reading> kept;
  for (Reading& row : series_) {
    row_peaks_.raise_to(row.peaks);
    if ((row.time - time_zero) % interval_ != 0s) continue;
    row.peaks = std::exchange(row_peaks_, {});
    kept.push_back(row);
  }
  series_ = std::move(kept);
}

void Recorder::end_warmup() {
  const Instant time = std::exchange(warmup_ends_, never);
  cluster_.advance_to(time - 1ns);
  end_second();
  close_window();
  gather_peaks();
  whole_.peaks = {};
  for (Part& family : families_) family.peaks = {};
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    Store& store = cluster_.nodes()[node].store();
    nodes_[node].peaks = {};
    nodes_[node].at_warmup = read_server(store, time, interval_);
    add_reading(whole_.at_warmup, nodes_[node].at_warmup);
    for (std::size_t family = 0; family < store.tally.families.size(); ++family)
      families_[family].at_warmup.counters.add(store.tally.families[family].counters, setup_.sampling);
    store.tally.end_warmup();
  }
}

Reading Recorder::read(Instant time) {
  stop_until(time);
  cluster_.advance_to(time - 1ns);
  return read_cluster(time);
}

Outcome Recorder::so_far() {
  cluster_.deliver_all();
  Outcome outcome;
  for (Server& node : cluster_.nodes()) add_tallies(node.store(), outcome.totals, outcome.families);
  for (std::size_t family = 0; family < outcome.families.size(); ++family) {
    Summary& summary = outcome.families[family];
    if (warmup_ends_ != never)
      summary.counters = {};
    else if (family < families_.size())
      families_[family].leave_out_warmup(summary);
    outcome.totals.counters.add(summary.counters);
  }
  return outcome;
}

Outcome Recorder::finish(Instant end) {
  Outcome outcome;
  static_cast<Reading&>(outcome.totals) = read(end);
  end_second();
  close_window();
  gather_peaks();
  whole_.leave_out_warmup(outcome.totals);
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    Store& store = cluster_.nodes()[node].store();
    Summary summary{read_server(store, end, interval_)};
    summarise(store, end, summary, outcome.families);
    nodes_[node].leave_out_warmup(summary);
    merge_distributions(outcome.totals, summary);
    merge_highlights(outcome.highlights, store);
    outcome.admissions.add(store.tally.admissions);
    outcome.story.insert(outcome.story.end(), store.tally.story.begin(), store.tally.story.end());
    if (nodes_.size() > 1) outcome.nodes.push_back(std::move(summary));
  }
  for (std::size_t family = 0; family < outcome.families.size(); ++family) {
    outcome.families[family].time = end;
    families_[family].leave_out_warmup(outcome.families[family]);
  }
  outcome.series = std::move(series_);
  outcome.interval = interval_;
  return outcome;
}

}  // namespace evictsim::sim
