#pragma once

#include <functional>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "sim/simulation.hpp"

// Incidents from the redis/redis tracker, each reproduced once on real servers. The tests hold the model to the counts
// measured there. Times were measured on other hardware, so they are held to the right order only.
namespace evictsim::testing {

using NamedSettings = std::initializer_list<std::pair<std::string_view, std::string_view>>;

/// A server with its default cost table.
[[nodiscard]] sim::Setup server_with(std::string_view version, NamedSettings settings = {});

/// Keys of 20 bytes, numbered within their family.
struct Keys {
  std::uint16_t family = 0;
  std::int64_t count = 0;
  Duration ttl{};
  sim::ValueShape value{.value_bytes = 100};
  std::int64_t first = 0;
  std::uint8_t database = 0;

  [[nodiscard]] sim::KeyId id(std::int64_t number) const { return sim::KeyId((std::int64_t{family} << 40) + number); }
};

/// One client, sending as fast as a script does.
class Script {
 public:
  explicit Script(const sim::Setup& setup) : simulation_{setup} {}

  void write(const Keys& keys) { send(sim::Command::set, keys); }
  void read(const Keys& keys) { send(sim::Command::get, keys); }
  /// Writes the keys with one deadline.
  void write_until(const Keys& keys, Instant deadline) { send(sim::Command::set, keys, deadline); }
  void wait_until(Instant time) { now_ = time; }

  [[nodiscard]] sim::Reading info() { return simulation_.read(now_); }
  [[nodiscard]] std::optional<sim::KeyState> inspect(sim::KeyId key) const { return simulation_.inspect(key); }
  [[nodiscard]] sim::Outcome finish() { return simulation_.finish(now_); }
  /// Keeps asking until `time`, as a probe of latency does, and sums up.
  [[nodiscard]] sim::Summary probe_until(Instant time);

 private:
  void send(sim::Command command, const Keys& keys, std::optional<Instant> deadline = {});

  sim::Simulation simulation_;
  Instant now_;
};

/// When a loaded server's limit is set.
inline constexpr Instant limit_set_at = time_zero + 10s;

/// Runs `load`, waits until `limit_set_at`, and sets maxmemory to a share of the used_memory that INFO then shows.
[[nodiscard]] Script loaded_to_the_limit(sim::Setup setup, const std::function<void(Script&)>& load, double share = 1);

[[nodiscard]] bool is_of_the_order_of(Duration predicted, Duration measured);

}  // namespace evictsim::testing
