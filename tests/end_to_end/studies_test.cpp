#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "tests/support/program.hpp"

namespace evictsim::testing {
namespace {

constexpr const char* small_cache =
    " --keys 30000 --rate 2000 --ttl 20s --duration 40s --maxmemory 2mb --maxmemory-policy allkeys-lru";

std::string output_of(const ScratchFolder& folder, const std::string& command) {
  const Finished finished = shell(folder, command);
  CAPTURE(command);
  CAPTURE(finished.err);
  REQUIRE(finished.status == 0);
  return finished.out;
}

}  // namespace

TEST_CASE("later wins: the preset, the scenario, the config, the flags") {
  const ScratchFolder folder;
  folder.write(
      "s.json",
      R"({"settings": {"maxmemory-samples": 6, "hz": 6, "lfu-log-factor": 6}, "duration": "1s", "families": [{"name": "a", "keys": 1, "rate": 1}]})");
  folder.write("redis.conf", "hz 7\nlfu-log-factor 7\n");
  const auto settings = nlohmann::json::parse(output_of(
      folder,
      "evictsim run s.json --lfu-log-factor 8 --config redis.conf --preset elasticache --format json"))["settings"];
  CHECK(settings["maxmemory-policy"] == "volatile-lru");
  CHECK(settings["maxmemory-samples"] == "6");
  CHECK(settings["hz"] == "7");
  CHECK(settings["lfu-log-factor"] == "8");
}

TEST_CASE("a requirement that fails ends in status 1") {
  for (const std::string command : {"run", "compare --vary hz=10", "size", "tune"}) {
    CAPTURE(command);
    CHECK(shell("evictsim " + command + small_cache + " --require 'hit_rate>=0.99'").status == 1);
    CHECK(shell("evictsim " + command + small_cache + " --require 'hit_rate>=0.3'").status == 0);
  }
}

TEST_CASE("a row of compare is the run of that row, from a trace on a pipe too") {
  const ScratchFolder folder;
  output_of(folder,
            "(echo time,key,size; seq 0 49999 | awk '{print $1 / 1000 \",k\" ($1 * $1) % 9973 \",300\"}') > t.csv");
  const std::string shared = " --maxmemory 2mb --warmup 5s --format json";
  const auto run =
      nlohmann::json::parse(output_of(folder, "evictsim run --trace t.csv --maxmemory-policy allkeys-lfu" + shared));
  const auto rows =
      nlohmann::json::parse(output_of(folder, "cat t.csv | evictsim compare --trace - --seeds 1" + shared))["runs"];
  REQUIRE(rows.size() == 8);
  CHECK(rows[2]["varied"]["maxmemory-policy"] == "allkeys-lfu");
  CHECK(rows[2]["totals"] == run["totals"]);
}

TEST_CASE("the lines that size gives for redis.conf hold the policy that it chose") {
  const std::string report =
      shell(std::string{"evictsim size --each-policy --require 'hit_rate>=0.3'"} + small_cache).out;
  CHECK(report.find("\n  maxmemory-policy ", report.find("\nredis.conf\n")) < report.find("\nEach row\n"));
}

TEST_CASE("a real server confirms an answer from size, and one from tune") {
  const ScratchFolder folder;
  const std::string workload =
      " --keys 150000 --rate 2000 --duration 1m --warmup 0s --server redis-7.0 --allocator jemalloc-system"
      " --maxmemory 3mb --maxmemory-policy allkeys-random";
  output_of(folder,
            "ln -s $(command -v redis-check-rdb) redis-server");  // Debian's redis-tools holds the whole server.
  for (const auto& [command, hit_rate] : {std::pair{"size", 0.6}, {"tune", 0.555}}) {
    const std::string question = fmt::format("evictsim {}{} --require 'hit_rate>={}'", command, workload, hit_rate);
    CAPTURE(question);
    REQUIRE_FALSE(output_of(folder, question + " | sed -n '/^redis.conf$/,/^$/s/^  /--/p' | tee flags").empty());
    const auto verdict = nlohmann::json::parse(
        output_of(folder, "evictsim validate --binary ./redis-server --format json" + workload + " $(cat flags)"));
    CHECK(verdict["real"]["hit_rate"].get<double>() > hit_rate - 0.005);
  }
}

TEST_CASE("shards run by GNU parallel merge into the whole study, and the thread count changes nothing") {
  const ScratchFolder folder;
  for (const std::string question :
       {"compare --vary maxmemory-policy=allkeys-lru,allkeys-lfu --vary keys.ttl_jitter=0,0.2 --sample 0.5",
        "size --require hit_rate\\>=0.5 --vary server=redis-7.2,valkey-9.1", "tune --seeds 2"}) {
    CAPTURE(question);
    const std::string study = "evictsim " + question + small_cache;
    const std::string whole = output_of(folder, study + " --threads 1 --format json");
    CHECK(output_of(folder, study + " --threads 4 --format json") == whole);
    output_of(folder, "parallel --will-cite -q " + study + " --shard {}/3 -o part-{}.json ::: 1 2 3");
    CHECK(output_of(folder, "evictsim merge part-3.json part-1.json part-2.json --format json") == whole);
  }
}

TEST_CASE("shards share the bulk of a search for one size, and of tune") {
  const ScratchFolder folder;
  const auto runs_in = [&](const std::string& part, std::string_view sampling) {
    std::set<std::string> runs;
    const auto stored = nlohmann::json::parse(output_of(folder, "cat " + part));
    for (const auto& [trial, run] : stored["notebook"]["runs"].items())
      if (trial.starts_with(sampling)) runs.insert(trial);
    return runs;
  };
  for (const std::string question : {"size --require hit_rate\\>=0.5", "tune --seeds 2"}) {
    CAPTURE(question);
    const std::string study =
        "evictsim " + question +
        " --keys 400000 --rate 10000 --duration 50s --maxmemory 8mb --maxmemory-policy allkeys-lru";
    output_of(folder, "parallel --will-cite -q " + study + " --shard {}/2 -o part-{}.json ::: 1 2");
    const std::set<std::string> first = runs_in("part-1.json", "1/1 ");
    const std::set<std::string> second = runs_in("part-2.json", "1/1 ");
    CHECK(std::min(first.size(), second.size()) >= 2);
    CHECK(std::max(first.size(), second.size()) <= std::min(first.size(), second.size()) + 1);
    // Both may need the run that finds the warm-up.
    CHECK(std::ranges::count_if(first, [&](const std::string& trial) { return second.contains(trial); }) <= 1);
    CHECK(output_of(folder, "evictsim merge part-1.json part-2.json --format json") ==
          output_of(folder, study + " --format json"));
  }
}

TEST_CASE("tune tries jitter on a trace from a pipe, as it does from a file") {
  const ScratchFolder folder;
  output_of(folder,
            "(echo time,key,size,ttl; seq 0 69999 | awk '{print $1 / 1000 \",page:\" $1 % 1000 \",100,30\"}') > t.csv");
  const std::string question = " --warmup 5s --require 'peak_misses_per_s<=400' --format json";
  const auto piped = nlohmann::json::parse(output_of(folder, "cat t.csv | evictsim tune --trace -" + question));
  CHECK(piped["recommended"].contains("page.ttl_jitter"));
  CHECK(piped["runs"] == nlohmann::json::parse(output_of(folder, "evictsim tune --trace t.csv" + question))["runs"]);

  const auto row = nlohmann::json::parse(
      output_of(folder, "evictsim compare --trace t.csv --seeds 1 --vary page.ttl_jitter=0.1" + question));
  const auto run =
      nlohmann::json::parse(output_of(folder, "evictsim run --trace t.csv --rewrite page.ttl_jitter=0.1" + question));
  CHECK(row["runs"][0]["totals"] == run["totals"]);
}

TEST_CASE("a trace that would outgrow the machine, or take hours, is refused from its length and its first part") {
  const ScratchFolder folder;
  // The rest of the file is a hole, which no reader would get through.
  output_of(folder, "(echo key; seq 1000000 2500000) > t.csv && truncate -s 1T t.csv");
  for (const auto& [command, words] : {std::pair{"run", "resident keys needs"},
                                       {"run --maxmemory 10mb", "read less of the trace with --duration"},
                                       {"compare --maxmemory 10mb", "read less of the trace with --duration"}}) {
    const Finished finished = shell(folder, fmt::format("evictsim {} --trace t.csv --rate 100000", command));
    CHECK(finished.status == 2);
    CHECK_MESSAGE(finished.err.contains(words), finished.err);
  }
  output_of(folder, "evictsim run --trace t.csv --rate 100000 --duration 6s");
}

TEST_CASE("fit gives a range that holds the truth if the dump is from another time, or another load, than INFO") {
  const ScratchFolder folder;
  // Real servers of 8 MB hit 78.1% under the traffic of these files.
  for (const std::string_view change : {"s/^server_time_usec:18000/server_time_usec:18001/' info-1.txt info-2.txt",
                                        "s/^server_time_usec:18000035/server_time_usec:18000051/; "
                                        "s/^uptime_in_seconds:3599/uptime_in_seconds:5199/' info-1.txt"}) {
    const auto fit = nlohmann::json::parse(output_of(
        folder,
        fmt::format("cp '" EVICTSIM_SOURCE_FOLDER "'/docs/samples/* . && sed -i '{} && evictsim fit --info info-1.txt "
                    "--info info-2.txt --snapshot dump.rdb -o node.json --format json",
                    change)));
    CHECK(fit["method"] == "idle_times");
    CHECK(fit["curve"][1]["hit_rate_low"].get<double>() < 0.771);
    CHECK(fit["curve"][1]["hit_rate_high"].get<double>() > 0.791);
  }
}

TEST_CASE("merge refuses parts that are missing, repeated or of another study") {
  const ScratchFolder folder;
  const std::string study = "evictsim compare --keys 100 --duration 1s --vary hz=10,20";
  output_of(folder, study + " --shard 1/2 -o 1 && " + study + " --shard 2/2 -o 2 && " + study +
                        " --seed 2 --shard 2/2 -o other && " + study + " --shard 2/3 -o third && " + study +
                        " --format json -o whole");
  for (const auto& [parts, words] : {std::pair{"1", "missing: 2"},
                                     {"1 2 2", "repeated"},
                                     {"1 other", "options differ"},
                                     {"1 third", "one of 3 parts"},
                                     {"whole", "not a part"}}) {
    const Finished finished = shell(folder, std::string{"evictsim merge "} + parts);
    CHECK(finished.status == 2);
    CHECK_MESSAGE(finished.err.contains(words), finished.err);
  }
}

TEST_CASE("a sample that is too thin for a requirement is called out") {
  const ScratchFolder folder;
  for (const std::string command : {"run", "compare --vary hz=10"}) {
    const std::string sampled = "evictsim " + command + small_cache + " --sample 0.5 --require ";
    CHECK(output_of(folder, sampled + "'latency_p99_ms<=5'").contains("sample-too-thin"));
    CHECK_FALSE(output_of(folder, sampled + "'hit_rate>=0.1'").contains("sample-too-thin"));
  }
}

TEST_CASE("a study of policies says when memory never fills") {
  for (const std::string command : {"compare", "tune"})
    CHECK(shell("evictsim " + command + " --keys 100 --duration 1s --format json").out.contains("Memory never fills"));
}

TEST_CASE("a fitted scenario sizes its host by the fragmentation that INFO showed, where that is much") {
  const ScratchFolder folder;
  output_of(folder, "cp '" EVICTSIM_SOURCE_FOLDER
                    "'/docs/samples/* . && "
                    "sed -i 's/^mem_fragmentation_ratio:[0-9.]*/mem_fragmentation_ratio:9/' info-2.txt && "
                    "evictsim fit --info info-1.txt --info info-2.txt --snapshot dump.rdb -o node.json");
  CHECK(nlohmann::json::parse(output_of(folder, "cat node.json"))["host"]["fragmentation"] == 9);
}

TEST_CASE("size gives no line for redis.conf while the data still grows, and run sees the refusals coming") {
  const ScratchFolder folder;
  folder.write("s.json", R"({"settings": {"maxmemory": "8mb"}, "duration": "1m", "families": [
    {"name": "log", "popularity": "unique", "rate": 500, "mix": {"set": 1}}]})");
  const std::string report = output_of(folder, "evictsim size s.json --require rejected_writes=0");
  CHECK(report.contains("It holds only"));
  CHECK_FALSE(report.contains("\nredis.conf\n"));
  CHECK(output_of(folder, "evictsim run s.json").contains("near-refusing-writes"));
}

TEST_CASE("a protected pattern that matches nothing is refused, and a protected loss fails a run's requirements") {
  CHECK(shell("printf 'key\\nlock:1\\n' | evictsim run --trace - --family 'locks=locks:*' --protect locks").status ==
        2);
  CHECK(shell(std::string{"evictsim run --protect keys --require 'hit_rate>0'"} + small_cache).status == 1);
}

TEST_CASE("a switch takes no value, and a fit whose report fails leaves the old scenario") {
  CHECK(shell("evictsim run --keys 10 --preload=false").status == 2);
  const ScratchFolder folder;
  folder.write("node.json", "kept");
  CHECK(shell(folder, "evictsim fit --info '" EVICTSIM_SOURCE_FOLDER
                      "/docs/samples/info-2.txt' -o node.json --format csv --table none")
            .status == 2);
  CHECK(folder.read("node.json") == "kept");
  CHECK(output_of(folder, "echo kept >log; evictsim examples zipf -o /dev/stdout >>log; head -1 log") == "kept\n");
}

TEST_CASE("a protected key that only another fitted workload loses fails the verdict as it does the status") {
  const ScratchFolder folder;
  folder.write("s.json", R"({"settings": {"max-keys": 100, "maxmemory-policy": "allkeys-random"}, "duration": "10s",
    "families": [{"name": "a", "keys": 50, "rate": 100, "protect": true}],
    "alternatives": [[{"name": "a", "keys": 200, "rate": 100, "protect": true}]]})");
  const std::string command = "evictsim run s.json --require 'hit_rate>=0.1'";
  const Finished overfull = shell(folder, command);
  CHECK(overfull.status == 1);
  CHECK_FALSE(overfull.out.contains("Every requirement is met"));
  CHECK(overfull.out.contains("under fitted workload 2"));
  CHECK(output_of(folder, command + " --max-keys 300").contains("Every requirement is met"));
}

TEST_CASE("a preset brings its notes, however it is named") {
  const ScratchFolder folder;
  const auto assumptions_with = [&](const std::string& flags) {
    return nlohmann::json::parse(output_of(folder, "evictsim run --keys 10 --duration 1s --format json " + flags))
        .at("assumptions");
  };
  const auto named = assumptions_with("--preset elasticache");
  CHECK(named.dump().contains("The defaults of"));
  CHECK(assumptions_with("--set preset=elasticache") == named);
  CHECK(assumptions_with("--preset azure-cache --set preset=elasticache") == named);
}

}  // namespace evictsim::testing
