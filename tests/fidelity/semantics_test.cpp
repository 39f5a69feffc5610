// Where the server samples nothing, the model must agree with it exactly.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include "live/replay.hpp"
#include "sim/random.hpp"
#include "sim/simulation.hpp"
#include "tests/fidelity/servers.hpp"

namespace evictsim::testing {
namespace {

using sim::Command;
using sim::ValueType;

constexpr std::uint64_t keys_in_play = 16;
constexpr std::uint16_t played_key_bytes = 12;
/// Requests come a step apart and deadlines fall halfway between two, so no outcome hangs on a millisecond.
constexpr Duration step = 400ms;

sim::Request draw_request(sim::Random& random, Instant at, const sim::Version& version) {
  constexpr std::array commands{Command::get,    Command::get,    Command::peek,   Command::set,    Command::set,
                                Command::update, Command::append, Command::append, Command::pop,    Command::trim,
                                Command::del,    Command::unlink, Command::expire, Command::persist};
  const std::uint64_t key = random() % keys_in_play;
  sim::Request request{.at = at,
                       .key = sim::KeyId{key},
                       .value = {.value_bytes = 8,
                                 .elements = static_cast<std::uint32_t>(1 + random() % 3),
                                 .field_bytes = 4,
                                 .type = static_cast<ValueType>(key % 8)},
                       .key_bytes = played_key_bytes,
                       .database = static_cast<std::uint8_t>(random() % 2),
                       .command = commands[random() % commands.size()]};
  if (random() % 2 == 0 || request.command == Command::expire) request.ttl = step * (random() % 80) + step / 2;
  request.fixed_deadline = request.ttl > 0s && random() % 4 == 0;
  if (request.command == Command::expire && random() % 6 == 0) request.ttl = -step / 2;
  request.fill = request.command == Command::get && random() % 2 == 0;
  if (request.command == Command::set && !sim::is_collection(request.value.type)) {
    request.condition = static_cast<sim::Condition>(random() % 3);
    request.keep_ttl = request.ttl == 0s && version.has_expire_effort && random() % 3 == 0;  // Both came with 6.0.
  }
  return request;
}

/// The model takes every write for a modification, which LRM stamps; these stand-ins can leave the value as it was.
bool may_change_nothing(const sim::Request& request) {
  const ValueType type = request.value.type;
  if (request.command == Command::trim) return type != ValueType::list;
  return request.command == Command::update && type != ValueType::hash && type != ValueType::list;
}

/// A dead key may or may not have been reclaimed yet, so it counts as expired either way and no longer as resident.
std::string exact_counts(const live::Observation& seen, const live::Observation& before) {
  return fmt::format("{} hits, {} misses, {} keys, {} with a TTL", seen.since(before).keyspace_hits,
                     seen.since(before).keyspace_misses, seen.expired_keys + seen.keys,
                     seen.expired_keys + seen.expires);
}

void compare_keys(live::Replay& real, const sim::Simulation& model, Instant now) {
  for (std::uint64_t key = 0; key < 2 * keys_in_play; ++key) {
    CAPTURE(key);
    const sim::KeyId id{key % keys_in_play};
    const auto database = static_cast<std::uint8_t>(key / keys_in_play);
    auto predicted = model.inspect(id, database);
    if (predicted && predicted->deadline.value_or(never) < now) predicted.reset();
    const auto found = real.inspect(id, played_key_bytes, database);
    REQUIRE(found.has_value() == predicted.has_value());
    if (!found) continue;
    REQUIRE(found->deadline.has_value() == predicted->deadline.has_value());
    if (found->deadline) CHECK(std::chrono::abs(*found->deadline - *predicted->deadline) < step / 4);
    if (found->lfu_counter)
      CHECK(*found->lfu_counter == *predicted->lfu_counter);
    else
      CHECK(found->idle / 1s == predicted->idle / 1s);
  }
}

void play_random_commands(const RealServer& server, std::string_view policy, std::uint64_t seed) {
  INFO(server.version->name, ", ", policy, ", seed ", seed);
  // Requests keep clear of whole seconds, when the server's clocks turn.
  sim::Setup setup{
      .version = server.version, .allocator = server.allocator, .unix_time_at_zero = 1'800'000'000s + 150ms};
  sim::apply_setting(setup.config, *server.version, "maxmemory-policy", policy);
  setup.config.maxmemory = gibibytes(1);
  setup.config.lfu_log_factor = 0;  // Every touch then counts.
  live::Replay real{server.binary, setup};
  sim::Simulation model{setup};

  sim::Random random{seed};
  Instant now = time_zero;
  for (int round = 0; round < 8; ++round) {
    // Inspecting counts as reading on the real server alone, so each round's reads start afresh.
    const live::Observation real_before = real.read(now);
    const live::Observation model_before = live::Observation::of(model.read(now));
    for (int count = 0; count < 60; ++count) {
      const std::array request{draw_request(random, now += step, *server.version)};
      if (policy.ends_with("lrm") && may_change_nothing(request[0])) continue;
      real.serve(request);
      model.serve(request);
    }
    now += step;
    CAPTURE(round);
    REQUIRE(exact_counts(real.read(now), real_before) ==
            exact_counts(live::Observation::of(model.read(now)), model_before));
    compare_keys(real, model, now);
  }
}

}  // namespace

TEST_CASE("random commands leave the same counters, keys, deadlines and stamps as on a real server") {
  for (const RealServer& server : real_servers())
    for (const std::string_view name : {"allkeys-lru", "allkeys-lfu", "allkeys-lrm"})
      if (server.version->has_lrm || name != "allkeys-lrm")
        play_random_commands(server, name, sim::seed_for(1, server.version->name));
}

}  // namespace evictsim::testing
