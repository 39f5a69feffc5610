#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/request.hpp"
#include "workloads/request_source.hpp"
#include "workloads/traces/spread.hpp"

namespace evictsim::workloads {

/// Keys that were each requested about equally often.
struct FrequencyBand {
  double keys = 0;
  double requests = 0;  ///< Of all of them together.
};

/// The whole of a trace, or one family of it. Figures per key come from a sample of the keys in a large trace.
struct TrafficStatistics {
  std::string name;
  std::int64_t requests = 0;
  std::array<std::int64_t, sim::command_count> commands{};  ///< By sim::Command.
  std::int64_t filling_reads = 0;                           ///< The gets that are cache-aside.
  Instant first;
  Instant last;
  double rate = 0;       ///< Per second of the whole trace.
  double peak_rate = 0;  ///< In the busiest second.

  double distinct_keys = 0;
  double keys_requested_once = 0;
  std::vector<FrequencyBand> frequencies;  ///< From the hottest keys down; bands are at most 1/16 wide.
  std::optional<double> zipf_exponent;     ///< The slope of frequency against rank, if enough keys repeat to tell.
  double top_percent_share = 0;            ///< Of the requests, to the hottest 1% of the distinct keys.

  sim::ValueType type = sim::ValueType::string;  ///< The most common.
  Spread key_bytes;                              ///< Over keys.
  Spread value_bytes;                            ///< Over keys with a known size; per element in a collection.
  Spread elements;                               ///< Over collections.
  Spread field_bytes;                            ///< Over hashes.
  Spread ttl_seconds;                            ///< Over the writes and fills that have a TTL.
  double no_ttl_share = 0;                       ///< Of the writes and fills.

  /// Bytes of keys and values, without the server's overhead, if nothing ever left.
  Bytes working_set;
  double working_set_keys = 0;
  /// The most that were alive at once, given TTLs and deletions.
  Bytes peak_live_set;
  double peak_live_keys = 0;
};

struct TraceStatistics {
  Duration span{};
  Duration unix_time_at_zero{};
  double sampled_share = 1;  ///< Of the keys, in the most thinly sampled family.
  TrafficStatistics total;
  std::vector<TrafficStatistics> families;  ///< Those with requests, in the order of their numbers.
  std::vector<std::string> notes;           ///< The source's.
};

/// Reads the source to its end, in bounded memory.
[[nodiscard]] TraceStatistics measure_trace(RequestSource& source);

}  // namespace evictsim::workloads
