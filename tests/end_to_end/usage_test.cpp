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
  CHECK(finished.err.contains(words));
}

}  // namespace

TEST_CASE("with no arguments the program says where to start") {
  const Finished finished = shell("evictsim");
  CHECK(finished.status == 0);
  CHECK(finished.out.contains("evictsim run zipf"));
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

}  // namespace evictsim::testing
