#include "live/server_process.hpp"

#include <doctest/doctest.h>

#include <csignal>
#include <thread>

#include "live/connection.hpp"
#include "tests/fidelity/servers.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::testing {

TEST_CASE("a real server's clock stands still until it is advanced, and its timers fire on the way") {
  for (const RealServer& real : real_servers()) {
    CAPTURE(real.version->name);
    live::ServerProcess server{{.binary = real.binary}};
    live::Connection client{server};
    client.call({"SET", "brief", "x", "PX", "50"});
    client.call({"SET", "long", "x", "EX", "30"});
    std::this_thread::sleep_for(60ms);
    CHECK(client.call({"EXISTS", "brief"}).integer == 1);

    server.advance_to(time_zero + 29s);
    CHECK(client.call({"DBSIZE"}).integer == 1);
    server.advance_to(time_zero + 30s + 300ms);
    CHECK(client.call({"DBSIZE"}).integer == 0);
    CHECK(client.call({"TIME"}).elements[0].text == "1800000030");
  }
}

TEST_CASE("the server and its folder are gone afterwards") {
  std::filesystem::path folder;
  pid_t process = 0;
  {
    const live::ServerProcess server{{.binary = debian_server().binary}};
    folder = server.folder();
    process = server.pid();
    CHECK(exists(server.socket()));
  }
  CHECK_FALSE(exists(folder));
  CHECK(kill(process, 0) == -1);
}

TEST_CASE("a server that dies is reported with its signal") {
  live::ServerProcess server{{.binary = debian_server().binary}};
  live::Connection client{server};
  kill(server.pid(), SIGKILL);
  CHECK_THROWS_WITH_AS(client.call({"PING"}), doctest::Contains{"stopped answering: it was ended by signal 9"},
                       workloads::InputError);
}

TEST_CASE("a server that hangs is reported and removed, and one that is only slow is waited for") {
  live::ServerProcess server{{.binary = debian_server().binary, .patience = 1s}};
  live::Connection client{server};
  server.advance_to(time_zero + 6h);  // Some seconds of ticks come before the answer.
  CHECK(client.call({"PING"}).text == "PONG");
  const pid_t process = server.pid();
  kill(process, SIGSTOP);
  CHECK_THROWS_WITH_AS(client.call({"PING"}), doctest::Contains{"has hung"}, workloads::InputError);
  CHECK(kill(process, 0) == -1);
}

TEST_CASE("a program that is missing, is no server or refuses a setting is named with the cause") {
  const auto start = [](const live::ServerOptions& options) { const live::ServerProcess server{options}; };
  CHECK_THROWS_WITH(start({.binary = "/no/such/server"}), doctest::Contains{"No such file"});
  CHECK_THROWS_WITH(start({.binary = "/bin/true"}), doctest::Contains{"did not start as a Redis or Valkey server"});
  CHECK_THROWS_WITH(start({.binary = debian_server().binary, .settings = {{"hertz", "1"}}}),
                    doctest::Contains{"Bad directive"});
}

}  // namespace evictsim::testing
