#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "tests/support/program.hpp"

namespace evictsim::testing {
namespace {

constexpr std::string_view sample_replies = " --info info-1.txt --info info-2.txt";

/// A folder with the samples of docs/shrink.md, which Redis 7.2.11 wrote.
class SampleNode {
 public:
  SampleNode() {
    for (const char* name : {"info-1.txt", "info-2.txt", "dump.rdb"})
      copy(std::filesystem::path{EVICTSIM_SOURCE_FOLDER} / "docs/samples" / name, folder.path());
  }

  [[nodiscard]] Finished run(const std::string& command) const { return shell(folder, command); }
  [[nodiscard]] nlohmann::json json(const std::string& command) const {
    const Finished finished = run(command + " --format json");
    REQUIRE_MESSAGE(finished.status == 0, finished.err);
    return nlohmann::json::parse(finished.out);
  }

  ScratchFolder folder;
};

std::string fit_with(const std::string& more) { return "evictsim fit" + std::string{sample_replies} + more; }

double gap_between(const nlohmann::json& number, double expected) { return std::abs(number.get<double>() - expected); }

}  // namespace

TEST_CASE("inspect knows a dump, INFO, a config and a trace by their content, also compressed and piped") {
  const SampleNode node;
  const nlohmann::json dump = node.json("gzip < dump.rdb | evictsim inspect -");
  const nlohmann::json info = node.json("cat info-1.txt info-2.txt | evictsim inspect -");
  CHECK(dump["keys"] == 7368);  // As redis-check-rdb counts them.
  CHECK(dump["keys"] == info["keys"]);
  CHECK(dump["expires"] == info["expires"]);
  CHECK(dump["used_memory"].get<double>() == doctest::Approx(info["used_memory"].get<double>()).epsilon(0.01));
  CHECK(dump["families"].contains("session"));
  CHECK(node.json("echo 'maxmemory 4096' | evictsim inspect -")["findings"][0]["id"] == "maxmemory-unit-slip");
  CHECK(node.json(R"(printf 'time,key\n1,a\n2,a\n' | evictsim inspect -)")["distinct_keys"] == 1);
}

TEST_CASE("no key or password reaches a report or a fitted scenario unless asked for") {
  const SampleNode node;
  node.folder.write("redis.conf", "requirepass hunter2\nmasterauth hunter2\nhz 10\n");
  const std::string everything =
      "for format in text json csv markdown html; do evictsim inspect dump.rdb --format $format && "
      "evictsim inspect redis.conf --format $format || exit; done; " +
      fit_with(" --snapshot dump.rdb --config redis.conf -o node.json --format html && cat node.json");
  CHECK(node.run("(" + everything + ") > all").status == 0);
  CHECK(node.run("grep -cE 'hunter2|(product|session):[0-9]{3}' all").out == "0\n");
  CHECK(node.run("evictsim inspect dump.rdb --show-keys | grep -qE 'product:[0-9]{10}'").status == 0);
}

TEST_CASE("the samples' fit gives what the same traffic gave on smaller real servers, on any number of threads") {
  const SampleNode node;
  CHECK(node.json(fit_with(" --snapshot dump.rdb -o node.json"))["method"] == "idle_times");
  CHECK(gap_between(node.json("evictsim run node.json --maxmemory 8mb")["totals"]["settled_hit_rate"], 0.781) < 0.015);
  CHECK(gap_between(node.json("evictsim run node.json --maxmemory 4mb")["totals"]["settled_hit_rate"], 0.653) < 0.015);
  CHECK(node.run("evictsim run node.json --maxmemory 32mb").out.contains("cannot tell"));
  CHECK(node.run(fit_with(" --snapshot dump.rdb -o again.json --threads 1 && cmp node.json again.json")).status == 0);
}

TEST_CASE("a short trace is fitted by family, and runs for longer as its source does") {
  const SampleNode node;
  node.folder.write("source.json",
                    R"({"format": 1, "duration": "30s", "settings": {"maxmemory-policy": "allkeys-lru"}, "families": [
    {"name": "item", "keys": 200000, "popularity": {"zipf": 0.9}, "rate": 4000, "value_size": 300, "ttl": "2m"},
    {"name": "log", "popularity": "unique", "rate": 200, "mix": {"set": 1}, "value_size": 80, "ttl": "10s"}]})");
  REQUIRE(node.run("evictsim convert source.json -o short.evt").status == 0);
  const nlohmann::json fit =
      node.json("cat short.evt | evictsim fit --trace - --maxmemory-policy allkeys-lru -o fitted.json");
  CHECK(fit["largest_maxmemory"] < 30 << 20);
  const nlohmann::json families = nlohmann::json::parse(node.folder.read("fitted.json"))["families"];
  CHECK(gap_between(families[0]["popularity"]["zipf"], 0.9) < 0.03);
  CHECK(families[0]["ttl"] == "2m");
  CHECK(families[1]["popularity"] == "unique");
  const auto settled = [&](const std::string& name) {
    return node.json("evictsim run --maxmemory 8mb --duration 5m " + name)["totals"]["settled_hit_rate"];
  };
  CHECK(gap_between(settled("fitted.json"), settled("source.json")) < 0.01);
}

TEST_CASE("fit refuses evidence that cannot support it, and writes nothing") {
  const SampleNode node;
  const auto refuses = [&](const std::string& command, const char* cause) {
    const Finished finished = node.run(command + " -o node.json");
    CHECK(finished.status == 2);
    CHECK_MESSAGE(finished.err.contains(cause), finished.err);
    CHECK_FALSE(exists(node.folder.path() / "node.json"));
  };
  refuses("evictsim fit --snapshot dump.rdb", "holds no rates");
  refuses("evictsim fit --info <(sed s/role:master/role:slave/ info-2.txt)", "replica");
  refuses("evictsim fit --info <(sed -E 's/(keyspace_[a-z]*):.*/\\1:9/' info-2.txt)", "only 18 reads");
  refuses("evictsim fit --info <(sed s/keys=7/keys=77/ info-2.txt) --snapshot dump.rdb", "from one node");
  refuses(fit_with(" --snapshot <(head -c 9000 dump.rdb)"), "truncated");
  CHECK(node.run(fit_with(" -o info-1.txt")).status == 2);
}

TEST_CASE("idle times that the rates of INFO cannot give are set aside for a range") {
  const SampleNode node;
  const nlohmann::json fit = node.json(
      "evictsim fit --snapshot dump.rdb -o node.json --info <(sed -E 's/(uptime_in_seconds:[0-9]*)/\\10/' info-2.txt)");
  CHECK(fit["method"] == "counters");
  CHECK(fit["curve"][1]["hit_rate_low"] < 0.781);
  CHECK(fit["curve"][1]["hit_rate_high"] > 0.781);
}

}  // namespace evictsim::testing
