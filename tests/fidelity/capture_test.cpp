#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <optional>
#include <set>

#include "live/connection.hpp"
#include "scenarios/runner.hpp"
#include "sim/random.hpp"
#include "tests/fidelity/servers.hpp"
#include "tests/support/program.hpp"

namespace evictsim::testing {
namespace {

constexpr Instant dump_time{25'800ms};
constexpr Instant capture_end = dump_time + 20s;

/// A cache-aside application: pages with a TTL and updates, profiles without one, carts that are hashes, and lookups
/// of things that do not exist. It reads on one connection and writes on another.
class Shop {
 public:
  explicit Shop(live::ServerProcess& server) : server_{server}, reader_{server}, writer_{server} {}

  void run_until(Instant end, const std::function<void(int commands)>& after_step = {}) {
    for (; now_ < end; now_ += 5ms) {
      server_.advance_to(now_);
      std::set<std::string> keys;
      while (keys.size() < 20) keys.insert(draw_key());
      for (const std::string& key : keys) reader_.send({key.starts_with("cart") ? "HGETALL" : "GET", key});
      int writes = 0;
      for (const std::string& key : keys) {
        const live::Reply reply = reader_.receive();
        if (reply.text.empty() && reply.elements.empty()) writes += fill(key);
      }
      writes += fill(fmt::format("page:{}", draw_rank(100'000)));
      for (int i = 0; i < writes; ++i) writer_.receive();
      if (after_step) after_step(static_cast<int>(keys.size()) + writes);
    }
  }

  live::Connection& client() { return writer_; }

 private:
  /// Close to Zipf's law with an exponent of 0.8.
  std::int64_t draw_rank(double keys) {
    return std::llround(keys * std::pow(static_cast<double>(random_() >> 11) * 0x1p-53, 5));
  }

  std::string draw_key() {
    const std::uint64_t kind = random_() % 100;
    if (kind < 60) return fmt::format("page:{}", draw_rank(100'000));
    if (kind < 85) return fmt::format("profile:{}", draw_rank(30'000));
    return kind < 95 ? fmt::format("cart:{}", draw_rank(5'000)) : fmt::format("profile:gone{}", draw_rank(500));
  }

  /// Returns how many commands it sent.
  int fill(const std::string& key) {
    if (key.starts_with("profile:gone")) return 0;
    const std::string value(100 + sim::seed_for(1, key) % 700, 'v');
    if (key.starts_with("page")) return writer_.send({"SET", key, value, "EX", "15"}), 1;
    if (key.starts_with("profile")) return writer_.send({"SET", key, value}), 1;
    writer_.send({"HSET", key, "first", value.substr(0, 40), "second", value.substr(0, 40)});
    writer_.send({"EXPIRE", key, "30"});
    return 2;
  }

  live::ServerProcess& server_;
  live::Connection reader_;
  live::Connection writer_;
  sim::Random random_{11};
  Instant now_;
};

/// The hit rate between the dump and the end, on a server that has `maxmemory` from the dump on.
double real_hit_rate(const std::string& maxmemory, const ScratchFolder* record_into) {
  live::ServerProcess server{
      {.binary = debian_server().binary, .settings = {{"maxmemory", "8mb"}, {"maxmemory-policy", "allkeys-lru"}}}};
  Shop shop{server};
  shop.run_until(dump_time - 2s);
  std::optional<live::Connection> monitor;
  if (record_into != nullptr) monitor.emplace(server).call({"MONITOR"});
  std::string capture;
  const auto record = [&](int commands) {
    for (int i = 0; i < commands && monitor; ++i) capture += monitor->receive().text + '\n';
  };
  shop.run_until(dump_time, record);
  const std::size_t before_dump = capture.size();
  shop.client().call({"CONFIG", "SET", "maxmemory", maxmemory});
  shop.client().call({"CONFIG", "RESETSTAT"});
  shop.client().call({"SAVE"});
  shop.run_until(capture_end, record);
  if (record_into != nullptr) {
    std::filesystem::copy_file(server.folder() / "dump.rdb", record_into->path_of("dump.rdb"));
    record_into->write("around.log", capture);
    record_into->write("after.log", capture.substr(before_dump));
  }
  const auto info = shop.client().info();
  REQUIRE(*info.number("evicted_keys") > 1000);
  return *info.number("keyspace_hits") / (*info.number("keyspace_hits") + *info.number("keyspace_misses"));
}

double predicted_hit_rate(const std::string& maxmemory, const ScratchFolder& folder, const char* capture) {
  scenarios::Scenario scenario;
  scenario.version = debian_server().version;
  scenario.allocator = debian_server().allocator;
  scenario.settings = {{.name = "maxmemory", .text = maxmemory}, {.name = "maxmemory-policy", .text = "allkeys-lru"}};
  scenario.trace = folder.path_of(capture);
  scenario.snapshot = folder.path_of("dump.rdb");
  return scenarios::run(scenario).outcome.totals.counters.hit_rate();
}

TEST_CASE("a dump and 20 seconds of MONITOR give the real hit rate within a point, at the recorded size and at half") {
  const ScratchFolder folder;
  for (const std::string maxmemory : {"8mb", "4mb"}) {
    const double real = real_hit_rate(maxmemory, maxmemory == "8mb" ? &folder : nullptr);
    for (const char* capture : {"after.log", "around.log"}) {
      const double predicted = predicted_hit_rate(maxmemory, folder, capture);
      MESSAGE(
          fmt::format("{} at {}: real {:.2f}%, predicted {:.2f}%", capture, maxmemory, 100 * real, 100 * predicted));
      CHECK(std::abs(predicted - real) < 0.01);
    }
  }
}

TEST_CASE("captured sorted sets take within 3% of their real memory, whatever their scores") {
  const ScratchFolder folder;
  for (const std::string_view score : {"7", "1700000000", "1700000000123", "0.25", "1700000000.015625"}) {
    live::ServerProcess server{{.binary = debian_server().binary}};
    live::Connection client{server};
    std::string capture;
    const auto fill = [&](int first_key, int end_key) {
      for (int key = first_key; key < end_key; ++key) {
        const std::string name = fmt::format("window:{}", key);
        const int members = 1 + key % 40;
        for (int number = 0; number < members; ++number) {
          const std::string member = fmt::format("call-{:03}", number);
          client.send({"ZADD", name, score, member});
          capture += fmt::format(R"(1700000000.0 [0 10.0.0.1:1] "ZADD" "{}" "{}" "{}")", name, score, member) + '\n';
        }
        for (int number = 0; number < members; ++number) client.receive();
      }
      scenarios::Scenario scenario{.version = debian_server().version, .allocator = debian_server().allocator};
      scenario.trace = folder.write("windows.log", capture);
      const Bytes predicted = scenarios::run(scenario).outcome.totals.gauges.used_memory();
      return std::pair{*client.info().number("used_memory"), static_cast<double>(predicted.count)};
    };
    const auto [real_before, predicted_before] = fill(0, 200);
    const auto [real, predicted] = fill(200, 3000);
    INFO("score ", score);
    CHECK(predicted - predicted_before == doctest::Approx(real - real_before).epsilon(0.03));
  }
}

TEST_CASE("a run from a dump, converted or not, simulates the release and the allocator that saved it") {
  live::ServerProcess server{{.binary = debian_server().binary}};
  live::Connection client{server};
  client.call({"EVAL", "for i = 1, 250000 do redis.call('SET', 'page:' .. (1e12 + i), 'abcdefghijklmnop') end", "0"});
  client.call({"SAVE"});
  const ScratchFolder folder;
  std::filesystem::copy_file(server.folder() / "dump.rdb", folder.path_of("dump.rdb"));
  REQUIRE(shell(folder, "evictsim convert dump.rdb -o dump.evt").status == 0);
  for (const char* input : {"--snapshot dump.rdb", "--trace dump.evt"}) {
    const Finished finished =
        shell(folder, fmt::format("evictsim run {} --duration 1s --format json | python3 -c "
                                  "'import json, sys; print(json.load(sys.stdin)[\"totals\"][\"used_memory\"])'",
                                  input));
    REQUIRE_MESSAGE(finished.status == 0, finished.err);
    CHECK(std::stod(finished.out) == doctest::Approx(*client.info().number("used_memory")).epsilon(0.03));
  }
}

}  // namespace
}  // namespace evictsim::testing
