#include <doctest/doctest.h>
#include <fmt/format.h>

#include <sstream>

#include "tests/traces/reading.hpp"

namespace evictsim::testing {
namespace {

using sim::Command;
using sim::ValueType;

/// Each line is "SECONDS WORD...", as "0.5 GET a". The capture starts at 1700000000.
std::string capture(const std::vector<std::string>& lines) {
  std::string text = "OK\n";
  for (const std::string& line : lines) {
    std::istringstream words{line};
    double seconds = 0;
    words >> seconds;
    text += fmt::format("{:.6f} [0 10.0.0.1:6000]", 1'700'000'000 + seconds);
    for (std::string word; words >> word;) text += fmt::format(" \"{}\"", word);
    text += '\n';
  }
  return text;
}

std::vector<sim::Request> literally(const std::vector<std::string>& lines) {
  return read_trace(capture(lines), {{"fills", "literal"}}).requests;
}

std::vector<Command> commands_of(const std::vector<sim::Request>& requests) {
  std::vector<Command> commands;
  commands.reserve(requests.size());
  for (const sim::Request& request : requests) commands.push_back(request.command);
  return commands;
}

workloads::WarmStart dump_of(const std::vector<std::pair<std::string, std::uint32_t>>& sizes, Duration unix_time) {
  workloads::WarmStart dump{std::make_shared<workloads::Keys>(), std::make_shared<workloads::DumpSizes>(), unix_time};
  for (const auto& [key, size] : sizes) {
    sim::StoredKey stored = dump.keys->describe(key);
    stored.value.value_bytes = size;
    dump.sizes->add({&stored, 1});
  }
  return dump;
}

TEST_CASE("MONITOR's escapes, clients and databases are read as the server wrote them") {
  const ReadTrace trace = read_trace(
      "127.0.0.1:6379> monitor\r\nOK\r\n"
      R"(+1700000000.000123 [3 [::1]:5000] "set" "a\"b\xff\n" "\\\x00z")"
      "\r\n"
      R"(1700000000.500000 [0 unix:/a] b.sock] "EVAL" "return 1" "0")"
      "\r\n"
      R"(1700000000.500123 [0 lua] "GET" "")"
      "\r\n"
      R"(1700000001.000000 [0 lua] "SET" "cut" "sho)");
  REQUIRE(trace.requests.size() == 2);
  CHECK(trace.requests[0].key == workloads::key_id("a\"b\xff\n"));
  CHECK(trace.requests[0].key_bytes == 5);
  CHECK(trace.requests[0].value.value_bytes == 3);
  CHECK(trace.requests[0].database == 3);
  CHECK(trace.requests[1].at == Instant{500ms});
  CHECK(mentions(trace.notes, "last line is cut"));
}

TEST_CASE("a capture reads the same through redis-cli's other formats, a logger, a terminal or a spreadsheet") {
  const std::string line = R"(1700000000.000123 [0 10.0.0.1:6000] "SET" "a\"b" "\x00z")";
  const std::vector<sim::Request> clean = read_trace(line + '\n').requests;
  for (const std::string& text : std::vector<std::string>{
           std::string{"\"OK\"\n"} + R"("1700000000.000123 [0 10.0.0.1:6000] \"SET\" \"a\\\"b\" \"\\x00z\"")",
           std::string{R"("1700000000.000123 [0 10.0.0.1:6000] ""SET"" ""a\""b"" ""\x00z""")"} + '\r',
           "Nov 14 22:13:20 OK\nNov 14 22:13:20 " + line,
           "[pod/cache-0] 2023-11-14T22:13:20.000456Z " + line,
           line + "\n" + line.substr(0, line.size() - 3) + "^C\nme@host:~$ ",
           line + "\ncommand terminated with exit code 130",
           "$ redis-cli monitor\nOK\n" + line + "\n^C\nme@host:~$ exit\n10.0.0.2:6379> ",
       }) {
    CAPTURE(text);
    CHECK(read_trace(text + '\n').requests == clean);
  }
}

TEST_CASE("every spelling of a TTL gives the same deadline") {
  for (const std::string command : {"SET k v EX 60", "set k v px 60000 NX", "SET k v EXAT 1700000060", "SETEX k 60 v",
                                    "PSETEX k 60000 v", "EXPIRE k 60", "PEXPIREAT k 1700000060000", "GETEX k EX 60"}) {
    CAPTURE(command);
    CHECK(literally({"0 " + command}).back().ttl == 1min);
  }
  const auto requests = literally({"0 SET k v KEEPTTL XX", "0 SETNX k v"});
  CHECK(requests[0].keep_ttl);
  CHECK(requests[1].condition == sim::Condition::if_absent);
}

TEST_CASE("a command with several keys or effects becomes several requests") {
  CHECK(commands_of(literally({"0 MULTI", "0 MGET a b", "0 MSET a 1 b 2", "0 EXEC", "0 GETDEL a", "0 SET a 1 GET",
                               "0 EXISTS a", "0 RPOPLPUSH a b"})) ==
        std::vector{Command::get, Command::get, Command::set, Command::set, Command::get, Command::del, Command::get,
                    Command::set, Command::peek, Command::pop, Command::append});
}

TEST_CASE("values and collections keep their shapes") {
  const auto requests =
      literally({"0 SET n 12345", "0 SET n 012", "0 HSET h ab wxyz cd wx", "0 HSET h ab 1 cd 2", "0 SADD s 1 70000",
                 "0 ZADD z NX 1 abc 2 def", "0 LTRIM l 0 99", "0 LTRIM l 10 -1", "0 ZREMRANGEBYRANK z 0 -51"});
  CHECK(requests[0].value == sim::ValueShape{.value_bytes = 5, .type = ValueType::integer});
  CHECK(requests[1].value.type == ValueType::string);
  CHECK(requests[2].value ==
        sim::ValueShape{.value_bytes = 3, .elements = 2, .field_bytes = 2, .type = ValueType::hash});
  CHECK(requests[4].value == sim::ValueShape{.value_bytes = 4, .elements = 2, .type = ValueType::integer_set});
  CHECK(requests[5].value ==
        sim::ValueShape{.value_bytes = 3, .elements = 2, .field_bytes = 2, .type = ValueType::sorted_set});
  CHECK(commands_of({requests.begin() + 2, requests.end()}) == std::vector{Command::append, Command::update,
                                                                           Command::append, Command::append,
                                                                           Command::trim, Command::pop, Command::trim});
  CHECK(requests[6].value.elements == 100);
  CHECK(requests[7].value.elements == 10);
  CHECK(requests[8].value.elements == 50);
}

TEST_CASE("commands that are not modelled are named, and their arguments are not") {
  const ReadTrace trace = read_trace(capture({"0 AUTH secret", "0 GET a", "0 sort secret", "0 SORT s"}));
  CHECK(mentions(trace.notes, "50.0% of the 4 commands were understood; left out: SORT (50.0%)"));
  CHECK_FALSE(mentions(trace.notes, "secret"));
  const std::string message = refusal_of(capture({"0 GET a"}) + "17 secret\n" + capture({"1 GET a"}));
  CHECK(mentions(message, "t:3: not a line of MONITOR"));
  CHECK_FALSE(mentions(message, "secret"));
}

TEST_CASE("a refill is folded into its read, with the TTL and the elements that follow it") {
  const ReadTrace trace =
      read_trace(capture({"0 GET p:1", "0 HGETALL h:1", "0.01 SET p:1 12345678x", "0.01 HSET h:1 a xx",
                          "0.01 HSET h:1 b xx", "0.02 EXPIRE p:1 60", "5 GET p:1"}));
  REQUIRE(commands_of(trace.requests) == std::vector(3, Command::get));
  for (const sim::Request& read : {trace.requests[0], trace.requests[2]}) {
    CHECK(read.fill);
    CHECK(read.value.value_bytes == 9);
    CHECK(read.ttl == 1min);
  }
  CHECK(trace.requests[1].value.elements == 2);
  CHECK(mentions(trace.notes, "100% of the writes were paired"));
}

TEST_CASE("true updates stay") {
  CHECK(read_trace(capture({"0 GET p:1", "3 SET p:1 late"})).requests.size() == 2);
  CHECK(read_trace(capture({"0 SET p:1 a", "1 GET p:1", "1.01 GET p:1", "1.02 INCR p:1"})).requests.size() == 4);
  CHECK(read_trace(capture({"0 SET p:1 a", "0.01 GET p:1", "0.02 SET p:1 b"})).requests.size() == 3);

  std::vector<std::string> sessions;
  for (int second = 0; second < 200; ++second) {
    sessions.push_back(fmt::format("{} GET s:1", second));
    sessions.push_back(fmt::format("{}.01 SETEX s:1 60 v", second));
  }
  CHECK(read_trace(capture(sessions)).requests.size() > 370);
}

TEST_CASE("EXPIRE NX does not put off a deadline") {
  CHECK(commands_of(read_trace(capture({"0 INCR n", "0 EXPIRE n 5 NX", "1 INCR n", "1 EXPIRE n 5 NX", "9 INCR n",
                                        "9 EXPIRE n 5 NX"}))
                        .requests) ==
        std::vector{Command::update, Command::expire, Command::update, Command::update, Command::expire});
}

TEST_CASE("a read of a key that is known to be gone refills nothing") {
  const auto requests =
      read_trace(capture({"0 SETEX p:1 5 v", "0 SET p:2 v", "1 DEL p:2", "2 GET p:2", "6 GET p:1"})).requests;
  CHECK_FALSE(requests[3].fill);
  CHECK_FALSE(requests[4].fill);
}

TEST_CASE("a key that is only read takes its size from the dump, or else from its family") {
  const std::string text = capture({"0.5 GET p:1", "0.5 GET p:2", "0.6 SETEX p:3 9 abcdefg"});
  const auto guessed = read_trace(text);
  CHECK(guessed.requests[0].value.value_bytes == 7);
  CHECK(guessed.requests[0].ttl == 9s);
  CHECK(mentions(guessed.notes, "100% are guessed"));

  const auto warm = read_trace(text, {}, dump_of({{"p:1", 500}}, 1'700'000'000s));
  CHECK(warm.requests[0].at == Instant{500ms});
  CHECK(warm.requests[0].value.value_bytes == 500);
  CHECK_FALSE(warm.requests[1].fill);  // Neither in the dump nor refilled, so it does not exist.

  const auto next_day = read_trace(text, {}, dump_of({{"p:1", 500}}, 1'699'950'000s));
  CHECK(next_day.requests[0].at == time_zero);
  CHECK(next_day.requests[1].fill);
}

TEST_CASE("a CSV without sizes takes them from the dump") {
  const auto trace = read_trace("key\np:1\np:2\nq:1\n", {}, dump_of({{"p:1", 500}}, 1'700'000'000s));
  CHECK(trace.requests[0].value.value_bytes == 500);
  CHECK(trace.requests[1].value.value_bytes == 500);
  CHECK(trace.requests[2].value.value_bytes == 100);
}

TEST_CASE("requests from before the dump are not replayed on it") {
  const std::string text = capture({"0 GET p:1", "3.5 GET p:1", "4 GET p:1"});
  CHECK(commands_of(read_trace(text, {}, dump_of({{"p:1", 5}}, 1'700'000'003s)).requests) ==
        std::vector{Command::set, Command::get});
  CHECK(mentions(refusal_of(text, {}, dump_of({}, 1'700'000'009s)), "--trace-start"));
  CHECK(read_trace(text, {{"trace-start", "dump"}}, dump_of({}, 1'700'000'009s)).requests.size() == 3);
}

TEST_CASE("RENAME and COPY pass on a value with its deadline, and a *STORE command its first source's size") {
  const std::vector<sim::Request> requests =
      read_trace(capture({"0 SET draft 12345678x EX 100", "10 RENAME draft page", "20 COPY page twin",
                          "30 SADD left aa bb cc", "40 SUNIONSTORE both left right"}))
          .requests;
  REQUIRE(commands_of(requests) == std::vector{Command::set, Command::del, Command::set, Command::get, Command::set,
                                               Command::append, Command::get, Command::get, Command::set});
  CHECK(requests[2].key == workloads::key_id("page"));
  CHECK(requests[2].value.value_bytes == 9);
  CHECK(requests[2].ttl == 90s);
  CHECK(requests[4].ttl == 80s);
  CHECK(requests[4].condition == sim::Condition::if_absent);
  CHECK(requests[8].key == workloads::key_id("both"));
  CHECK(requests[8].value == sim::ValueShape{.value_bytes = 2, .elements = 3, .type = ValueType::set});
}

TEST_CASE("a removal by score takes the members that were added in its range") {
  const std::vector<sim::Request> requests =
      literally({"0 ZADD w 1 a", "1 ZADD w 2 b", "2 ZADD w 3 c", "2 ZADD other 1 a", "3 ZADD w 9 a",
                 "4 ZREMRANGEBYSCORE w -inf (3", "5 ZREMRANGEBYSCORE w 0 +inf", "6 ZADD w 10 a"});
  REQUIRE(requests.size() == 8);
  CHECK(requests[5].value.elements == 1);
  CHECK(requests[6].value.elements == 2);
  CHECK(requests[7].command == Command::append);
}

TEST_CASE("a stream grows, is trimmed and is read as a list is") {
  const std::vector<sim::Request> requests =
      literally({"0 XADD s MAXLEN ~ 500 * f 0123456789", "1 XADD s * f 0123456789 g 0123456789", "2 XTRIM s MAXLEN 7",
                 "3 XREADGROUP GROUP g c COUNT 1 STREAMS s t > >", "4 XDEL s 1-1 1-2"});
  REQUIRE(commands_of(requests) == std::vector{Command::append, Command::trim, Command::append, Command::trim,
                                               Command::get, Command::get, Command::pop});
  CHECK(requests[1].value.elements == 500);
  CHECK(requests[2].value.value_bytes > requests[0].value.value_bytes + 10);
  CHECK(requests[5].key == workloads::key_id("t"));
  CHECK(requests[6].value.elements == 2);
}

TEST_CASE("members count again once their key has expired, or has had some popped") {
  CHECK(literally({"0 SADD s a", "0 EXPIRE s 10", "5 SADD s a"}).back().command == Command::update);
  CHECK(literally({"0 SADD s a", "0 EXPIRE s 10", "11 SADD s a"}).back().command == Command::append);
  CHECK(literally({"0 SADD s a", "1 SPOP s", "2 SADD s a"}).back().command == Command::append);
}

TEST_CASE("an increment is no score") {
  CHECK(literally({"0 ZADD z 1000 a", "1 ZINCRBY z 1 a", "2 ZREMRANGEBYSCORE z 0 5"}).back().value.elements == 0);
}

TEST_CASE("the write of a GETSET is no refill") {
  CHECK(commands_of(read_trace(capture({"0 GETSET a bb"})).requests) == std::vector{Command::get, Command::set});
}

TEST_CASE("of two misses before a refill, only the second writes") {
  const auto requests = read_trace(capture({"0 GET page:1", "0.2 GET page:1", "0.3 SET page:1 abc"})).requests;
  REQUIRE(requests.size() == 2);
  CHECK_FALSE(requests[0].fill);
  CHECK(requests[1].fill);
}

TEST_CASE("BITFIELD reaches its last bit, and a moved element keeps its size") {
  CHECK(literally({"0 BITFIELD b GET u8 9000 SET u16 #49 1"}).at(0).value.value_bytes == 100);
  CHECK(read_trace(capture({"0 LPUSH jobs abcdefg", "1 RPOPLPUSH jobs taken"})).requests.back().value.value_bytes == 7);
}

TEST_CASE("a first line that is cut within its time is left out") {
  CHECK(read_trace(capture({"0 GET a", "1 GET b", "2 GET c"}).substr(8)).requests.size() == 2);
}

}  // namespace
}  // namespace evictsim::testing
