#pragma once

#include <cstdint>
#include <memory>

#include "scenarios/result.hpp"
#include "workloads/request_source.hpp"

// Where keys are too few to be sampled, each is asked for so often that a share of the time will do. An abridged run
// goes through the whole schedule `speed` times as fast, yet at the real rates and TTLs: a server's clocks tick in real
// seconds, and slower traffic would make its policy look sharper than it is.
namespace evictsim::scenarios {

/// Shortens the run, its warm-up and all that it schedules. A trace must be abridged as well.
void abridge(Scenario& scenario, std::int64_t speed);

/// The result of an abridged run, with the counts and the length of the whole. Any other stays as it is.
[[nodiscard]] Result extended(Result result);

/// One stretch of requests in every `speed`, each kept in its order, with the gaps closed. Flushes and the first
/// few requests to each key are kept too.
[[nodiscard]] std::unique_ptr<workloads::RequestSource> abridged(std::unique_ptr<workloads::RequestSource> source,
                                                                 std::int64_t speed);

}  // namespace evictsim::scenarios
