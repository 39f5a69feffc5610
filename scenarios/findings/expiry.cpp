#include <algorithm>
#include <ranges>

#include "scenarios/findings/checks.hpp"

namespace evictsim::scenarios::checks {
namespace {

/// Deadlines passed so far, whether or not the server has noticed.
std::int64_t deaths_by(const sim::Reading& row) {
  return row.counters.expired_keys() + row.counters.evicted_dead + row.gauges.stale_keys;
}

void add_mass_expiry(std::string message, Findings& found) {
  found.push_back({"mass-expiry", Severity::warning, std::move(message),
                   "Spread the deadlines with ttl_jitter; `evictsim tune` finds how much is enough."});
}

/// For a series too short to show when keys died. An expiry cycle runs this long only while it keeps finding dead keys.
void long_expiry_cycle(const Result& result, Findings& found) {
  const sim::Highlights& highlights = result.outcome.highlights;
  const sim::Stall& stall = highlights.worst_stall;
  if (stall.cause != sim::Cause::expiry || stall.length < std::max<Duration>(10ms, 2 * highlights.worst_free.length))
    return;
  add_mass_expiry(fmt::format("At {}, so many keys had reached their deadline that one expiry cycle blocked for {}.",
                              human(stall.at), human(stall.length)),
                  found);
}

/// A window in which a fifth of the keys die, five times as many as just before and three times as many as just after.
void mass_expiry(const Result& result, Findings& found) {
  const auto rows = measured_rows(result);
  if (rows.size() < 4) return long_expiry_cycle(result, found);
  // Two rows at least, as one deadline may fall on the edge between them.
  const auto window =
      std::clamp<std::ptrdiff_t>(5s / std::max(result.outcome.interval, Duration{1}), 2, std::ssize(rows) / 2);
  const auto row_at = [&](std::ptrdiff_t row) {
    return rows[std::clamp<std::ptrdiff_t>(row, 0, std::ssize(rows) - 1)];
  };
  const auto deaths_from = [&](std::ptrdiff_t row) {
    return deaths_by(*row_at(row + window)) - deaths_by(*row_at(row));
  };

  std::ptrdiff_t worst = 0;
  std::int64_t most = 0;
  for (std::ptrdiff_t row = 0; row + window < std::ssize(rows); ++row) {
    const std::int64_t deaths = deaths_from(row);
    const std::int64_t keys = std::max(row_at(row)->gauges.keys, row_at(row + 1)->gauges.keys);
    const std::int64_t beside = std::max(5 * deaths_from(row - window), 3 * deaths_from(row + window));
    // A few hundred keys matter only if they are large.
    const std::int64_t enough = row_at(row)->gauges.data_bytes >= mebibytes(50) ? 100 * result.setup.sampling : 1000;
    if (deaths < std::max({std::min<std::int64_t>(enough, 1000), most + 1, keys / 5, beside})) continue;
    worst = row;
    most = deaths;
  }
  if (most == 0) return;

  sim::Peaks aftermath;
  for (std::ptrdiff_t row = worst + 1; row <= worst + 2 * window; ++row) aftermath.raise_to(row_at(row)->peaks);
  std::string message = fmt::format("{} keys reached their deadline together, between {} and {}.", human(most),
                                    human(row_at(worst)->time), human(row_at(worst + window)->time));
  if (aftermath.misses_per_second > 0)
    message += fmt::format(" Misses went from {} to {}.",
                           human(per_second(static_cast<double>(row_at(worst)->peaks.misses_per_second))),
                           human(per_second(static_cast<double>(aftermath.misses_per_second))));
  if (aftermath.latency >= 1ms) message += fmt::format(" Commands waited up to {}.", human(aftermath.latency));
  add_mass_expiry(std::move(message), found);
}

std::string faster_expiry(const Result& result) {
  constexpr std::int64_t highest_effort = 10;
  constexpr std::int64_t highest_advised_hz = 100;
  const sim::Config& config = config_at(result, never);
  const bool has_effort_left = result.setup.version->has_expire_effort && config.active_expire_effort < highest_effort;
  const bool has_hz_left = config.hz < highest_advised_hz;
  if (!has_effort_left && !has_hz_left)
    return "Sweep the keyspace with SCAN, or keep the short-lived keys in a database of their own.";
  return fmt::format("Raise {}, or sweep the keyspace with SCAN.", !has_effort_left ? "hz"
                                                                   : has_hz_left    ? "active-expire-effort or hz"
                                                                                    : "active-expire-effort");
}

void dead_keys(const Result& result, Findings& found) {
  const auto rows = measured_rows(result);
  const auto dead_share = [](const sim::Reading* row) {
    return row->gauges.keys == 0 ? 0 : share(row->gauges.stale_bytes, row->gauges.data_bytes).value;
  };
  double victims = 0;
  double dead_beside_victims = 0;
  for (const auto [before, after] : std::views::pairwise(rows)) {
    const auto evicted = static_cast<double>(after->counters.evicted_live - before->counters.evicted_live);
    victims += evicted;
    dead_beside_victims += evicted * dead_share(after);
  }
  if (victims >= 500 && dead_beside_victims >= 0.05 * victims) {
    found.push_back({"dead-keys-displace-live",
                     dead_beside_victims >= 0.1 * victims ? Severity::warning : Severity::info,
                     fmt::format("{} live keys were evicted while dead ones held {} of the data.",
                                 human({victims, Unit::count}), human(share(dead_beside_victims / victims))),
                     faster_expiry(result) + " volatile-ttl evicts dead keys first."});
    return;
  }
  // The server itself tolerates a tenth of its keys with a TTL being dead.
  const sim::Reading* worst = nullptr;
  std::size_t streak = 0;
  for (const sim::Reading* row : rows) {
    streak = dead_share(row) >= 0.2 ? streak + 1 : 0;
    const Bytes to_beat = worst != nullptr ? worst->gauges.stale_bytes : mebibytes(1);
    if (streak > std::max(1uz, rows.size() / 4) && row->gauges.stale_bytes > to_beat) worst = row;
  }
  if (worst == nullptr) return;
  found.push_back({"dead-keys-linger", Severity::warning,
                   fmt::format("At {}, {} dead keys hold {}, which is {} of the data: active expiry is not keeping up.",
                               human(worst->time), human(worst->gauges.stale_keys), human(worst->gauges.stale_bytes),
                               human(share(dead_share(worst)))),
                   faster_expiry(result)});
}

void stampede(const Result& result, Findings& found) {
  const sim::KeyCounters& counters = result.outcome.totals.counters;
  if (counters.duplicate_fills < std::max<std::int64_t>(1000, counters.fills / 10)) return;
  found.push_back({"stampede", Severity::warning,
                   fmt::format("{} fills, or {} of all, fetched a key that another client was already fetching.",
                               human(counters.duplicate_fills), human(share(counters.duplicate_fills, counters.fills))),
                   "Let one client fill each key, or refresh hot keys before their deadline."});
}

}  // namespace

void expiry(const Result& result, Findings& found) {
  for (const auto check : {mass_expiry, dead_keys, stampede}) check(result, found);
}

}  // namespace evictsim::scenarios::checks
