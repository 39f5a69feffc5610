#include <algorithm>

#include "scenarios/findings/checks.hpp"
#include "scenarios/metrics.hpp"

namespace evictsim::scenarios::checks {
namespace {

void overload(const Result& result, Findings& found) {
  const sim::Outcome& outcome = result.outcome;
  const sim::Summary& busiest = outcome.nodes.empty() ? outcome.totals : outcome.nodes[hottest_node(outcome)];
  Quantity busy = share(busiest.server.total_cpu(), result.duration - result.setup.warmup);
  std::string when = "over the whole run";
  const auto rows = measured_rows(result);
  // An expiry cycle or a fork fills any window much shorter than a second.
  const auto window = static_cast<std::size_t>(std::max<std::int64_t>(1, 1s / std::max(outcome.interval, Duration{1})));
  for (std::size_t row = window; row < rows.size() && !(busy.value >= 0.9); ++row) {
    const sim::Reading& before = *rows[row - window];
    const Duration cpu = rows[row]->server.total_cpu() - before.server.total_cpu();
    const Quantity then = share(cpu / result.setup.primaries, rows[row]->time - before.time);
    if (then.value < 0.9) continue;
    busy = then;
    when = fmt::format("between {} and {}", human(before.time), human(rows[row]->time));
  }
  if (!(busy.value >= 0.9)) return;
  found.push_back({"overloaded", busy.value >= 0.99 ? Severity::critical : Severity::warning,
                   fmt::format("The main thread was {:.0f}% busy {}, and commands waited up to {}.",
                               100 * std::min(1.0, busy.value), when, human(outcome.totals.peaks.latency)),
                   "Spread the load over more primaries. `evictsim calibrate` prices the work for your own hardware."});
}

void stalls(const Result& result, Findings& found) {
  const sim::Highlights& highlights = result.outcome.highlights;
  if (highlights.worst_free.length >= 10ms && highlights.worst_free_family < result.family_names.size()) {
    found.push_back(
        {"big-key-stall", Severity::warning,
         fmt::format("At {}, freeing one key of \"{}\" blocked the server for {}.", human(highlights.worst_free.at),
                     result.family_names[highlights.worst_free_family], human(highlights.worst_free.length)),
         "Use UNLINK and turn on the lazyfree-lazy-* settings, or split the key."});
  }
  const sim::Stall& stall = highlights.worst_stall;
  if (stall.cause == sim::Cause::eviction &&
      stall.length >= std::max<Duration>(25ms, 2 * highlights.worst_free.length)) {
    found.push_back(
        {"eviction-stall", Severity::warning,
         fmt::format("At {}, one round of eviction blocked the server for {}.", human(stall.at), human(stall.length)),
         result.setup.version->has_tenacity ? "Lower maxmemory-eviction-tenacity, to evict in shorter rounds."
                                            : "Redis 6.2 and later evict in short rounds."});
  }
}

void hot_node(const Result& result, Findings& found) {
  const sim::Outcome& outcome = result.outcome;
  if (outcome.nodes.empty()) return;
  const std::size_t hottest = hottest_node(outcome);
  const std::int64_t requests = commands_of(outcome.nodes[hottest]);
  std::int64_t all = 0;
  for (const sim::Summary& node : outcome.nodes) all += commands_of(node);
  const Quantity taken = share(requests, all);
  const Quantity fair = share(1, outcome.nodes.size());
  if (requests < 1000 || taken.value < 1.5 * fair.value) return;
  found.push_back({"hot-node", Severity::warning,
                   fmt::format("Node {} takes {} of the requests, where an even share is {}.", hottest + 1,
                               human(taken), human(fair)),
                   "Look for a very hot key, or a hash tag that pins many keys to one slot."});
}

}  // namespace

void load(const Result& result, Findings& found) {
  for (const auto check : {overload, stalls, hot_node}) check(result, found);
}

}  // namespace evictsim::scenarios::checks
