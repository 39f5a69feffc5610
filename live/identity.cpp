#include "live/identity.hpp"

#include "live/connection.hpp"
#include "workloads/server_files/server_facts.hpp"

namespace evictsim::live {

Identity identify(const std::filesystem::path& binary) {
  ServerProcess server{{.binary = binary}};
  Connection client{server};
  const workloads::InfoReply info = client.info();

  // Valkey also states the Redis release that it is compatible with.
  const bool is_valkey = !info.text("valkey_version").empty();
  const std::string release{info.text(is_valkey ? "valkey_version" : "redis_version")};
  workloads::ServerFacts facts{.origin = binary};
  facts.set_release(is_valkey, release);

  // INFO names both builds of jemalloc alike. The bundled one has size classes 8 bytes apart.
  sim::Allocator allocator = sim::Allocator::libc;
  if (info.text("mem_allocator").starts_with("jemalloc")) {
    const bool bundled = client.call({"MEMORY", "MALLOC-STATS"}).text.contains("Quantum size: 8");
    allocator = bundled ? sim::Allocator::jemalloc : sim::Allocator::jemalloc_system;
  }
  return {binary, (is_valkey ? "Valkey " : "Redis ") + release, facts.version, allocator, facts.notes};
}

}  // namespace evictsim::live
