#include <doctest/doctest.h>

#include "sim/memory_model.hpp"
#include "tests/sim/test_server.hpp"

namespace evictsim::testing {
namespace {

using namespace sim;

double bytes_per_key(const char* version, Allocator allocator, const Write& write) {
  Setup setup = setup_for(version, {});
  setup.allocator = allocator;
  TestServer server{setup};
  server.set_range(0, 50'000, write);
  server.advance(2s);
  const Gauges gauges = server.info().gauges;
  return static_cast<double>((gauges.data_bytes + gauges.table_bytes).count) / 50'000;
}

TEST_CASE("bytes per key are within 1% of real servers'") {
  struct Row {
    std::uint16_t key_bytes;
    ValueShape value;
    std::array<double, 8> measured;  // Without and with a TTL, for each server below.
  };
  const std::array servers{"redis-7.2", "redis-7.0", "redis-8.8", "valkey-9.1"};
  for (const Row& row : {
           Row{16, {.value_bytes = 7, .type = ValueType::integer}, {74.5, 109, 90.5, 133, 55.3, 78.6, 53.3, 74.6}},
           Row{16, {.value_bytes = 20}, {98.5, 133, 122.5, 165, 79.3, 110.6, 69.3, 90.6}},
           Row{16, {.value_bytes = 44}, {122.5, 157, 138.5, 181, 103.3, 126.6, 93.3, 122.6}},
           Row{16, {.value_bytes = 100}, {186.5, 221, 202.5, 245, 167.3, 190.6, 165.3, 186.6}},
           Row{40, {.value_bytes = 10}, {114.5, 149, 122.5, 165, 95.3, 126.6, 93.4, 106.7}},
           Row{40, {.value_bytes = 300}, {418.5, 453, 426.5, 469, 399.3, 430.6, 397.4, 426.7}},
       }) {
    for (std::size_t column = 0; column < row.measured.size(); ++column) {
      CAPTURE(row.value.value_bytes);
      CAPTURE(column);
      const Allocator allocator = column / 2 == 1 ? Allocator::jemalloc_system : Allocator::jemalloc;
      const Write write{.ttl = column % 2 * 1h, .value = row.value, .key_bytes = row.key_bytes};
      CHECK(std::abs(bytes_per_key(servers[column / 2], allocator, write) / row.measured[column] - 1) < 0.01);
    }
  }
}

TEST_CASE("with the C library's allocator, bytes per key are within 1% of a real Valkey 8.0.1's") {
  struct Row {
    std::uint16_t key_bytes;
    std::uint32_t value_bytes;
    std::array<double, 2> measured;  // Without and with a TTL.
  };
  for (const Row& row : {Row{16, 20, {90.6, 125.2}}, Row{16, 100, {178.6, 213.2}}, Row{40, 10, {122.6, 157.2}},
                         Row{40, 300, {418.6, 453.2}}}) {
    for (const int has_ttl : {0, 1}) {
      CAPTURE(row.value_bytes);
      const Write write{.ttl = has_ttl * 1h, .value = {row.value_bytes}, .key_bytes = row.key_bytes};
      CHECK(std::abs(bytes_per_key("valkey-8.0", Allocator::libc, write) / row.measured[has_ttl] - 1) < 0.01);
    }
  }
}

TEST_CASE("bytes per element of large collections are within 5% of real servers'") {
  struct Row {
    ValueShape value;
    std::array<double, 4> measured;
  };
  const std::array servers{"redis-6.2", "redis-7.4", "redis-8.8", "valkey-9.1"};
  for (const Row& row :
       {Row{{20, 4000, 10, ValueType::hash}, {72, 72, 55, 57}}, Row{{10, 4000, 0, ValueType::set}, {48, 30, 30, 33}},
        Row{{10, 4000, 0, ValueType::sorted_set}, {94, 94, 67, 71}},
        Row{{20, 4000, 0, ValueType::list}, {22.4, 22.4, 22.4, 22.4}}}) {
    for (std::size_t column = 0; column < servers.size(); ++column) {
      const Version& version = *find_version(servers[column]);
      const MemoryModel model{version, Allocator::jemalloc, default_config(version)};
      CAPTURE(row.measured[column]);
      CHECK(std::abs(static_cast<double>(model.key_bytes(16, row.value, false).count) / 4000 / row.measured[column] -
                     1) < 0.05);
    }
  }
}

TEST_CASE("each allocator rounds to its own classes") {
  CHECK(allocated(Allocator::jemalloc, {17}) == Bytes{24});
  CHECK(allocated(Allocator::jemalloc, {65}) == Bytes{80});
  CHECK(allocated(Allocator::jemalloc, {257}) == Bytes{320});
  CHECK(allocated(Allocator::jemalloc_system, {17}) == Bytes{32});
  CHECK(allocated(Allocator::libc, {1}) == Bytes{24});
  CHECK(allocated(Allocator::libc, {25}) == Bytes{40});
}

TEST_CASE("the 1,025th key doubles the table, and both arrays are held until the rehash ends") {
  TestServer server{"redis-7.2"};
  server.set_range(0, 1024);
  server.advance(1s);
  CHECK(server.info().gauges.table_bytes == Bytes{8 * 1024});
  server.set(1024);
  CHECK(server.info().gauges.table_bytes == Bytes{8 * (1024 + 2048)});
  server.advance(1s);
  CHECK(server.info().gauges.table_bytes == Bytes{8 * 2048});
}

TEST_CASE("maxmemory holds a table's growth back, except on Redis 5.0") {
  // 33,000 keys of 72 bytes leave less room in 3.6 MB than the next array's 512 KB.
  for (const auto& [version, buckets] : {std::pair{"redis-6.2", 32'768}, std::pair{"redis-5.0", 65'536}}) {
    TestServer server{version, {{"maxmemory", "3600000"}, {"maxmemory-policy", "allkeys-lru"}}};
    server.set_range(0, 33'000, {.value = {.value_bytes = 12}, .key_bytes = 12});
    server.advance(1s);
    CHECK(server.info().gauges.table_bytes == Bytes{8} * buckets);
  }
}

TEST_CASE("small integers are shared unless the policy needs a stamp in each") {
  const Write write{.value = {.value_bytes = 2, .type = ValueType::small_integer}};
  TestServer sharing{"redis-7.2"};
  TestServer stamping{"redis-7.2", {{"maxmemory", "1gb"}, {"maxmemory-policy", "allkeys-lru"}}};
  sharing.set(1, write);
  stamping.set(1, write);
  CHECK(stamping.inspect(1)->bytes - sharing.inspect(1)->bytes == Bytes{16});
}

TEST_CASE("a 32-bit build with no maxmemory stops at 3 GB") {
  Setup setup = setup_for("redis-7.2", {{"maxmemory-policy", "allkeys-lru"}});
  setup.is_32_bit = true;
  TestServer server{setup};
  server.set_range(0, 4000, {.value = {.value_bytes = (1 << 20) - 10}});
  CHECK(std::abs(server.info().gauges.keys - 3 * 1024) < 5);
  CHECK(server.info().counters.evicted_keys() == 0);
}

}  // namespace
}  // namespace evictsim::testing
