#include "workloads/server_files/info.hpp"

#include <doctest/doctest.h>

#include <array>
#include <string>

#include "workloads/input_error.hpp"

namespace evictsim::workloads {
namespace {

std::string reply_text(const std::string& run, int time, int uptime, int hits) {
  return "# Server\r\nredis_version:7.2.4\r\nrun_id:" + run + "\r\nserver_time_usec:" + std::to_string(time) +
         "000000\r\nuptime_in_seconds:" + std::to_string(uptime) + "\r\nhz:40\r\nconfigured_hz:20\r\n\r\n" +
         "maxmemory:1048576\r\nkeyspace_hits:" + std::to_string(hits) + "\r\nmodule:name=a\r\nmodule:name=b\r\n" +
         "cmdstat_get:calls=" + std::to_string(2 * hits) + ",usec=1\r\n" +
         "db0:keys=5,expires=2,avg_ttl=9\r\ndb11:keys=7,expires=0,avg_ttl=0\r\n";
}

InfoHistory info_of(const std::string& text) { return read_info(InputFile{"info.txt", text}); }

}  // namespace

TEST_CASE("one INFO reply counts from the start of the server, and gives settings with their lines") {
  const InfoHistory info = info_of(reply_text("a", 1000, 100, 50));
  CHECK(info.span() == 100s);
  CHECK(info.rise("keyspace_hits") == 50);
  CHECK(info.last().keyspace_total("keys") == 12);
  CHECK(info.facts.find("hz")->value == "20");
  CHECK(info.facts.find("maxmemory")->origin == "info.txt:9");
}

TEST_CASE("several replies count from the first to the last, in either order") {
  const std::string first = reply_text("a", 1000, 100, 50);
  const std::string second = reply_text("a", 1060, 160, 80);
  const std::array texts{first + second, second + "127.0.0.1:6379> info\n" + first};
  for (const std::string& text : texts) {
    const InfoHistory info = info_of(text);
    CHECK(info.span() == 60s);
    CHECK(info.rise("keyspace_hits") == 30);
    CHECK(info.calls("get") == 60);
  }
}

TEST_CASE("replies from before a restart or a reset are left out, and those of two servers refused") {
  const InfoHistory restarted = info_of(reply_text("a", 1000, 10, 5) + reply_text("b", 1060, 20, 80));
  CHECK(restarted.span() == 20s);
  CHECK(restarted.rise("keyspace_hits") == 80);
  CHECK(restarted.facts.notes.size() == 1);
  CHECK(info_of(reply_text("a", 1000, 100, 50) + reply_text("a", 1060, 160, 3)).counters_were_reset);
  CHECK_THROWS_WITH(info_of(reply_text("a", 1000, 100, 50) + reply_text("b", 1060, 900, 80)),
                    doctest::Contains{"different servers"});
}

TEST_CASE("a reply that is cut short is left out, not taken to count zero") {
  const std::string first = reply_text("a", 1000, 100, 50);
  const InfoHistory info = info_of(first.substr(0, first.find("keyspace_hits")) + reply_text("a", 1060, 160, 80));
  CHECK(info.span() == 160s);
  CHECK(info.rise("keyspace_hits") == 80);
  CHECK(info.facts.notes.size() == 1);
}

TEST_CASE("a release maps to the modelled one that behaves like it") {
  const auto modelled = [](const std::string& lines) { return info_of(lines).facts.version->name; };
  CHECK(modelled("redis_version:7.2.4\nvalkey_version:9.1.0") == "valkey-9.1");
  CHECK(modelled("redis_version:7.2.4\nvalkey_version:8.1.3") == "valkey-9.1");
  CHECK(modelled("redis_version:7.2.4\nvalkey_version:8.0.1") == "valkey-8.0");
  CHECK(modelled("redis_version:7.2.4\nvalkey_version:7.2.8") == "redis-7.2");
  CHECK(modelled("redis_version:8.0.2") == "redis-7.4");
  CHECK(modelled("redis_version:8.10.0") == "redis-8.8");
  CHECK(modelled("redis_version:7.1.0") == "redis-7.0");
  CHECK(modelled("redis_version:3.2.9") == "redis-5.0");
  CHECK(info_of("redis_version:3.2.9").facts.notes.size() == 1);
  CHECK(info_of("redis_version:7.0.15\nmem_allocator:jemalloc-5.3.0").facts.allocator ==
        sim::Allocator::jemalloc_system);
}

TEST_CASE("INFO reads the same as people paste it") {
  for (const char* text :
       {"\xEF\xBB\xBFused_memory:12\n", "From Monday\n\n  Used_Memory : 12 \n", "$16\r\nused_memory:12\r\r\n",
        R"("# Memory\r\nused_memory:12\r\n")", "hz:10\rused_memory:12\r",
        "Nov 14 22:13:20 # Memory\nNov 14 22:13:20 used_memory:12\n", "cache-1  | used_memory:12\n"})
    CHECK(info_of(text).last().number("used_memory") == 12);
}

TEST_CASE("what is no usable INFO is refused with the cause") {
  CHECK_THROWS_WITH(info_of("redis_version:5.0.5\nredis_mode:sentinel"), doctest::Contains{"Sentinel"});
  CHECK_THROWS_WITH(info_of("NOAUTH Authentication required."), doctest::Contains{"no INFO reply"});
  CHECK_THROWS_WITH(info_of("used_memory:1\ndb0:keys=12"), doctest::Contains{"info.txt:2: the line of db0 is cut"});
  CHECK_THROWS_AS((void)info_of("used_memory:1,024").last().number("used_memory"), InputError);
}

TEST_CASE("INFO reads the same as redis-py returns it") {
  for (const char* text : {"{'Memory': {'used_memory': 12}, 'Keyspace': {'db0': {'keys': 5, 'expires': 2}}}",
                           "{'used_memory': 12, 'os': 'a, b', 'db0': {'keys': 5, 'expires': 2}}",
                           "{\n \"used_memory\": 12,\n \"db0\": {\n  \"keys\": 5,\n  \"expires\": 2\n }\n}"}) {
    CHECK(info_of(text).last().number("used_memory") == 12);
    CHECK(info_of(text).last().keyspace_total("expires") == 2);
  }
}

TEST_CASE("a reply that ends within a counter is refused") {
  CHECK_THROWS_WITH(info_of("# Stats\r\nkeyspace_hits:5\r\nkeyspace_misses:99"),
                    doctest::Contains{"info.txt:3: the reply is cut"});
}

}  // namespace evictsim::workloads
