#include <doctest/doctest.h>
#include <fmt/format.h>

#include <array>

#include "tests/support/program.hpp"

namespace evictsim::testing {
namespace {

/// Each reads t.csv, and writes more than a kilobyte.
constexpr std::array writing_commands{"run --trace t.csv --format json", "inspect t.csv --format html", "convert t.csv",
                                      "compare --trace t.csv --vary hz=1,10 --format json"};

TEST_CASE("an output that cannot be written is refused, and nothing is lost") {
  const ScratchFolder folder;
  REQUIRE(shell(folder, "(echo key; seq 3000) >t.csv; cp t.csv copy; ln -s t.csv soft; ln t.csv hard").status == 0);
  folder.write("old", "kept");
  const auto check_fault = [&](const std::string& script, std::string_view words) {
    const Finished finished = shell(folder, script);
    CAPTURE(script);
    CAPTURE(finished.err);
    CHECK(finished.status == 2);
    CHECK(finished.err.contains(words));
  };
  for (const char* command : writing_commands) {
    const std::string program = fmt::format("evictsim {}", command);
    check_fault(program + " -o no/such/folder", "no/such/folder: cannot write: No such file");
    check_fault(program + " -o .", "cannot write: Is a directory");
    check_fault(program + " -o /dev/full", "cannot write: No space left");
    check_fault(program + " -o - >/dev/full", "standard output: cannot write: No space left");
    check_fault("ulimit -f 1; " + program + " -o old", "old: cannot write: File too large");
    check_fault("exec 3> >(true); wait $!; " + program + " -o - >&3", "Broken pipe");
    for (const char* input : {"t.csv", "soft", "hard"}) check_fault(program + " -o " + input, "also an input");
  }
  check_fault("evictsim convert - -o t.csv <t.csv", "also an input");
  check_fault(R"(echo '{"trace": "t.csv"}' >s.json; evictsim run s.json -o soft)", "also an input");
  CHECK(folder.read("old") == "kept");
  CHECK(folder.read("t.csv") == folder.read("copy"));
  CHECK(shell(folder, "ls").out == "copy\nhard\nold\ns.json\nsoft\nt.csv\n");
}

TEST_CASE("a config's include is an input too") {
  const ScratchFolder folder;
  folder.write("redis.conf", "include memory.conf\n");
  folder.write("memory.conf", "maxmemory 1gb\n");
  CHECK(shell(folder, "evictsim run --keys 10 --duration 1s --config redis.conf -o memory.conf").status == 2);
  CHECK(shell(folder, "evictsim inspect redis.conf -o memory.conf").status == 2);
  CHECK(folder.read("memory.conf") == "maxmemory 1gb\n");
}

TEST_CASE("Ctrl-C leaves the output as it was, and nothing beside it") {
  const ScratchFolder folder;
  folder.write("old", "kept");
  for (const char* command : {"run --keys 10 --duration 7d", "convert zipf --duration 1d"})
    CHECK(shell(folder, fmt::format("timeout -s INT 0.2 evictsim {} -o old", command)).status == 124);
  CHECK(folder.read("old") == "kept");
  CHECK(shell(folder, "ls").out == "old\n");
}

}  // namespace
}  // namespace evictsim::testing
