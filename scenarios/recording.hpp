#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "scenarios/packed_requests.hpp"
#include "scenarios/runner.hpp"
#include "scenarios/sampling.hpp"
#include "workloads/request_source.hpp"

namespace evictsim::scenarios {

/// A source, and what to correct once it has been read.
struct Feed {
  std::unique_ptr<workloads::RequestSource> source;
  Ledgers ledgers;
  std::uint64_t salt = 0;  ///< Of the KeySample that chose the recorded keys.
};

/// All that a feed gave, held in memory so that many runs can replay it.
struct Recording {
  std::vector<sim::StoredKey> stored_keys;
  std::vector<PackedRequests> blocks;
  std::int64_t requests = 0;
  Instant last_request;
  std::vector<std::string> family_names;
  std::vector<std::string> notes;
  Duration unix_time_at_zero{};
  std::int64_t sampling = 1;
  std::uint64_t salt = 0;
  Ledgers ledgers;
};

/// Whenever it would hold more than `most_requests`, it keeps half of the keys from then on.
/// Throws workloads::InputError if it would take over half of the machine's memory.
[[nodiscard]] std::shared_ptr<const Recording> record(Feed feed, std::int64_t sampling, const Progress& progress,
                                                      std::int64_t most_requests = INT64_MAX);

[[nodiscard]] Feed replay(const std::shared_ptr<const Recording>& recording);

}  // namespace evictsim::scenarios
