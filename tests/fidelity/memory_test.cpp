#include <doctest/doctest.h>

#include "live/replay.hpp"
#include "sim/simulation.hpp"
#include "tests/fidelity/servers.hpp"

namespace evictsim::testing {
namespace {

/// Writes the same keys to a real server and to the model, and empties both for the next case.
class Scales {
 public:
  explicit Scales(const RealServer& server) : real_{server.binary, setup_for(server)}, model_{setup_for(server)} {}

  /// How far the model's rise in used_memory is from the real one, as `keys` keys each get `request`, `times` over.
  double error(std::int64_t keys, sim::Request request, std::int64_t times = 1) {
    // Both readings follow a pause, in which rehashing ends and the client's buffers shrink.
    now_ += turn / 3;
    const Bytes real_before = real_.read(now_).used_memory;
    const Bytes model_before = model_.read(now_).gauges.used_memory();
    std::vector<sim::Request> all;
    request.at = now_;
    for (std::int64_t sent = 0; sent < keys * times; ++sent) {
      request.key = sim::KeyId(sent % keys);
      all.push_back(request);
    }
    real_.serve(all);
    model_.serve(all);
    now_ += turn / 3;
    const Bytes real_rise = real_.read(now_).used_memory - real_before;
    const Bytes model_rise = model_.read(now_).gauges.used_memory() - model_before;
    now_ += turn / 3;
    return std::abs(static_cast<double>(model_rise.count) / static_cast<double>(real_rise.count) - 1);
  }

 private:
  static constexpr Duration turn = 18s;

  static sim::Setup setup_for(const RealServer& server) {
    sim::Setup setup{.version = server.version, .allocator = server.allocator};
    setup.config.latency_tracking = !server.version->has_latency_tracking;
    setup.config.lazyfree_lazy_user_flush = false;
    for (int turns = 1; turns < 50; ++turns) setup.events.push_back({time_zero + turn * turns, sim::Flush{}});
    return setup;
  }

  live::Replay real_;
  sim::Simulation model_;
  Instant now_;
};

}  // namespace

TEST_CASE("a string key takes within 1% of the bytes that it takes on a real server") {
  using enum sim::ValueType;
  constexpr std::array<std::pair<std::uint16_t, sim::ValueShape>, 8> shapes{{{16, {.value_bytes = 7, .type = integer}},
                                                                             {16, {.type = small_integer}},
                                                                             {16, {20}},
                                                                             {16, {44}},
                                                                             {16, {100}},
                                                                             {40, {10}},
                                                                             {40, {300}},
                                                                             {130, {30}}}};
  for (const RealServer& server : real_servers()) {
    Scales scales{server};
    for (const auto& shape : shapes)
      for (const Duration ttl : {0h, 1h}) {
        INFO(server.version->name, ", key ", shape.first, ", value ", shape.second.value_bytes, ", TTL ", ttl / 1s);
        const sim::Request write{
            .ttl = ttl, .value = shape.second, .key_bytes = shape.first, .command = sim::Command::set};
        CHECK(scales.error(12'500, write) < 0.01);
      }
  }
}

TEST_CASE("a dump leaves the tables as on a real server: presized, half moved, or held back by maxmemory") {
  // Just past a doubling of both tables, whose arrays are then a tenth of the memory or more.
  std::vector<sim::StoredKey> keys(75'000, {.value = {.value_bytes = 10}, .key_bytes = 12});
  for (std::size_t number = 0; number < keys.size(); ++number) {
    keys[number].key = sim::KeyId{number};
    if (number % 2 == 0) keys[number].deadline = time_zero + 1h;
  }
  for (const RealServer& server : real_servers())
    for (const Bytes limit : {Bytes{}, mebibytes(6)}) {
      INFO(server.version->name, ", maxmemory ", limit.count);
      sim::Setup setup{.version = server.version, .allocator = server.allocator};
      setup.config.maxmemory = limit;
      setup.config.activerehashing = false;
      sim::Simulation model{setup};
      model.load(keys);
      const Bytes real = live::Replay{server.binary, setup, keys}.read(time_zero + 10s).used_memory;
      const Bytes predicted = model.read(time_zero + 10s).gauges.used_memory();
      CHECK(static_cast<double>(predicted.count) == doctest::Approx(static_cast<double>(real.count)).epsilon(0.02));
    }
}

TEST_CASE("the command behind each event takes memory for its latency histogram, once, as on a real server") {
  for (const RealServer& server : real_servers()) {
    sim::Setup setup{.version = server.version, .allocator = server.allocator};
    sim::Config changed = setup.config;
    changed.lfu_log_factor = 1;
    for (const Instant at : {time_zero + 10s, time_zero + 14s})
      setup.events.append_range(std::array<sim::Event, 4>{
          {{at, sim::ChangeSettings{changed}}, {at, sim::Flush{}}, {at, sim::ScanSweep{}}, {at, sim::Fork{1s}}}});
    live::Replay real{server.binary, setup};
    sim::Simulation model{setup};
    const auto gap_at = [&](Instant time) {
      return real.read(time).used_memory - model.read(time).gauges.used_memory();
    };
    gap_at(time_zero + 1s);  // The first INFO has a histogram too.
    const Bytes before = gap_at(time_zero + 9s);
    INFO(server.version->name);
    CHECK(std::abs((gap_at(time_zero + 30s) - before).count) < sim::latency_histogram_bytes.count / 2);
  }
}

TEST_CASE("a collection in use takes within 5% of the bytes that it takes on a real server") {
  using enum sim::ValueType;
  for (const RealServer& server : real_servers()) {
    Scales scales{server};
    for (const sim::ValueType type : {hash, list, set, integer_set, sorted_set})
      for (const auto& size : {std::pair{5U, 20U}, {100U, 20U}, {30U, 150U}, {700U, 10U}, {4000U, 20U}}) {
        INFO(server.version->name, ", type ", int(type), ", ", size.first, " elements of ", size.second, " bytes");
        // Only commands on its members finish the rehash of a collection's own table, and free the old array.
        const sim::Request request{.value = {type == integer_set ? 4 : size.second, size.first, 10, type},
                                   .key_bytes = 16,
                                   .command = sim::Command::update};
        const bool has_table = type != list && (type != integer_set || size.first > 512);
        // Small collections come in numbers that dwarf the client's own buffers.
        const std::int64_t elements = !has_table ? 200'000 : size.first < 700 ? 48'000 : 24'000;
        CHECK(scales.error(elements / size.first, request, has_table ? 8 + size.first / 2 : 1) < 0.05);
      }
  }
}

TEST_CASE("a collection that is written once keeps its table's old array, as on a real server") {
  using enum sim::ValueType;
  for (const RealServer& server : real_servers()) {
    Scales scales{server};
    for (const sim::ValueType type : {hash, set, sorted_set})
      // Just past a doubling of a chained table or of a bucketed one, and with short members or with long.
      for (const auto& size : {std::pair{18U, 70U}, {58U, 70U}, {140U, 10U}, {270U, 10U}, {460U, 10U}, {1100U, 10U}}) {
        INFO(server.version->name, ", type ", int(type), ", ", size.first, " elements of ", size.second, " bytes");
        const sim::Request write{
            .value = {size.second, size.first, 10, type}, .key_bytes = 16, .command = sim::Command::set};
        CHECK(scales.error(24'000 / size.first, write) < 0.05);
      }
  }
}

TEST_CASE("a string that grows by APPEND takes within 5% of the bytes that it takes on a real server") {
  for (const RealServer& server : real_servers()) {
    Scales scales{server};
    for (const int appends : {2, 7, 40}) {
      INFO(server.version->name, ", ", appends, " appends");
      const sim::Request append{.value = {30}, .key_bytes = 16, .command = sim::Command::append};
      CHECK(scales.error(8000 / appends, append, appends) < 0.05);
    }
  }
}

}  // namespace evictsim::testing
