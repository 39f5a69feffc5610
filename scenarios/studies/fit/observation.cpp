#include "scenarios/studies/fit/observation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "sim/memory_model.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::scenarios::fitting {
namespace {

using workloads::InfoHistory;
using workloads::InfoReply;

/// Commands that store a value, and create its key if need be.
constexpr std::array storing_commands{"set",    "setex",   "psetex", "setnx", "mset",   "msetnx", "getset",
                                      "append", "incr",    "incrby", "decr",  "decrby", "hset",   "hmset",
                                      "hsetnx", "hincrby", "lpush",  "rpush", "sadd",   "zadd",   "zincrby"};
constexpr double fewest_reads = 1000;
constexpr double fewest_keys = 100;

void refuse_thin_evidence(const InfoHistory& info) {
  const InfoReply& reply = info.last();
  const auto refuse = [&](std::string_view cause) { throw workloads::InputError{reply.file, cause}; };
  for (const InfoReply* end : {&info.replies.front(), &reply})
    for (const char* field : {"uptime_in_seconds", "used_memory", "keyspace_hits", "keyspace_misses", "evicted_keys"})
      if (!end->fields.contains(field))
        throw workloads::InputError{end->file,
                                    fmt::format("has no {}; fit needs the whole reply to `INFO all`", field)};
  if (reply.text("role") == "slave")
    refuse("is a replica's, which neither evicts nor sees the primary's reads; fit needs the primary's INFO");
  if (info.counters_were_reset && info.replies.size() == 1)
    refuse("the counters were reset between the replies, so their rates are unknown; take another reply");
  if (info.span() < 1s) refuse("the replies cover less than a second; take two, some minutes apart");
  if (const double reads = info.rise("keyspace_hits") + info.rise("keyspace_misses"); reads < fewest_reads)
    refuse(fmt::format(
        "shows only {} reads, and it takes {} to tell a hit rate; take replies further apart, under real traffic",
        reads, fewest_reads));
  if (const double keys = reply.keyspace_total("keys"); keys < fewest_keys)
    refuse(fmt::format("shows only {} keys, and it takes {} to tell anything of a workload", keys, fewest_keys));
}

double fixed_memory_of(const InfoReply& reply, const sim::Version& version) {
  double bytes = reply.number("used_memory_startup").value_or(static_cast<double>(version.startup_memory.count));
  bytes += reply.number("mem_clients_normal").value_or(static_cast<double>(version.client_memory.count));
  for (const char* field : {"mem_replication_backlog", "used_memory_scripts", "mem_cluster_links"})
    bytes += reply.number(field).value_or(0);
  // INFO does not count these, but each command ever used has one. Plain INFO hides them: take GET, SET, INFO and one
  // more.
  const auto fields_like = [&](std::string_view prefix) {
    return std::ranges::count_if(reply.fields, [&](const auto& field) { return field.first.starts_with(prefix); });
  };
  const std::int64_t histograms = fields_like("cmdstat_") > 0    ? fields_like("latency_percentiles_")
                                  : version.has_latency_tracking ? 4
                                                                 : 0;
  return bytes + static_cast<double>((sim::latency_histogram_bytes * histograms).count);
}

/// Accounts for the keys created and for `extra_writes`, those that found their key there, with as little as it takes.
TrafficSplit split_with(const Observation& seen, double extra_writes, double deletes) {
  const double hits = seen.reads - seen.misses;
  const double created = std::max(0.0, seen.evictions + seen.expiries + seen.growth + deletes * seen.hit_rate());
  // For each fill, the overwrites that also find no key create this many more.
  const double also_created = hits > 0 ? extra_writes / hits : 0;
  double fills = std::min(seen.misses, created / (1 + also_created));
  double unread_writes = created - fills * (1 + also_created);
  // Clients that miss together fill together, so the counts never agree exactly.
  constexpr double slack = 0.02;
  if (seen.misses - fills < slack * seen.misses) fills = seen.misses;
  if (unread_writes < slack * created) unread_writes = 0;
  return {.reads = hits + fills,
          .fills = fills,
          .overwrites = also_created * (hits + fills),
          .deletes = deletes,
          .unread_writes = unread_writes,
          .absent_reads = seen.misses - fills};
}

std::vector<TrafficSplit> splits_of(const Observation& seen, const InfoHistory& info) {
  double writes = 0;
  for (const char* command : storing_commands) writes += info.calls(command) / seen.seconds;
  const bool has_command_counts = writes > 0;
  if (!has_command_counts) writes = info.rise("total_commands_processed") / seen.seconds - seen.reads;
  const auto unless_rare = [&](double rate) {
    return rate > 0.002 * seen.reads && rate > 0.02 * seen.misses ? rate : 0;
  };
  const double deletes = unless_rare((info.calls("del") + info.calls("unlink")) / seen.seconds);
  const double extra_writes = unless_rare(writes - seen.created() - deletes * seen.hit_rate());

  std::vector splits{split_with(seen, extra_writes, deletes)};
  // The extra writes may go to a few hot keys, such as counters, or be other commands altogether.
  if (extra_writes > 0.03 * seen.reads) splits.push_back(split_with(seen, 0, deletes));
  // Commands with several keys hide writes from the total.
  if (!has_command_counts && splits[0].unread_writes > 0.1 * seen.misses && seen.misses > 0)
    splits.push_back(split_with(seen, (seen.created() / seen.misses - 1) * (seen.reads - seen.misses), deletes));
  return splits;
}

}  // namespace

double Observation::created() const { return std::max(0.0, evictions + expiries + growth); }

Observation Observation::at_pace(double pace) const {
  Observation paced = *this;
  for (double* rate :
       {&paced.reads, &paced.misses, &paced.evictions, &paced.expiries, &paced.growth, &paced.lasting_growth})
    *rate *= pace;
  for (TrafficSplit& split : paced.splits)
    for (double* rate :
         {&split.reads, &split.fills, &split.overwrites, &split.deletes, &split.unread_writes, &split.absent_reads})
      *rate *= pace;
  return paced;
}

Observation observe(const InfoHistory& info) {
  refuse_thin_evidence(info);
  const InfoReply& reply = info.last();
  const double seconds = to_seconds(info.span());
  const auto growth_of = [&](std::string_view part) {
    return (reply.keyspace_total(part) - (info.replies.size() > 1 ? info.replies.front().keyspace_total(part) : 0)) /
           seconds;
  };
  Observation seen{.seconds = seconds,
                   .uptime = std::max(seconds, *reply.number("uptime_in_seconds")),
                   .reads = (info.rise("keyspace_hits") + info.rise("keyspace_misses")) / seconds,
                   .misses = info.rise("keyspace_misses") / seconds,
                   .evictions = info.rise("evicted_keys") / seconds,
                   .expiries = info.rise("expired_keys") / seconds,
                   .growth = growth_of("keys"),
                   .lasting_growth = growth_of("keys") - growth_of("expires"),
                   .keys = reply.keyspace_total("keys"),
                   .expires = std::min(reply.keyspace_total("expires"), reply.keyspace_total("keys")),
                   .uncounted_memory = reply.number("mem_not_counted_for_evict").value_or(0),
                   .fixed_memory = fixed_memory_of(
                       reply, info.facts.version != nullptr ? *info.facts.version : *sim::default_version)};
  seen.used_memory = *reply.number("used_memory") - seen.uncounted_memory;
  for (const std::string_view database : reply.databases())
    seen.mean_time_left += reply.part(database, "avg_ttl").value_or(0) / 1000 * *reply.part(database, "expires") /
                           std::max(1.0, seen.expires);
  seen.splits = splits_of(seen, info);
  return seen;
}

}  // namespace evictsim::scenarios::fitting
