#include <doctest/doctest.h>

#include "live/connection.hpp"
#include "tests/fidelity/servers.hpp"
#include "tests/support/program.hpp"

namespace evictsim::testing {
namespace {

constexpr std::string_view validate_small_keys =
    "evictsim validate --binary redis-check-rdb --keys 200000 --zipf 0.6 --rate 10000 --value-size 20 "
    "--maxmemory 4mb --maxmemory-policy allkeys-lru";

/// Starts a long validation and, once its server is at work, runs `blow`, which knows $program and $server.
/// Prints what is then left of the server and its folder.
Finished interrupted(std::string_view blow) {
  return shell("set -m; mkdir tmp; TMPDIR=$PWD/tmp " + std::string{validate_small_keys} +
               R"sh( --duration 2h & program=$!
    busy() { for child in $(cat /proc/$program/task/*/children); do
      [ "$(cut -d' ' -f14 /proc/$child/stat)" -gt 10 ] && server=$child && return; done 2>/dev/null; false; }
    until busy; do kill -0 $program || exit 99; sleep 0.02; done
    )sh" + std::string{blow} +
               R"sh(; wait $program; status=$?
    left() { ls tmp; readlink /proc/$server/exe; }
    for attempt in $(seq 500); do [ -z "$(left)" ] && break; sleep 0.02; done
    left; exit $status)sh");
}

}  // namespace

TEST_CASE("validate simulates what the binary is, and fails when told to simulate something else") {
  const Finished detected = shell(std::string{validate_small_keys} + " --duration 8s --set server=valkey-9.1");
  CHECK(detected.status == 0);
  CHECK(detected.out.contains("redis-7.0 with jemalloc-system"));
  CHECK(detected.out.contains("not the valkey-9.1"));

  const Finished insisted = shell(std::string{validate_small_keys} + " --duration 8s --server valkey-9.1");
  CHECK(insisted.status == 1);
  CHECK(insisted.out.contains("disagrees with the prediction"));
}

TEST_CASE("validate replays a piped trace from a snapshot") {
  live::ServerProcess server{{.binary = debian_server().binary}};
  live::Connection client{server};
  client.call({"SET", "kept", "value"});
  client.call({"SET", "brief", "value", "EX", "5"});
  client.call({"HSET", "cart", "item", "value"});
  client.call({"SAVE"});
  const ScratchFolder folder;
  folder.write("trace.csv", "time,key\n1800000001,kept\n1800000002,brief\n1800000009,brief\n1800000010,new\n");
  const Finished finished = shell(folder,
                                  "cat trace.csv | evictsim validate --binary redis-check-rdb --trace - "
                                  "--format csv --snapshot " +
                                      (server.folder() / "dump.rdb").string());
  CHECK(finished.status == 0);
  CHECK(finished.out.contains("hit_rate,0.5,0.5,0,"));
}

TEST_CASE("a scenario too big for the machine is refused at once") {
  const Finished finished =
      shell("evictsim validate --binary /no/such/server --keys 1000000000 --value-size 100kb --rate 100000");
  CHECK(finished.status == 2);
  CHECK(finished.err.contains("too big to validate"));
}

TEST_CASE("nothing is left behind after Ctrl-C, a kill, or the server's own death") {
  CHECK(interrupted("kill -INT -- -$program").out.empty());
  CHECK(interrupted("kill -KILL $program").out.empty());

  const Finished orphaned = interrupted("kill -KILL $server");
  CHECK(orphaned.status == 2);
  CHECK(orphaned.out.empty());
  CHECK(orphaned.err.contains("the server stopped answering: it was ended by signal 9"));
}

}  // namespace evictsim::testing
