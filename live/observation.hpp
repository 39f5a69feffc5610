#pragma once

#include <cstdint>

#include "sim/outcome.hpp"

namespace evictsim::live {

/// The figures that both a real server and the model can give. Counters run from time zero.
struct Observation {
  Instant time;
  std::int64_t keyspace_hits = 0;
  std::int64_t keyspace_misses = 0;
  std::int64_t evicted_keys = 0;
  std::int64_t expired_keys = 0;
  std::int64_t rejected_writes = 0;
  Duration expire_cycle_time{};
  Duration cpu{};  ///< Of the main thread.
  std::int64_t keys = 0;
  std::int64_t expires = 0;
  Bytes used_memory;

  [[nodiscard]] static Observation of(const sim::Reading& reading) {
    const sim::KeyCounters& counters = reading.counters;
    return {reading.time,
            counters.keyspace_hits,
            counters.keyspace_misses,
            counters.evicted_keys(),
            counters.expired_keys(),
            counters.rejected_writes,
            reading.server.expire_cycle_time,
            reading.server.total_cpu(),
            reading.gauges.keys,
            reading.gauges.expires,
            reading.gauges.used_memory()};
  }

  /// With the counters of `other` added, `times` over.
  [[nodiscard]] Observation plus(const Observation& other, std::int64_t times = 1) const {
    Observation sum = *this;
    for (const auto counter : {&Observation::keyspace_hits, &Observation::keyspace_misses, &Observation::evicted_keys,
                               &Observation::expired_keys, &Observation::rejected_writes})
      sum.*counter += other.*counter * times;
    for (const auto span : {&Observation::expire_cycle_time, &Observation::cpu}) sum.*span += other.*span * times;
    return sum;
  }
  [[nodiscard]] Observation since(const Observation& earlier) const { return plus(earlier, -1); }

  [[nodiscard]] std::int64_t reads() const { return keyspace_hits + keyspace_misses; }
  [[nodiscard]] double hit_rate() const {
    return sim::KeyCounters{.keyspace_hits = keyspace_hits, .keyspace_misses = keyspace_misses}.hit_rate();
  }
};

}  // namespace evictsim::live
