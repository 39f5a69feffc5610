#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <tbb/global_control.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "tests/traces/reading.hpp"

namespace evictsim::testing {
namespace {

using sim::Command;

constexpr const char* clean_csv =
    "time,op,key,size,ttl\n"
    "1700000000.25,get,user:1,1200,3600\n"
    "1700000000.5,set,user:2,40,1.5\n"
    "1700000002,del,user:1,,\n";

TEST_CASE("a CSV row becomes a request, on a clock that starts at the first row") {
  const ReadTrace trace = read_trace(std::string{clean_csv} + "1700000003,get,user:2,,\n1700000004,expire,user:2,,9\n");
  REQUIRE(trace.requests.size() == 5);
  CHECK(trace.unix_time_at_zero == 1'700'000'000'250ms);
  CHECK(trace.families == std::vector<std::string>{"user"});
  CHECK(trace.requests[0] == sim::Request{.at = time_zero,
                                          .key = workloads::key_id("user:1"),
                                          .ttl = 1h,
                                          .value = {.value_bytes = 1200},
                                          .key_bytes = 6,
                                          .slot = workloads::cluster_slot("user:1"),
                                          .fill = true});
  CHECK(trace.requests[1].at == Instant{250ms});
  CHECK(trace.requests[1].command == Command::set);
  CHECK(trace.requests[1].ttl == 1500ms);
  CHECK(trace.requests[2].command == Command::del);
  CHECK_FALSE(trace.requests[3].fill);
  CHECK(trace.requests[4].command == Command::expire);
  CHECK(trace.requests[4].ttl == 9s);
}

// NOLINTBEGIN(bugprone-suspicious-missing-comma): a file's text takes several lines.
TEST_CASE("a CSV as people save it reads like the clean one") {
  const ReadTrace clean = read_trace(clean_csv);
  std::string utf16 = "\xFF\xFE";
  for (const char c : std::string_view{clean_csv}) utf16 += {c, '\0'};
  for (const std::string& text : std::vector<std::string>{
           utf16,
           "time,op,key,Size (KB),TTL "
           "(min)\n1700000000.25,miss,user:1,1.172,01:00:00\n1700000000.5,set,user:2,0.039,0.025\n"
           "1700000002,del,user:1,,-2\n",
           "time;op;key;size;ttl\n1700000000.25;get;user:1;1.200;3600\n1700000000.5;set;user:2;40;1.5\n1700000002;del;"
           "user:1;NULL;n/a\n",
           "| time | op | key | size | ttl |\n|---|---|---|---|---|\n| 1700000000.25 | get | user:1 | 1200 | 3600 |\n"
           "| 1700000000.5 | set | user:2 | 40 | 1.5 |\n| 1700000002 | del | user:1 | - | - |\n(3 rows)\n",
           "\xEF\xBB\xBFTime\tOp\tKey\tSize\tTTL\r\n1700000000.25\tGET\tuser:1\t1200\t3600\r\n\r\n1700000000."
           "5\tSet\tuser:2\t40\t1.5\r\n1700000002\tDEL\tuser:1\t\t",
           "time;op;key;size;ttl\n1700000000,25;get;user:1;1.200;3.600\n1700000000,5;set;user:2;40;1,5\n1700000002;del;"
           "user:1;;\n;;;;\n",
           "Key report,,\n\nttl, size, key, op, time\n\"3,600\", \"1200\", \"user:1\", get, 1700000000.25\n1.5, 40.0, "
           "user:2 , set, 1.7000000005e9\n,, user:1, del, 1700000002\n",
           "timestamp,command,key,value size "
           "(bytes),ttl_ms\r1700000000250,get,user:1,1200,3600000\r1700000000500,set,user:2,40,1500\r1700000002000,del,"
           "user:1\r",
           "time,op,key,size,ttl\n2023-11-14T22:13:20.25Z,get,user:1,1200,1h\n2023-11-15 "
           "03:43:20.5+05:30,set,user:2,40,1.5\n2023-11-14T17:13:22-0500,del,user:1,,\n",
           "date,time,op,key,size,ttl\n11/14/2023,10:13:20.25 "
           "PM,get,user:1,1200,3600\n11/14/2023,22:13:20.5,set,user:2,40,1.5\n14 Nov 2023,22:13:22,del,user:1,,\n",
           "time,op,key,size,ttl\n1700000000.5,set,user:2,40,1.5\n1700000002,del,user:1,,\n# "
           "late\n1700000000.25,get,user:1,1200,3600\n",
       }) {
    CAPTURE(text);
    REQUIRE(refusal_of(text) == "accepted");
    const ReadTrace trace = read_trace(text);
    CHECK(trace.requests == clean.requests);
    CHECK(trace.unix_time_at_zero == clean.unix_time_at_zero);
  }
}
// NOLINTEND(bugprone-suspicious-missing-comma)

TEST_CASE("a database's or a log search's export reads like the clean file") {
  const auto table = [](const char* header, std::array<const char*, 3> ends, const char* footer = "") {
    return fmt::format("{}\n1700000000.25,get,user:1,{}\n1700000000.5,set,user:2,{}\n1700000002,del,user:1,{}\n{}",
                       header, ends[0], ends[1], ends[2], footer);
  };
  const ReadTrace clean = read_trace(clean_csv);
  for (const std::string& text : {
           table("time,op,key,size,pttl", {"1200,3600000", "40,1500", ",-2"}, "3 rows in set (0.01 sec)\n"),
           table("time,op,key,size,ttl", {"1.171875 KiB,0 days 01:00:00", "40 bytes,1.5", ",<NA>"}, "Time: 1.2 ms\n"),
           table("time,op,key,size,ttl", {"1200,1700003600.25", "40,1700000002000", ","}),
           table("time,op,key,size,expires_at", {"1200,2023-11-14T23:13:20.25Z", "40,1700000002", ",0"}),
           table("time,op,key,size,ttl\nDateTime64(3),String,String,UInt32,Float32", {"1200,3600", "40,1.5", ","}),
           table("timestamp,op,key,size,ttl,time_ms", {"1200,3600,0.4", "40,1.5,0.9", ",,0.2"}),
           table("date,op,key,size,ttl", {"1200,3600", "40,1.5", ","}),
       }) {
    CAPTURE(text);
    REQUIRE(refusal_of(text) == "accepted");
    CHECK(read_trace(text).requests == clean.requests);
  }
  for (const char* never : {"1970-01-01T00:00:00Z", "0001-01-01 00:00:00", "9999-12-31", "infinity"})
    CHECK(read_trace(fmt::format("time,key,expires_at\n1700000000,a,{}\n", never)).requests[0].ttl == 0s);
  CHECK(read_trace("time,key,expires_at_ms\n5,a,65000\n").requests[0].ttl == 60s);
  CHECK(read_trace("key,expiryMs\na,1500\n", {{"column", "ttl=expiryMs"}}).requests[0].ttl == 1500ms);
  const ReadTrace mixed = read_trace("op,key,ttl\npsetex,a,1500\nsetex,a,2\n", {{"ttl-unit", "command"}});
  CHECK(mixed.requests[0].ttl == 1500ms);
  CHECK(mixed.requests[1].ttl == 2s);
}

TEST_CASE("a table with its newest row first reads as it does the other way up, though many rows share a second") {
  std::vector<std::string> rows(150'000);
  for (int row = 0; row < std::ssize(rows); ++row)
    rows[row] = fmt::format("{},{},k{},5\n", row / 9000, std::array{"set", "get", "getdel"}[row % 3], row / 3);
  const std::string oldest_first = fmt::format("time,op,key,size\n{}", fmt::join(rows, ""));
  std::ranges::reverse(rows);
  const auto keys_and_commands = [](const std::string& text) {
    std::vector<std::tuple<Instant, sim::KeyId, Command>> seen;
    for (const sim::Request& each : read_trace(text).requests) seen.emplace_back(each.at, each.key, each.command);
    return seen;
  };
  CHECK(keys_and_commands(fmt::format("time,op,key,size\n{}", fmt::join(rows, ""))) == keys_and_commands(oldest_first));
}

TEST_CASE("a quoted key may hold separators, quotes and line breaks, wherever a chunk ends") {
  std::string text = "key,size\n";
  for (int row = 0; row < 10'000; ++row) text += "\"a,\"\"b\"\"\nc\",5\nd\"e,6\n";
  const ReadTrace trace = read_trace(text);
  CHECK(std::ranges::count(trace.requests, workloads::key_id("a,\"b\"\nc"), &sim::Request::key) == 10'000);
  CHECK(std::ranges::count(trace.requests, workloads::key_id("d\"e"), &sim::Request::key) == 10'000);
  CHECK(mentions(refusal_of(text + "x,y\n"), "t:30002: size"));
}

TEST_CASE("times of day run on past midnight") {
  const ReadTrace trace = read_trace("time,key,ttl\n23:59:59,a,NULL\n00:00:01,b,\n");
  CHECK(trace.requests[1].at == Instant{2s});
  CHECK(trace.requests[1].key == workloads::key_id("b"));
}

TEST_CASE("each column shows whether its points mark thousands") {
  const ReadTrace trace = read_trace("time;key;size;ttl\n0.5;a;1.234.567;3.600\n1.250;b;2.000;60\n");
  CHECK(trace.requests[0].value.value_bytes == 1'234'567);
  CHECK(trace.requests[0].ttl == 1h);
  CHECK(trace.requests[1].at == Instant{750ms});
  CHECK(trace.requests[1].value.value_bytes == 2000);
  CHECK(read_trace("key,ttl\na,1.500\nb,60\n").requests[0].ttl == 1500ms);
  CHECK(read_trace("key;ttl\na;3.600\n", {{"decimal-mark", "comma"}}).requests[0].ttl == 1h);
}

TEST_CASE("every spelling of a date gives the same time") {
  for (const char* date :
       {"Tue, 14 Nov 2023 22:13:20 GMT", "Tue Nov 14 22:13:20 2023", "Tue Nov 14 14:13:20 PST 2023",
        "[14/Nov/2023:23:13:20 +0100]", "Nov 14, 2023 @ 22:13:20.000", "20231114T221320Z", "20231114221320",
        "2023-11-14 23:13:20 +0100 CET", "Tuesday, November 14, 2023 10:13:20\u202FPM", "14.11.2023 22:13:20,000",
        "2023\u5E7411\u670814\u65E5 22:13:20", "2023/11/15 06:13:20 GMT+8"}) {
    CAPTURE(date);
    CHECK(read_trace(fmt::format("time,key\n\"{}\",a\n", date)).unix_time_at_zero == 1'700'000'000s);
  }
  CHECK(read_trace("time,key\n45244.9259259259,a\n", {{"time-unit", "days"}}).unix_time_at_zero == 1'700'000'000s);
  CHECK(read_trace("time,key\n59:59.5,a\n00:01.0,a\n").requests[1].at == Instant{1500ms});
}

TEST_CASE("flags name other columns and supply what is missing") {
  const ReadTrace trace = read_trace(
      "lbn,op\n7,2a\n8,28\n", {{"column", "key=lbn,op=none"}, {"rate", "4"}, {"value-size", "1kb"}, {"ttl", "1m"}});
  REQUIRE(trace.requests.size() == 2);
  CHECK(trace.requests[1].at == Instant{250ms});
  CHECK(trace.requests[1].value.value_bytes == 1024);
  CHECK(trace.requests[1].ttl == 1min);
  CHECK(trace.requests[1].fill);
  CHECK(read_trace("7 1 0\n8 1 0\n", {{"column", "key=1"}}).requests[1].key == workloads::key_id("8"));
  CHECK(mentions(read_trace("key\na\n").notes, "--value-size"));
}

TEST_CASE("a bad or ambiguous CSV is refused with its line and cause, and without its text") {
  const std::string head = "time,op,key,size,ttl\n0,get,a:1,5,\n";
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {head + "1,get,secret,5,ten\n", "t:3: ttl"},
           {head + "1,secret,secret,5,\n", "t:3: op"},
           {head + "secret,get,secret,5,\n", "t:3: time"},
           {head + "1,get,secret,-5,\n", "t:3: size"},
           {head + "1,get,secret,600000000,\n", "t:3: size"},
           {head + "1,get,secret\n", "t:3: the row has 3 cells"},
           {"key,size,time\na,5,1\nb,5,2\nsecret,5\n", "t:4: time"},
           {head + "1,get,secret,x,5,6\n", "t:3: the row has 6 cells"},
           {head + "1,get,secret,5", "t:3: the file ends"},
           {head + "1,get,\"secret,5,\n", "t:3: a quoted cell"},
           {head + "1,get,,5,\n", "t:3: the key is empty"},
           {head + "1,get," + std::string(40'000, 'k') + ",5,\n", "t:3: the key is longer"},
           {head + std::string(3 << 20, 'k'), "t:3: the line is longer"},
           {head + "400000000,get,secret,5,\n", "ten years"},
           {"time,key\n01/02/2024 10:00,secret\n", "--date-order"},
           {"key;ttl\nsecret;3,600\n", "--decimal-mark"},
           {"key;ttl\nsecret;3.600\n", "t:2: a number's comma or point"},
           {"time,key\n45244.925926,secret\n", "--time-unit s or days"},
           {"time,key\n1.7E+09,secret\n", "t:2: a spreadsheet has rounded"},
           {"time,key\n1.76723e+09,secret\n", "t:2: a spreadsheet has rounded"},
           {fmt::format("time,key\n{}", fmt::join(std::vector<std::string>(30, "1/13/2026 0:00,secret\n"), "")),
            "no seconds"},
           {"time,key\n1700000000,a\n0,secret\n1700000001,a\n", "t:3: the time is over a month before"},
           {"time,key\n2026-01-01 00:00:00 CST,secret\n", "t:2: the time's zone"},
           {"time,key,expires_at\n5,secret,1700000000\n", "t:2: ttl is a deadline by the calendar"},
           {"op,key,ttl\npsetex,secret,1500\n", "--ttl-unit"},
           {"2026-01-01T00:00:00Z,GET,secret,cache-key\n2026-01-01T00:00:01Z,GET,b,cache-key\n", "--column key="},
           {"secret,GET,database\nb,GET,cache\n", "--column key="},
           {head + "#N/A,get,secret,5,\n", "t:3: time"},
           {R"({"time": 1, "key": "secret"})", "is JSON"},
           {"maxmemory 1gb\nrequirepass secret\n", "--config"},
           {"*2\r\n$6\r\nSELECT\r\n$1\r\n0\r\n", "append-only"},
           {"time,key\n2023/11/14 \u4E0B\u534810:13:20,secret\n", "t:2: time"},
           {"key,size,size\nsecret,1,2\n", "two columns are named size"},
           {"1,get,secret\n", "--column key="},
           {"time,key\n", "no requests"},
           {"", "is empty"},
       }) {
    const std::string message = refusal_of(text);
    CAPTURE(message);
    CHECK(mentions(message, cause));
    CHECK_FALSE(mentions(message, "secret"));
  }
}

TEST_CASE("a long trace from two hosts is sorted, alike on any number of threads") {
  constexpr int rows = 130'000;
  std::string text = "time,key\n";
  for (int row = 0; row < rows; ++row)
    text += fmt::format("{}.{:03},{}:{}\n", row / 1000 + (row % 2 == 0 ? 9 : 0), row % 1000,
                        row > 90'000 ? "late" : "early", row);
  const ReadTrace parallel = read_trace(text);
  CHECK(parallel.requests.size() == rows);
  CHECK(std::ranges::is_sorted(parallel.requests, {}, &sim::Request::at));
  CHECK(std::ranges::adjacent_find(parallel.requests, {}, &sim::Request::at) == parallel.requests.end());
  CHECK(parallel.families == std::vector<std::string>{"early", "late"});

  const tbb::global_control one_thread{tbb::global_control::max_allowed_parallelism, 1};
  CHECK(read_trace(text).requests == parallel.requests);
}

TEST_CASE("a row too late to sort is refused") {
  std::string text = "time,key\n";
  for (int row = 0; row < 120'000; ++row) text += "500,a\n";
  CHECK(mentions(refusal_of(text + "1,a\n"), "t:120002: time goes back"));
}

TEST_CASE("a row's command means what it means to the server") {
  const std::vector<sim::Request> requests = read_trace(
                                                 "time,op,key,size,ttl\n1700000000,EXPIREAT,a,,1700000030\n"
                                                 "1700000010,pexpireat,a,,1700000015000\n1700000011,PING,,,\n"
                                                 "1700000012,GetEx,a,,60\n")
                                                 .requests;
  REQUIRE(requests.size() == 4);
  CHECK(requests[0].ttl == 30s);
  CHECK(requests[1].ttl == 5s);
  CHECK(requests[2].command == sim::Command::get);
  CHECK(requests[3].command == sim::Command::expire);
  CHECK(requests[3].ttl == 60s);
}

TEST_CASE("a table that cannot be read as it is gets the very flags that would read it") {
  CHECK(mentions(refusal_of("version,time,op,size,block\n1,5,2a,512,907\n1,6,2a,512,33\n1,7,28,512,907\n"),
                 "t:1: the header has no key column; if column 5 holds the keys, add --column key=block --column "
                 "op=none"));
  CHECK(mentions(refusal_of("1 70 0\n2 31 0\n3 70 0\n"), "add --column key=2"));
  CHECK(mentions(refusal_of("time,op\n0,get,7,a\n0,get,7,c\n0,get,7,b\n"), "--column key="));
  CHECK(mentions(refusal_of("time,op,kye\n0,get,a\n"), "--column key=kye"));
  CHECK(mentions(refusal_of("key,size,tll\na,1,60\n"), "t:1: unknown column \"tll\"; did you mean \"ttl\"?"));
  CHECK(mentions(refusal_of("op,key\ngte,a\n"), "t:2: op is not a command; did you mean \"get\"?"));
  CHECK(refusal_of("key,site\na,berlin\n") == "accepted");
  CHECK_FALSE(mentions(refusal_of("secret,hunter\nother,hunter\n"), "hunter"));
}

TEST_CASE("columns are known by their other names, or by what they hold") {
  const std::string rows =
      "\n1700000000.25,get,user:1,1200,3600\n1700000000.5,set,user:2,40,15\n1700000002,del,user:1,,\n";
  for (const char* header : {"created_at,action,key,length,expiry", "event_time,type,key,size_in_bytes,exptime"})
    CHECK(read_trace(header + rows).requests == read_trace("time,op,key,size,ttl" + rows).requests);
  CHECK(read_trace("key,ttl_hrs\na,2\n").requests.at(0).ttl == 2h);
}

TEST_CASE("columns that only look like those are left unread") {
  CHECK(read_trace("key,type,level,expired,timed,length_ms,expiry,updated_at,requests\n"
                   "a,set,INFO,1,yes,30,2024-01-01,1700000000,1700000000\n"
                   "b,set,INFO,1,yes,40,2024-01-02,1700000009,1700000009\n")
            .requests == read_trace("key\na\nb\n").requests);
}

TEST_CASE("a latency is not taken for the clock") {
  std::string text = "key,time_ms\n";
  for (int row = 0; row < 100; ++row) text += fmt::format("a,{}\n", row % 7);
  CHECK(mentions(refusal_of(text), "--column time=none"));
  CHECK(refusal_of(text, {{"column", "time=2"}}) == "accepted");
}

TEST_CASE("dates with no year, a short one first, or a named zone keep their spacing") {
  const auto gap = [](const std::string& first, const std::string& second, TraceFlags flags = {}) {
    return read_trace("time,key\n" + first + ",a\n" + second + ",a\n", flags).requests.at(1).at - time_zero;
  };
  CHECK(gap("Nov 14 10:59:30", "Nov 14 11:00:00") == 30s);
  CHECK(gap("Dec 31 23:59:30", "Jan  1 00:00:00") == 30s);
  CHECK(gap("24-01-15 23:59:59", "24-01-16 00:00:00", {{"date-order", "ymd"}}) == 1s);
  CHECK(gap("2023-11-14T22:13:20+01:00[Europe/Paris]", "Tue Nov 14 2023 21:13:25 GMT+0000 (UTC)") == 5s);
  CHECK(mentions(refusal_of("time,key\n24-01-15 23:59:59,a\n"), "--date-order ymd"));
}

TEST_CASE("a deadline's date has its order settled too") {
  const std::string text = "time,key,expires_at\n1706745600,a,01/02/2024 01:00\n";
  CHECK(mentions(refusal_of(text), "--date-order"));
  CHECK(read_trace(text, {{"date-order", "dmy"}}).requests.at(0).ttl == 1h);
}

TEST_CASE("a list of bare keys has its comments, rules and totals skipped") {
  CHECK(read_trace("key\n-----\na\n# note\nkey\nb\n(2 rows)\nTotal\n").requests.size() == 2);
  CHECK(read_trace("key\n#channel\ntotal\n").requests.size() == 2);
}

TEST_CASE("op_count alone does not make a file Meta's") {
  const ReadTrace trace = read_trace("time,op,key,size,op_count\n0,get,a,5,2\n0.5,get,b,5,1\n");
  REQUIRE(trace.requests.size() == 3);
  CHECK(trace.requests[1].at == time_zero);
}

}  // namespace
}  // namespace evictsim::testing
