#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "live/descriptor.hpp"
#include "live/sandbox.hpp"
#include "sim/units.hpp"

struct SharedClock;

namespace evictsim::live {

/// Names and values as redis.conf spells them.
using Directives = std::vector<std::pair<std::string, std::string>>;

struct ServerOptions {
  std::filesystem::path binary;  ///< redis-server, valkey-server or redis-check-rdb; a bare name is sought on PATH.
  Directives settings;
  Duration unix_time_at_zero = 1'800'000'000s;
  /// A server that owes an answer, and for this long in real time does not even read its clock, has hung.
  Duration patience = 2min;
  /// Called with the server's folder before it starts, to put a dump.rdb there.
  std::function<void(const std::filesystem::path&)> prepare;
};

/// A throw-away real server on a private Unix socket, with no TCP port. Its clock stands still while it waits: it moves
/// by the server's own CPU time, and by advance_to(). Failures throw workloads::InputError.
class ServerProcess {
 public:
  /// Returns once the server has loaded its data and answers. Neither takes any of its time.
  explicit ServerProcess(ServerOptions options);
  ServerProcess(const ServerProcess&) = delete;
  ServerProcess& operator=(const ServerProcess&) = delete;
  ~ServerProcess();

  /// Where SAVE writes dump.rdb.
  [[nodiscard]] const std::filesystem::path& folder() const { return sandbox_.folder(); }
  [[nodiscard]] std::filesystem::path socket() const;
  [[nodiscard]] pid_t pid() const { return pid_; }

  /// The next request arrives at `time`. The timers due before it fire first, each at its own time.
  void advance_to(Instant time);
  /// As of the last reply.
  [[nodiscard]] Instant now() const;
  [[nodiscard]] std::int64_t unix_milliseconds(Instant time) const;
  /// While frozen, work takes no time.
  void freeze(bool frozen);

  /// The main thread's CPU time since it started.
  [[nodiscard]] Duration cpu_time() const;
  /// The longest that the main thread went without looking for requests, since this was last asked.
  Duration take_longest_stall();

  /// From now on a forked child only waits, so that it lives for as long as the caller wants.
  void hold_children();
  /// False if there was none.
  bool end_child();

  /// Kills the server, and starts it again from the files in its folder.
  void restart(Instant at, Directives settings);

  [[nodiscard]] Duration patience() const { return options_.patience; }
  /// Reports that the server stopped answering, with how it ended and what it last logged.
  [[noreturn]] void fail(std::string_view what);

 private:
  void start(Instant at);
  void await_answer();
  /// Returns the wait status.
  int stop();

  ServerOptions options_;
  Sandbox sandbox_;
  Descriptor library_;
  Descriptor clock_page_;
  volatile SharedClock* clock_ = nullptr;
  pid_t pid_ = 0;
};

}  // namespace evictsim::live
