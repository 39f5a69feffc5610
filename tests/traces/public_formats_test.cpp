#include <doctest/doctest.h>

#include "tests/traces/reading.hpp"

namespace evictsim::testing {
namespace {

std::string oracle_record(std::uint32_t second, std::uint64_t id, std::uint32_t size, std::int64_t next) {
  std::string bytes;
  const auto put = [&](auto number) { bytes.append(reinterpret_cast<const char*>(&number), sizeof number); };
  put(second), put(id), put(size), put(next);
  return bytes;
}

TEST_CASE("oracleGeneral records are cache-aside reads, and their whole seconds are not spread") {
  std::string bytes;
  for (std::uint32_t row = 0; row < 10'000; ++row)
    bytes += oracle_record(50 + row / 1000, row % 7, 200, row % 2 == 0 ? -1 : row + 8);
  const ReadTrace trace = read_trace(bytes, {{"ttl", "1h"}});
  REQUIRE(trace.requests.size() == 10'000);
  const sim::Request& last = trace.requests.back();
  CHECK(last == sim::Request{.at = Instant{9s},
                             .key = sim::KeyId{9999 % 7},
                             .ttl = 1h,
                             .value = {.value_bytes = 200},
                             .key_bytes = 12,
                             .slot = last.slot,
                             .fill = true});
  CHECK(mentions(refusal_of(bytes + "abc"), "record 10001: the file ends"));
  CHECK(mentions(refusal_of(bytes + oracle_record(60, 1, UINT32_MAX, -1)), "record 10001: its size"));
}

TEST_CASE("a Twitter trace has its seconds spread, its refills paired and memcached's meanings") {
  const ReadTrace trace = read_trace(
      "0,a:1,17,0,4,get,0\n"
      "0,a:1,17,300,4,set,60\n"
      "0,a:2,with,commas,30,213,4,gets,0\n"
      "0,a:3,17,0,4,get,0\n"
      "1,a:2,with,commas,30,250,4,cas,90\n"
      "1,a:4,17,8,4,incr,0\n");
  REQUIRE(trace.requests.size() == 5);
  CHECK(trace.requests[0].value.value_bytes == 300);
  CHECK(trace.requests[0].ttl == 1min);
  CHECK(trace.requests[1].at == Instant{500ms});
  CHECK(trace.requests[1].key == workloads::key_id("a:2,with,commas"));
  CHECK(trace.requests[1].key_bytes == 30);
  CHECK(trace.requests[1].fill);
  CHECK(trace.requests[1].ttl > 0s);  // Its family's.
  CHECK_FALSE(trace.requests[2].fill);
  CHECK(trace.requests[3].condition == sim::Condition::if_present);
  CHECK(trace.requests[4].condition == sim::Condition::if_present);
}

TEST_CASE("a Twitter trace reads the same after another program has saved it") {
  const std::vector<sim::Request> clean = read_trace("0,a:1,17,0,4,get,0\n1,a:1,17,1300,4,set,60\n").requests;
  for (const char* text : {"0;a:1;17;0;4;get;0\r\n1;a:1;17;1.300;4;set;60\r\n",
                           "0,\"a:1\",17,0,4,\"get\",0\n1,\"a:1\",17,1300,4,\"set\",60\n",
                           "Cluster 4\n\n0,a:1,17,0,4,get,0,\n1,a:1,17,1300,4,set,60,\n",
                           "timestamp,anonymized key,key size,value size,client id,operation,TTL\n"
                           "0,a:1,17,0,4,get,0\n1,a:1,17,1300,4,set,60\n"}) {
    CAPTURE(text);
    CHECK(read_trace(text).requests == clean);
  }
}

TEST_CASE("a Meta row stands for op_count operations, with or without times") {
  const ReadTrace trace = read_trace(
      "key,op,size,op_count,key_size\n71,GET,50,9000,40\n72,GET_LEASE,0,1,40\n72,SET_LEASE,80,1,40\n71,DELETE,0,2,"
      "40\n");
  REQUIRE(trace.requests.size() == 9003);
  CHECK(trace.requests[9000].value.value_bytes == 80);
  CHECK(trace.requests[9000].at == Instant{900ms});
  CHECK(trace.requests[9002].command == sim::Command::del);

  const std::string timed = "op_time,key,key_size,op,op_count,size,cache_hits,ttl\n600,7,40,GET,4,50,4,0\n";
  CHECK(read_trace(timed).requests[3].at == Instant{750ms});
  const ReadTrace literal = read_trace(timed, {{"fills", "literal"}});
  CHECK_FALSE(literal.requests[3].fill);
}

}  // namespace
}  // namespace evictsim::testing
