#include "tests/fidelity/servers.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cstdlib>

#include "live/identity.hpp"

namespace evictsim::testing {
namespace {

RealServer installed(const sim::Version& version, const std::filesystem::path& binary) {
  return {&version, live::identify(binary).allocator, binary};
}

std::vector<RealServer> find_real_servers() {
  const char* folder = std::getenv("EVICTSIM_SERVERS");
  std::vector<RealServer> servers;
  for (const sim::Version& version : sim::versions) {
    const std::string_view product = version.name.substr(0, version.name.find('-'));
    const std::string binary = fmt::format("{}/bin/{}-server", version.name, product);
    if (&version == debian_server().version)
      servers.push_back(debian_server());
    else if (folder != nullptr && exists(std::filesystem::path{folder} / binary))
      servers.push_back(installed(version, std::filesystem::path{folder} / binary));
    else
      fmt::print("SKIPPED on {}: there is no $EVICTSIM_SERVERS/{}\n", version.name, binary);
  }
  return servers;
}

}  // namespace

const RealServer& debian_server() {
  static const RealServer server{sim::find_version("redis-7.0"), sim::Allocator::jemalloc_system,
                                 "/usr/bin/redis-check-rdb"};
  REQUIRE_MESSAGE(exists(server.binary), "the fidelity tests need Debian 12's redis-tools package");
  return server;
}

const std::vector<RealServer>& real_servers() {
  static const std::vector<RealServer> servers = find_real_servers();
  return servers;
}

}  // namespace evictsim::testing
