#include "live/server_process.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <thread>

#include "live/connection.hpp"
#include "live/preload/shared_clock.h"
#include "workloads/embedded_file.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::live {

/// Defined by the build: preload/virtual_clock.c, compiled.
std::span<const workloads::EmbeddedFile> preloaded_libraries();

namespace {

constexpr const char* socket_name = "server.sock";
constexpr const char* log_name = "server.log";
constexpr auto startup_patience = 20s;

int memory_file(std::string_view content) {
  const int file = checked(memfd_create("evictsim", MFD_CLOEXEC), "cannot make a file in memory");
  checked(write(file, content.data(), content.size()), "cannot write a file in memory");
  return file;
}

/// A descriptor of a process is readable once the process has ended.
bool ends_within(pid_t process, std::chrono::milliseconds patience) {
  const Descriptor handle{static_cast<int>(syscall(SYS_pidfd_open, process, 0))};
  pollfd watch{.fd = handle.number(), .events = POLLIN};
  return poll(&watch, 1, static_cast<int>(patience.count())) > 0;
}

bool accepts_connections(const std::string& path) {
  const Descriptor probe{checked(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "cannot make a socket")};
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path)
    throw workloads::InputError{"TMPDIR", "the folder's path is too long to hold a Unix socket; choose a shorter one"};
  path.copy(address.sun_path, path.size());
  return connect(probe.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

/// The last line that gives a reason. Routine lines are marked * or -, and what follows a crash can quote data.
std::string last_complaint(const std::filesystem::path& log) {
  std::ifstream lines{log};
  std::string complaint;
  for (std::string line; std::getline(lines, line) && !line.contains("BUG REPORT");) {
    const bool is_logged = line.contains(":M ") || line.contains(":C ");
    const bool is_fatal = line.contains("rror") || line.contains("Out Of Memory");
    if (!line.empty() && (!is_logged || is_fatal)) complaint = line.substr(0, 200);
  }
  std::erase_if(complaint, [](char letter) { return letter < ' ' || letter > '~'; });
  return complaint;
}

}  // namespace

ServerProcess::ServerProcess(ServerOptions options)
    : options_{std::move(options)},
      library_{memory_file(preloaded_libraries().front().text)},
      clock_page_{memory_file(std::string(sizeof(SharedClock), '\0'))} {
  void* page = mmap(nullptr, sizeof(SharedClock), PROT_READ | PROT_WRITE, MAP_SHARED, clock_page_.number(), 0);
  if (page == MAP_FAILED) checked(-1, "cannot share the clock");
  clock_ = static_cast<SharedClock*>(page);
  if (options_.prepare) options_.prepare(folder());
  start(time_zero);
}

ServerProcess::~ServerProcess() {
  stop();
  munmap(const_cast<SharedClock*>(clock_), sizeof(SharedClock));
}

std::filesystem::path ServerProcess::socket() const { return folder() / socket_name; }

void ServerProcess::advance_to(Instant time) {
  clock_->idle_until = (options_.unix_time_at_zero + (time - time_zero)).count();
}

Instant ServerProcess::now() const { return time_zero + (Duration{+clock_->now} - options_.unix_time_at_zero); }

std::int64_t ServerProcess::unix_milliseconds(Instant time) const {
  return (options_.unix_time_at_zero + (time - time_zero)) / 1ms;
}

void ServerProcess::freeze(bool frozen) { clock_->frozen = frozen; }

Duration ServerProcess::cpu_time() const { return Duration{+clock_->work}; }

Duration ServerProcess::take_longest_stall() {
  const Duration longest{+clock_->longest_turn};
  clock_->longest_turn = 0;
  return longest;
}

void ServerProcess::hold_children() { clock_->holds_child = true; }

bool ServerProcess::end_child() {
  const pid_t child = clock_->child;
  clock_->child = 0;
  // The server takes SIGUSR1 for a save that was called off, and any other signal for a failure.
  return child > 0 && kill(child, SIGUSR1) == 0 && ends_within(child, 10s);
}

void ServerProcess::restart(Instant at, Directives settings) {
  stop();
  options_.settings = std::move(settings);
  start(at);
}

void ServerProcess::fail(std::string_view what) {
  const bool ended = pid_ > 0 && ends_within(pid_, 2s);
  const int status = stop();
  std::string cause{what};
  if (ended && WIFSIGNALED(status))
    cause += fmt::format(": it was ended by signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
  else if (ended)
    cause += fmt::format(": it exited with status {}", WEXITSTATUS(status));
  if (const std::string complaint = last_complaint(folder() / log_name); !complaint.empty())
    cause += fmt::format(", and last said \"{}\"", complaint);
  throw workloads::InputError{options_.binary.string(), cause};
}

void ServerProcess::start(Instant at) {
  advance_to(at);
  clock_->now = clock_->idle_until;
  clock_->attached = false;
  freeze(true);

  // One program holds the server and its file checkers, and picks by the name that it runs under.
  Sandbox::Program program{
      .file = options_.binary.has_parent_path() ? absolute(options_.binary) : options_.binary,
      .arguments = {"redis-server", "--port", "0", "--unixsocket", socket_name, "--save", "", "--loglevel", "warning"},
      .environment = {fmt::format("LD_PRELOAD=/proc/self/fd/{}", library_.number()),
                      fmt::format(SHARED_CLOCK_VARIABLE "={}", clock_page_.number()), "LC_ALL=C"},
      .descriptors = {library_.number(), clock_page_.number()},
      .log = log_name};
  for (const auto& [name, value] : options_.settings)
    program.arguments.insert(program.arguments.end(), {"--" + name, value});
  try {
    pid_ = sandbox_.spawn(program);
  } catch (const std::system_error& error) {
    throw workloads::InputError{options_.binary.string(), error.what()};
  }
  await_answer();
  freeze(false);
}

void ServerProcess::await_answer() {
  const auto deadline = std::chrono::steady_clock::now() + startup_patience;
  while (!accepts_connections(socket()))
    if (ends_within(pid_, 1ms) || std::chrono::steady_clock::now() > deadline)
      fail("did not start as a Redis or Valkey server");
  Connection connection{*this};
  while (connection.try_call({"PING"}).text.starts_with("LOADING")) std::this_thread::sleep_for(5ms);
  if (!clock_->attached)
    fail("the server's clock cannot be driven; that needs a build that links dynamically to the same C library");
}

int ServerProcess::stop() {
  int status = 0;
  if (pid_ > 0) {
    end_child();
    kill(pid_, SIGKILL);
    waitpid(std::exchange(pid_, 0), &status, 0);
  }
  return status;
}

}  // namespace evictsim::live
