#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <functional>
#include <ranges>
#include <utility>

#include "live/connection.hpp"
#include "sim/random.hpp"
#include "tests/fidelity/servers.hpp"
#include "workloads/dumps/dump_statistics.hpp"
#include "workloads/server_files/config_file.hpp"

namespace evictsim::testing {
namespace {

using workloads::DumpType;

/// Writes keys of one kind. Lengths are drawn evenly from a range, so that they cross the allocator's classes.
struct DumpFilling {
  std::string_view name;
  std::string_view command;
  int keys;
  int least_elements, most_elements;
  int least_bytes, most_bytes;  ///< Zero for integers.
};

constexpr std::array dump_fillings{
    DumpFilling{"strings", "SET", 6000, 1, 1, 1, 600},
    DumpFilling{"integers", "SET", 40'000, 1, 1, 0, 0},
    DumpFilling{"packed hashes", "HSET", 4000, 2, 12, 3, 40},
    DumpFilling{"hashes of integers", "HSET", 4000, 10, 10, 0, 0},
    DumpFilling{"hashes with a long value", "HSET", 6000, 4, 12, 3, 120},
    DumpFilling{"one big hash", "HSET", 1, 20'000, 20'000, 1, 150},
    DumpFilling{"short lists", "RPUSH", 3000, 1, 20, 5, 60},
    DumpFilling{"long lists", "RPUSH", 5, 8000, 12'000, 10, 60},
    DumpFilling{"sets of integers", "SADD", 12'000, 5, 60, 0, 0},
    DumpFilling{"sets", "SADD", 1200, 10, 300, 12, 40},
    DumpFilling{"sorted sets", "ZADD", 800, 10, 250, 12, 40},
    DumpFilling{"streams", "XADD", 20, 500, 500, 60, 160},
};

/// Returns the number of elements.
std::int64_t write_filling(live::Connection& client, const DumpFilling& filling) {
  std::uint64_t state = 0;
  const auto draw = [&](int least, int most) {
    return least + static_cast<int>(sim::scramble(++state) % (most - least + 1));
  };
  std::int64_t elements = 0;
  int unanswered = 0;
  const auto send = [&](const std::vector<std::string>& words) {
    client.send(std::vector<std::string_view>{std::from_range, words});
    if (++unanswered < 200) return;
    for (; unanswered > 0; --unanswered) client.receive();
  };
  for (int key = 0; key < filling.keys; ++key) {
    const std::vector<std::string> start{std::string{filling.command}, fmt::format("item:{}", key)};
    std::vector<std::string> words = start;
    for (int left = draw(filling.least_elements, filling.most_elements); left > 0; --left, ++elements) {
      if (filling.command == "XADD") words.emplace_back("*");
      // With the same members in every key, all of their tables would collide alike, as the hash seed has it.
      if (filling.command == "HSET") words.push_back(fmt::format("f{:04}{}", key, left));
      if (filling.command == "XADD") words.push_back(fmt::format("field{}", left));
      if (filling.command == "ZADD") words.push_back(std::to_string(1'700'000'000 + left));
      words.push_back(
          filling.most_bytes == 0
              ? std::to_string(left * 1000 + draw(0, 999) * (filling.command == "SET" ? 100 : 1))
              : fmt::format("v{:x<{}}", left * 1000 + key % 1000, draw(filling.least_bytes, filling.most_bytes)));
      if (filling.command == "XADD" || left == 1) send(std::exchange(words, start));
    }
    if (key % 3 == 1) send({"EXPIRE", start[1], "86400"});
  }
  for (; unanswered > 0; --unanswered) client.receive();
  return elements;
}

void for_each_dump_entry(const live::ServerProcess& server,
                         const std::function<void(const workloads::DumpEntry&, const sim::StoredKey&)>& visit) {
  workloads::Keys keys;
  workloads::DumpReader dump{workloads::InputFile{server.folder() / "dump.rdb"}, keys};
  for (auto batch = dump.next_batch(); !batch.empty(); batch = dump.next_batch())
    for (const auto& [entry, key] : std::views::zip(dump.entries(), batch)) visit(entry, key);
  CHECK(dump.metadata().checksum_verified);
}

}  // namespace

TEST_CASE("a dump gives its keys and elements, and the memory of a server that loads it within 3%") {
  for (const RealServer& real : real_servers()) {
    live::ServerProcess writer{{.binary = real.binary}};
    live::Connection client{writer};
    double worst = 0;
    for (const DumpFilling& filling : dump_fillings) {
      INFO(real.version->name, ": ", filling.name);
      client.call({"FLUSHALL"});
      const std::int64_t written = write_filling(client, filling);
      client.call({"SAVE"});
      const std::filesystem::path path = writer.folder() / "dump.rdb";
      live::ServerProcess loader{{.binary = real.binary, .prepare = [&](const auto& folder) { copy(path, folder); }}};
      // A new client's buffers take a while to shrink to those of the steady one that the prediction counts.
      live::Connection monitor{loader};
      double loaded = 0;
      for (const Duration at : {1s, 4s, 7s}) {
        loader.advance_to(time_zero + at);
        loaded = *monitor.info().number("used_memory");
      }

      workloads::Keys keys;
      workloads::DumpReader dump{workloads::InputFile{path}, keys};
      CHECK(dump.facts().version == real.version);
      std::int64_t elements = 0;
      const auto statistics =
          measure_dump(dump, *real.version, default_config(*real.version), {&real.allocator, 1}, [&](auto) {
            for (const workloads::DumpEntry& entry : dump.entries()) elements += entry.elements;
          });
      CHECK(statistics.memory.total.all.keys == filling.keys);
      CHECK(statistics.time_left.count() == (filling.keys + 1) / 3);
      CHECK(elements == written);
      const double error = std::abs(static_cast<double>(statistics.memory.used_memory.count) / loaded - 1);
      CAPTURE(statistics.memory.used_memory.count);
      CHECK(error < 0.03);
      worst = std::max(worst, error);
    }
    MESSAGE(fmt::format("{}: memory is off by at most {:.1f}%", real.version->name, 100 * worst));
  }
}

TEST_CASE("a dump gives idle times under LRU, counters under LFU, and deadlines from when it was saved") {
  for (const RealServer& real : real_servers()) {
    CAPTURE(real.version->name);
    live::ServerProcess server{{.binary = real.binary, .settings = {{"maxmemory-policy", "allkeys-lru"}}}};
    live::Connection client{server};
    server.advance_to(time_zero + 500ms);
    client.call({"SELECT", "5"});
    client.call({"SET", std::string(100, 'k'), "value", "EX", "100"});
    server.advance_to(time_zero + 30'500ms);
    client.call({"SAVE"});
    for_each_dump_entry(server, [](const workloads::DumpEntry& entry, const sim::StoredKey& key) {
      CHECK(entry.key == std::string(100, 'k'));
      CHECK(key.database == 5);
      CHECK(key.idle == 30s);
      CHECK(to_seconds(*key.deadline) == doctest::Approx(70.5).epsilon(0.005));
    });

    client.call({"CONFIG", "SET", "maxmemory-policy", "allkeys-lfu"});
    client.call({"FLUSHALL"});
    client.call({"SET", "key", "value"});
    client.call({"GET", "key"});
    client.call({"SAVE"});
    for_each_dump_entry(server, [](const auto& /*entry*/, const sim::StoredKey& key) { CHECK(key.lfu_counter == 6); });
  }
}

TEST_CASE("whatever else a server can store is stepped over") {
  const std::vector<std::vector<std::string_view>> commands{
      {"XADD", "stream", "1-1", "a", "1"},
      {"XADD", "stream", "2-1", "b", "2"},
      {"XGROUP", "CREATE", "stream", "group", "0"},
      {"XREADGROUP", "GROUP", "group", "consumer", "STREAMS", "stream", ">"},
      {"XNACK", "stream", "group", "FAIL", "IDS", "1", "1-1"},
      {"XADD", "stream", "IDMP", "producer", "id", "*", "c", "3"},
      {"HSET", "packed", "a", "1", "b", "2"},
      {"HEXPIRE", "packed", "100", "FIELDS", "1", "a"},
      {"CONFIG", "SET", "hash-max-ziplist-entries", "0"},
      {"HSET", "table", "a", "1", "b", "2"},
      {"HEXPIRE", "table", "100", "FIELDS", "1", "a"},
      {"ARINSERT", "array", "text", "1", "2.5", "a text that is too long for its slot"},
      {"VADD", "vectors", "VALUES", "2", "1", "0", "point"},
      {"FUNCTION", "LOAD", "#!lua name=library\nredis.register_function('one', function() return 1 end)"},
  };
  for (const RealServer& real : real_servers()) {
    CAPTURE(real.version->name);
    live::ServerProcess server{{.binary = real.binary}};
    live::Connection client{server};
    for (const auto& command : commands) client.send(command), client.receive();  // Older servers refuse some.
    client.call({"SAVE"});
    std::int64_t keys = 0;
    for_each_dump_entry(server, [&](const workloads::DumpEntry& entry, const auto& /*key*/) {
      ++keys;
      if (entry.type == DumpType::hash) CHECK(entry.elements == 2);
      if (entry.type == DumpType::array) CHECK(entry.elements == 4);
      if (entry.type == DumpType::stream) CHECK(entry.elements == client.call({"XLEN", "stream"}).integer);
    });
    CHECK(keys == client.call({"DBSIZE"}).integer);
  }
}

TEST_CASE("a server's own INFO and CONFIG GET give its version and its settings") {
  for (const RealServer& real : real_servers()) {
    CAPTURE(real.version->name);
    live::ServerProcess server{{.binary = real.binary, .settings = {{"maxmemory", "1g"}, {"hz", "25"}}}};
    live::Connection client{server};
    std::string listed;
    std::string as_directives;
    const live::Reply all = client.call({"CONFIG", "GET", "*"});
    for (bool is_name = true; const live::Reply& word : all.elements) {
      listed += word.text + '\n';
      as_directives += word.text + (std::exchange(is_name, !is_name) ? ' ' : '\n');
    }
    const auto info = workloads::read_info(workloads::InputFile{"info", client.call({"INFO", "all"}).text});
    CHECK(info.facts.allocator.value_or(sim::Allocator::jemalloc) == real.allocator);
    for (const workloads::ServerFacts& facts : {info.facts, read_config(workloads::InputFile{"raw", listed}).facts,
                                                read_config(workloads::InputFile{"resp3", as_directives}).facts}) {
      CAPTURE(facts.origin);
      REQUIRE(facts.version != nullptr);
      CHECK(facts.version->name == real.version->name);
      sim::Config config = default_config(*real.version);
      for (const auto& setting : facts.settings_for(*real.version))
        apply_setting(config, *real.version, setting.name, setting.value);
      sim::Config expected = default_config(*real.version);
      expected.maxmemory = {1'000'000'000};
      expected.hz = 25;
      CHECK((config == expected));
    }
  }
}

}  // namespace evictsim::testing
