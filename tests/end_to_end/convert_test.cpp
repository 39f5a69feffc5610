#include <doctest/doctest.h>
#include <fmt/format.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "tests/support/program.hpp"

namespace evictsim::testing {
namespace {

std::string secret_capture() {
  std::string text = "OK\n1700000000.000000 [0 10.9.8.7:5000] \"AUTH\" \"hunter2\"\n";
  for (int i = 0; i < 300; ++i) {
    const std::string head = fmt::format("{}.000000 [0 10.9.8.7:5000]", 1'700'000'001 + i);
    text += fmt::format("{} \"GET\" \"session:hunter2x{}\"\n", head, i % 100);
    if (i < 100) text += fmt::format("{} \"SET\" \"session:hunter2x{}\" \"hunter2\"\n", head, i);
  }
  return text;
}

nlohmann::json converted_totals(const ScratchFolder& folder, std::string_view arguments) {
  const Finished finished = shell(folder, fmt::format("evictsim run {} --format json", arguments));
  REQUIRE_MESSAGE(finished.status == 0, finished.err);
  return nlohmann::json::parse(finished.out)["totals"];
}

TEST_CASE("a converted capture replays alike, and holds no key, value, password or address") {
  const ScratchFolder folder;
  folder.write("monitor.log", secret_capture());
  for (const std::string name : {"out.evt", "out.csv"}) {
    const Finished finished = shell(folder, "gzip -c monitor.log | evictsim convert - -o " + name);
    REQUIRE_MESSAGE(finished.status == 0, finished.err);
    for (const char* secret : {"hunter2", "10.9.8.7"}) CHECK_FALSE((folder.read(name) + finished.err).contains(secret));
    const nlohmann::json totals = converted_totals(folder, "--trace " + name);
    CHECK(totals["keyspace_misses"] == 100);
    CHECK(totals["keyspace_hits"] == 200);
  }
}

TEST_CASE("a recorded flush empties its database, or all of them, however the trace is run") {
  const ScratchFolder folder;
  std::string capture;
  for (int key = 0; key < 4000; ++key) capture += fmt::format("1.000000 [{} a] \"SET\" \"k:{}\" \"v\"\n", key % 2, key);
  folder.write("one", capture + "2.000000 [1 a] \"FLUSHDB\"\n");
  folder.write("all", capture + "2.000000 [0 a] \"flushall\" \"ASYNC\"\n3.000000 [0 a] \"GET\" \"k:0\"\n");
  REQUIRE(shell(folder, "evictsim convert one -o one.evt && evictsim convert one -o one.csv").status == 0);
  for (const std::string name : {"one", "one.evt", "one.csv"})
    CHECK(converted_totals(folder, "--trace " + name)["keys"] == 2000);
  for (const std::string way : {"", "--primaries 3", "--sample 0.25"})
    CHECK(converted_totals(folder, "--trace all " + way)["keys"] == 0);
}

TEST_CASE("two conversions match only under one salt file, which is not stored") {
  const ScratchFolder folder;
  folder.write("in", secret_capture());
  folder.write("salt", "pepper and mustard\n");
  REQUIRE(
      shell(folder, "for n in 1 2; do evictsim convert in -o r$n && evictsim convert in -o s$n --salt-file salt; done")
          .status == 0);
  CHECK(folder.read("r1") != folder.read("r2"));
  CHECK(folder.read("s1") == folder.read("s2"));
  CHECK_FALSE(folder.read("s1").contains("pepper"));
}

TEST_CASE("a dump converted with its trace still matches it") {
  using namespace std::string_literals;
  const ScratchFolder folder;
  folder.write("dump.rdb", "REDIS0003\xFE\0\0\6user:1\5hello\xFF"s);
  folder.write("trace.csv", "time,key,size\n0,user:1,5\n1,user:2,5\n");
  REQUIRE(shell(folder, "evictsim convert trace.csv --snapshot dump.rdb -o both && evictsim convert trace.csv -o alone")
              .status == 0);
  CHECK(converted_totals(folder, "--trace both")["keyspace_hits"] == 1);
  CHECK(shell(folder, "evictsim run --trace alone --snapshot dump.rdb").status == 2);
}

TEST_CASE("a scenario's export replays to the scenario's own result") {
  const ScratchFolder folder;
  folder.write(
      "s.json",
      R"({"format": 1, "duration": "20s", "families": [{"name": "a", "keys": 5000, "rate": 1000, "ttl": 3}]})");
  REQUIRE(shell(folder, "evictsim convert s.json -o s.evt").status == 0);
  CHECK(converted_totals(folder, "--trace s.evt --duration 20s") == converted_totals(folder, "s.json"));
}

TEST_CASE("Ctrl-C on a live capture leaves a whole file") {
  const ScratchFolder folder;
  folder.write("monitor.log", secret_capture() + "1700000400.000000 [0 10.9.8.7:5000] \"GET\" \"sess");
  // Opening the pipe waits for the reader, which by then has its signal handler.
  const Finished finished = shell(
      folder, "mkfifo live; evictsim convert live -o out & exec 3> live; cat monitor.log >&3; kill -INT $!; wait $!");
  REQUIRE_MESSAGE(finished.status == 0, finished.err);
  CHECK(converted_totals(folder, "--trace out")["keyspace_hits"] == 200);
}

TEST_CASE("a failed conversion leaves its output as it was") {
  const ScratchFolder folder;
  folder.write("bad.csv", "time,key\n0,a\nnoon,b\n");
  folder.write("out", "earlier");
  CHECK(shell(folder, "evictsim convert bad.csv -o out").status == 2);
  CHECK(folder.read("out") == "earlier");
  folder.write("good.csv", secret_capture());
  CHECK(shell(folder, "evictsim convert good.csv -o good.csv").status == 2);
  CHECK(shell(folder, "gzip -c good.csv | head -c 900 | evictsim convert - -o cut").status == 2);
  CHECK_FALSE(std::filesystem::exists(folder.path_of("cut")));
}

}  // namespace
}  // namespace evictsim::testing
