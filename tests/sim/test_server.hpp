#pragma once

#include <initializer_list>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/simulation.hpp"

namespace evictsim::testing {

using Settings = std::initializer_list<std::pair<std::string_view, std::string_view>>;

/// Work takes no time unless the test prices it.
inline sim::Setup setup_for(std::string_view version, Settings settings = {}) {
  sim::Setup setup{.version = sim::find_version(version)};
  for (const auto& [name, text] : settings) sim::apply_setting(setup.config, *setup.version, name, text);
  return setup;
}

struct Write {
  Duration ttl{};
  sim::ValueShape value{.value_bytes = 100};
  std::uint16_t key_bytes = 20;
  std::uint16_t family = 0;
  std::uint8_t database = 0;
};

inline sim::Request request_for(sim::Command command, std::uint64_t key, const Write& write = {}) {
  return sim::Request{.at = time_zero,
                      .key = sim::KeyId{key},
                      .ttl = write.ttl,
                      .value = write.value,
                      .key_bytes = write.key_bytes,
                      .family = write.family,
                      .slot = static_cast<std::uint16_t>(key * 7919 % sim::cluster_slots),
                      .database = write.database,
                      .command = command};
}

/// A simulated server that a test talks to, command by command.
class TestServer {
 public:
  explicit TestServer(sim::Setup setup) : simulation_{std::move(setup)} {}
  explicit TestServer(std::string_view version, Settings settings = {}) : TestServer{setup_for(version, settings)} {}

  void advance(Duration time) { now_ += time; }
  [[nodiscard]] Instant now() const { return now_; }

  void send(sim::Request request) {
    request.at = now_;
    waiting_.push_back(request);
  }
  void send(sim::Command command, std::uint64_t key, const Write& write = {}) {
    send(request_for(command, key, write));
  }
  void set(std::uint64_t key, const Write& write = {}) { send(sim::Command::set, key, write); }
  void set_range(std::uint64_t first, std::uint64_t count, const Write& write = {}) {
    for (std::uint64_t key = first; key < first + count; ++key) set(key, write);
  }
  void read_through(std::uint64_t key, const Write& write = {}) {
    sim::Request request = request_for(sim::Command::get, key, write);
    request.fill = true;
    send(request);
  }
  /// Whether it hit.
  bool get(std::uint64_t key) {
    const std::int64_t hits = info().counters.keyspace_hits;
    send(sim::Command::get, key);
    return info().counters.keyspace_hits > hits;
  }

  sim::Reading info() { return simulation().read(now_); }
  std::optional<sim::KeyState> inspect(std::uint64_t key) { return simulation().inspect(sim::KeyId{key}); }
  sim::Outcome finish() { return simulation().finish(now_); }

  sim::Simulation& simulation() {
    simulation_.serve(waiting_);
    waiting_.clear();
    return simulation_;
  }

 private:
  sim::Simulation simulation_;
  std::vector<sim::Request> waiting_;
  Instant now_;
};

}  // namespace evictsim::testing
