#include <doctest/doctest.h>

#include <algorithm>
#include <set>

#include "sim/random.hpp"
#include "tests/traces/reading.hpp"
#include "workloads/traces/salt.hpp"
#include "workloads/traces/trace_writer.hpp"

namespace evictsim::testing {
namespace {

std::vector<sim::Request> random_requests(std::size_t count) {
  sim::Random random{7};
  std::vector<sim::Request> requests(count);
  Instant at;
  for (sim::Request& request : requests) {
    const auto below = [&](std::uint64_t limit) { return static_cast<std::uint32_t>(random() % limit); };
    request.at = at += below(1000) * 1us;
    request.key = sim::KeyId{random()};
    request.ttl = below(3) * below(100'000) * 1ms;
    request.value = {below(sim::max_value_bytes), below(9), static_cast<std::uint8_t>(below(256)),
                     static_cast<sim::ValueType>(below(8)), static_cast<std::uint16_t>(below(65536))};
    request.key_bytes = static_cast<std::uint16_t>(below(50));
    request.family = static_cast<std::uint16_t>(below(2));
    request.slot = static_cast<std::uint16_t>(below(sim::cluster_slots));
    request.database = static_cast<std::uint8_t>(below(256));
    request.command = static_cast<sim::Command>(below(11));
    request.condition = static_cast<sim::Condition>(random() % 3);
    request.fill = below(2) == 0;
    request.keep_ttl = below(2) == 0;
    request.fixed_deadline = below(2) == 0;
    request.untimed = below(2) == 0;
  }
  return requests;
}

std::string written(auto make_writer, const ReadTrace& trace) {
  std::string bytes;
  const auto writer = make_writer([&](std::string_view piece) { bytes += piece; }, {trace.unix_time_at_zero});
  writer->name_families(trace.families);
  if (!trace.stored_keys.empty()) writer->write(trace.stored_keys);
  writer->write(trace.requests);
  writer->finish({"A note."});
  return bytes;
}

TEST_CASE("a converted trace gives back every field of every request and stored key") {
  const ReadTrace original{
      .stored_keys =
          {{.key = sim::KeyId{1}, .value = {.value_bytes = 9}, .family = 1, .deadline = Instant{-5s}, .idle = 0s},
           {.key = sim::KeyId{2}, .slot = 77, .lfu_counter = 0}},
      .requests = random_requests(10'000),
      .families = {"first", "second"},
      .unix_time_at_zero = 1'700'000'000s};
  const ReadTrace copy = read_trace(written(workloads::binary_trace_writer, original));
  CHECK(copy.requests == original.requests);
  CHECK(copy.families == original.families);
  CHECK(copy.unix_time_at_zero == original.unix_time_at_zero);
  CHECK(copy.notes == "A note.\n");
  REQUIRE(copy.stored_keys.size() == 2);
  const auto fields = [](const sim::StoredKey& key) {
    return std::tie(key.key, key.value, key.family, key.slot, key.deadline, key.idle, key.lfu_counter);
  };
  CHECK(std::ranges::equal(copy.stored_keys, original.stored_keys, {}, fields, fields));
}

TEST_CASE("a converted trace that is cut or changed anywhere is refused") {
  const std::string bytes =
      written(workloads::binary_trace_writer, {.requests = random_requests(3), .families = {"a", "b"}});
  for (std::size_t place = 0; place < bytes.size(); ++place) {
    CAPTURE(place);
    std::string changed = bytes;
    changed[place] ^= 4;
    CHECK(refusal_of(changed, {{"trace-format", "evictsim"}}) != "accepted");
    CHECK(refusal_of(bytes.substr(0, place)) != "accepted");
  }
}

TEST_CASE("a converted trace of format 1 opens") {
  const ReadTrace trace = read_to_end(*workloads::open_trace(EVICTSIM_SOURCE_FOLDER "/tests/traces/format-1.evt", {}));
  CHECK(trace.families == std::vector<std::string>{"user", "lock"});
  CHECK(trace.unix_time_at_zero == 1'700'000'000s);
  REQUIRE(trace.stored_keys.size() == 1);
  CHECK(trace.stored_keys[0].value.value_bytes == 5);
  REQUIRE(trace.requests.size() == 3);
  CHECK(trace.requests[0].key == trace.stored_keys[0].key);
  CHECK(trace.requests[1].at == Instant{1500ms});
  CHECK(trace.requests[1].ttl == 30s);
  CHECK(trace.requests[1].condition == sim::Condition::if_absent);
  CHECK(trace.requests[2].command == sim::Command::del);
}

TEST_CASE("a trace written as CSV reads back alike, but for its keys") {
  ReadTrace original = read_trace(R"(1700000000.000001 [2 lua] "GET" "user:1"
1700000000.100000 [2 lua] "SET" "user:1" "12345678" "PX" "1500"
1700000001.000000 [0 lua] "HSET" "cart:1" "a" "bb" "c" "dd"
1700000002.000000 [0 lua] "LPOP" "queue:1" "3"
1700000002.000000 [0 lua] "SET" "lock:1" "x" "NX" "EX" "5"
1700000003.000000 [0 lua] "EXPIRE" "lock:1" "0"
)");
  ReadTrace copy = read_trace(written(workloads::csv_trace_writer, original));
  CHECK(copy.families == original.families);
  CHECK(copy.requests[3].key == copy.requests[4].key);
  for (ReadTrace* trace : {&original, &copy})
    for (sim::Request& request : trace->requests) request.key = {}, request.slot = 0;
  CHECK(copy.requests == original.requests);
}

TEST_CASE("a salt is random unless it is given, and keeps slots apart") {
  const sim::KeyId key = workloads::key_id("user:1");
  const workloads::Salt salt{"a long secret"};
  CHECK(salt.hide(key) == workloads::Salt{"a long secret"}.hide(key));
  CHECK(salt.hide(key) != workloads::Salt{"a long secreu"}.hide(key));
  CHECK(workloads::Salt{}.hide(key) != workloads::Salt{}.hide(key));
  std::set<std::uint16_t> slots;
  for (std::uint16_t slot = 0; slot < sim::cluster_slots; ++slot) slots.insert(salt.hide_slot(slot));
  CHECK(slots.size() == sim::cluster_slots);
}

}  // namespace
}  // namespace evictsim::testing
