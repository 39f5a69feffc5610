#include <doctest/doctest.h>

#include "tests/support/program.hpp"

namespace evictsim::testing {
namespace {

void check_bad_usage(const std::string& command, const std::string& words) {
  const Finished finished = shell(command);
  CAPTURE(command);
  CAPTURE(finished.err);
  CHECK(finished.status == 2);
  CHECK(finished.out.empty());
  CHECK(finished.err.find(words) != std::string::npos);
}

}  // namespace

TEST_CASE("with no arguments the program says where to start") {
  const Finished finished = shell("evictsim");
  CHECK(finished.status == 0);
  CHECK(finished.out.find("evictsim run zipf") != std::string::npos);
}

TEST_CASE("bad usage ends in status 2, with the cause and the nearest name") {
  check_bad_usage("evictsim rnu", "did you mean \"run\"?");
  check_bad_usage("evictsim run", "name a scenario");
  check_bad_usage("evictsim run zipff", "did you mean \"zipf\"?");
  check_bad_usage("evictsim run zipf --maxmemroy 1gb", "did you mean \"--maxmemory\"?");
  check_bad_usage("evictsim run zipf --maxmemory 4gigs", "--maxmemory: maxmemory is \"4gigs\"");
  check_bad_usage("evictsim run zipf --server redis-5.0 --active-expire-effort 2", "redis-5.0 has no setting");
  check_bad_usage("evictsim run zipf --duration 1s --protect produce", "did you mean \"product\"?");
  check_bad_usage("echo time,key >t.csv; evictsim run t.csv", "give a trace with --trace");
  check_bad_usage("evictsim size zipf", "--require is required");
  check_bad_usage("evictsim compare zipf --vary product.tll=1s,2s", "did you mean \"ttl\"?");
  check_bad_usage("evictsim compare zipf --shard 3/2", "from 1 to 2");
  check_bad_usage("evictsim tune zipf --jitter 20", "--jitter: expected a share");
}

TEST_CASE("an output that cannot be written is refused, and nothing is lost") {
  const std::string run = "evictsim run --keys 10 --duration 1s --format json";
  check_bad_usage(run + " -o no/such/folder.json", "cannot write: No such file");
  check_bad_usage(run + " -o /dev/full", "cannot write: No space left");
  check_bad_usage("set -o pipefail; " + run + " --interval 1ms | true", "Broken pipe");

  const ScratchFolder folder;
  folder.write("old.json", "kept");
  folder.write("t.csv", "time,key\n0,a\n");
  folder.write("s.json", R"({"trace": "t.csv"})");
  CHECK(shell(folder, "ulimit -f 1; " + run + " -o old.json").status == 2);
  CHECK(shell(folder, "timeout -s INT 0.2 evictsim run --keys 10 --duration 7d -o old.json").status == 124);
  CHECK(shell(folder, "ln -s t.csv link; evictsim run s.json -o link").err.find("also an input") != std::string::npos);
  CHECK(folder.read("old.json") == "kept");
  CHECK(folder.read("t.csv") == "time,key\n0,a\n");
  CHECK(shell(folder, "ls").out == "link\nold.json\ns.json\nt.csv\n");
}

}  // namespace evictsim::testing
