#include <doctest/doctest.h>
#include <fmt/format.h>

#include "tests/support/program.hpp"

namespace evictsim::testing {
namespace {

constexpr std::string_view memory_cap = "ulimit -v 1000000";

/// In `script`, `capped` is the program with a cap on its memory and time, and `repeat TEXT N` prints TEXT N times.
void check_quick_refusal(std::string_view script, std::string_view words) {
  const Finished finished = shell(fmt::format(
      "capped() (\n{}\ntimeout 20 evictsim \"$@\" --threads ${{threads:-2}})\nrepeat() {{ yes \"$1\" | head -n $2 "
      "| tr -d '\\n'; }}\n{}",
      memory_cap, script));
  CAPTURE(script);
  CAPTURE(finished.err);
  CHECK(finished.status == 2);
  CHECK(finished.out.empty());
  CHECK(finished.err.size() < 1000);
  CHECK(finished.err.contains(words));
}

void check_trace_refusal(std::string_view writer, std::string_view words) {
  check_quick_refusal(fmt::format("({}) 2>/dev/null | capped run --trace -", writer), words);
}

/// `fields` are those of a scenario's one family, and `rest` those of the scenario itself.
void check_scenario_refusal(std::string_view fields, std::string_view rest, std::string_view words) {
  check_quick_refusal(
      fmt::format(R"(echo '{{"families": [{{"name": "a", {}}}], {}}}' >s.json; capped run s.json)", fields, rest),
      words);
}

TEST_CASE("a CSV trace past a limit is refused with its line, even if it never ends") {
  check_trace_refusal("echo key; echo a; yes | tr -d '\\n'", ":3: the line is longer than the limit of 1 MB");
  check_trace_refusal("echo key; echo '\"a'; yes", ":2: the line is longer than the limit of 1 MB, or a quote");
  check_trace_refusal("echo key; repeat a, 300; echo", ":2: the row has more than 256 cells");
  check_trace_refusal("echo key; repeat k 16384; echo", ":2: the key is longer than the limit of 16383");
  check_trace_refusal("echo key,size; echo a,536870913", ":2: size is not a whole number from 0 to 536870912");
  check_trace_refusal("echo key,db; echo a,256", ":2: db is not a whole number from 0 to 255");
  check_trace_refusal("echo key,op_count; echo a,1000001", ":2: op_count is not a whole number from 0 to 1000000");
  check_trace_refusal("echo time,key; echo 0,a; echo 400000000,a", "the limit of ten years");
  check_trace_refusal("cat /dev/zero", "is binary");
  check_trace_refusal("yes 'a title' | head -n 50; echo key,size; yes a,1",
                      ":51: the header lies past the limit of 50 rows");
  check_trace_refusal("repeat x 70000; echo; echo key,size; yes a,1", "no header in the first");
  check_trace_refusal("echo time,key; yes 100,a | head -n 110000; yes 39,a", ":110002: time goes back");
}

TEST_CASE("a capture past a limit is refused with its line") {
  const std::string start = R"(echo '1.000000 [0 a] "GET" "a"'; )";
  check_trace_refusal(start + R"(printf '1.000000 [0 a] "SET" "a" "'; tr '\0' x </dev/zero)",
                      ":2: the line is longer than the limit of 64 MB");
  check_trace_refusal(start + R"(printf '1.000000 [0 a] "GET" "'; repeat k 16384; echo '"')",
                      ":2: a key is longer than");
  check_trace_refusal(start + R"(echo '1.000000 [256 a] "GET" "a"')", ":2: the database number is above");
  check_trace_refusal(start + R"(printf '1.000000 [0 a] "DEL"'; repeat ' "a"' 1100000; echo)",
                      ":2: the command has more than the limit");
}

TEST_CASE("a scenario past a limit is refused with its JSON path") {
  const std::string_view small = R"("keys": 10, "rate": 1)";
  const std::string_view brief = R"("duration": "1s")";
  check_scenario_refusal(R"("keys": 1e13, "rate": 1)", brief, "/families/0/keys");
  check_scenario_refusal(R"("keys": 10, "rate": 1e10)", brief, "/families/0/rate");
  check_scenario_refusal(R"("keys": 10, "rate": 1, "key_size": 16384)", brief, "/families/0/key_size");
  check_scenario_refusal(R"("keys": 10, "rate": 1, "value_size": "513mb")", brief, "/families/0/value_size");
  check_scenario_refusal(R"("keys": 10, "rate": 1, "database": 256)", brief, "/families/0/database");
  check_scenario_refusal(small, R"("duration": "3651d")", "/duration");
  check_scenario_refusal(small, R"("duration": "1d", "interval": "1ms")", "interval");
  check_scenario_refusal(small, R"("duration": "1s", "primaries": 1001)", "/primaries");
  check_scenario_refusal(R"("keys": 1e12, "rate": 1, "preload": true)", brief, "--sample");
  check_scenario_refusal(R"("keys": 10, "rate": 1e9)", R"("duration": "1d")", "--sample");
  check_quick_refusal(R"((echo '{"families":'; repeat [ 100000) >s.json; capped run s.json)", "32");
  check_quick_refusal("(echo {; head -c 17M /dev/zero | tr '\\0' ' ') >s.json; capped run s.json",
                      "larger than the limit");
  check_quick_refusal(
      R"(echo "{\"duration\": 1, \"families\": [$(seq -s, -f '{"name": "f%g", "keys": 1}' 4097)]}" >s.json
                         capped run s.json)",
      "/families");
}

TEST_CASE("a scenario's list past its limit is refused") {
  const auto check_list = [](std::string_view name, std::string_view item, int limit) {
    check_quick_refusal(fmt::format(R"((echo '{{"{}": ['; repeat '{},' {}; echo ']}}') >s.json; capped run s.json)",
                                    name, item, limit + 1),
                        fmt::format("/{}: too many; the limit is {}", name, limit));
  };
  check_list("events", R"({"at": 1, "flush": true})", 10'000);
  check_list("alternatives", R"([{"name": "a", "keys": 1, "rate": 1}])", 64);
}

TEST_CASE("a flag past its limit is refused") {
  check_quick_refusal("threads=1025 capped run zipf",
                      "--threads: got \"1025\"; expected a whole number from 1 to 1024");
  check_quick_refusal("yes key | capped run --trace - $(seq -f '--family f=%g' 2001)", "the limit of 2000 patterns");
  check_quick_refusal("repeat x 65537 >c.json; capped run zipf --costs c.json", "65536 bytes");
}

TEST_CASE("a study past a limit is refused before it starts") {
  check_quick_refusal("capped compare zipf --vary hz=$(seq -s, 50) --vary maxmemory-samples=$(seq -s, 50)",
                      "over 2000 combinations");
  check_quick_refusal("capped compare zipf --seeds 101", "--seeds");
  check_quick_refusal("capped compare zipf --shard 1/100001", "--shard");
}

TEST_CASE("a server's file past a limit is refused") {
  check_quick_refusal("yes 'hz 10' | capped run zipf --config -", "larger than the limit");
  check_quick_refusal("echo 'include a.conf' >a.conf; capped run zipf --config a.conf", "a.conf:1");
  check_quick_refusal(
      "echo 'hz 10' >b.conf; yes 'include b.conf' | head -n 1001 >a.conf; capped run zipf --config a.conf",
      "a.conf:1001: includes are past the limit of 1000 files");
  check_quick_refusal("seq -f f%.0f:1 1100000 | capped run zipf --info -", "the limit of a million INFO fields");
  check_quick_refusal(R"((printf 'REDIS0009\0\x80\0\x10\0\1'; yes) 2>/dev/null | capped run --snapshot -)",
                      "a key is longer than the limit of 1 MB");
  check_quick_refusal(
      R"((printf 'REDIS0011\x10\1k\x80\4\0\0\1\0\0\0\0\xff\xff'; yes) 2>/dev/null | capped run --snapshot -)",
      "larger than the limit of 64 MB");
  // A value that claims to have a terabyte.
  check_quick_refusal(R"(printf 'REDIS0009\0\1k\x81\0\0\1\0\0\0\0\0' >d.rdb; capped run --snapshot d.rdb)", "d.rdb");
}

}  // namespace
}  // namespace evictsim::testing
