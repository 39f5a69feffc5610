#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "sim/versions.hpp"

namespace evictsim::testing {

struct RealServer {
  const sim::Version* version;
  sim::Allocator allocator;
  std::filesystem::path binary;
};

/// Debian's Redis 7.0, from its redis-tools package. The test fails if that is not installed.
[[nodiscard]] const RealServer& debian_server();

/// Debian's, and each VERSION/bin/redis-server or valkey-server in the folder that EVICTSIM_SERVERS names.
/// Each one missing is reported once as skipped.
[[nodiscard]] const std::vector<RealServer>& real_servers();

}  // namespace evictsim::testing
