#include "live/sandbox.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string_view>

namespace evictsim::live {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

void inherit_other_variables(std::vector<std::string>& environment) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable{*entry};
    const std::string_view name = variable.substr(0, variable.find('=') + 1);
    if (std::ranges::none_of(environment, [&](const std::string& given) { return given.starts_with(name); }))
      environment.emplace_back(variable);
  }
}

}  // namespace

// No handler runs on SIGKILL, so the clean-up is another process's: it leads the group, out of reach of Ctrl-C, and
// waits for the end of a pipe that only this program holds open.
Sandbox::Sandbox() {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "cannot make a pipe");
  const Descriptor watched{ends[0]};
  lifeline_.emplace(ends[1]);

  std::string name = std::filesystem::absolute(std::filesystem::temp_directory_path() / "evictsim-XXXXXX");
  if (mkdtemp(name.data()) == nullptr) checked(-1, "cannot make a temporary folder");
  folder_ = name;
  janitor_ = spawn({.file = "/bin/sh",
                    .arguments = {"sh", "-c", R"(read -r _; command -p rm -rf "$0"; kill -KILL 0)", name},
                    .log = "/dev/null"},
                   watched.number());
}

Sandbox::~Sandbox() {
  lifeline_.reset();
  waitpid(janitor_, nullptr, 0);
}

pid_t Sandbox::spawn(Program program, std::optional<int> input) const {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder_.c_str());
  if (input)
    posix_spawn_file_actions_adddup2(&actions, *input, STDIN_FILENO);
  else
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, program.log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  for (const int kept : program.descriptors) posix_spawn_file_actions_adddup2(&actions, kept, kept);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  posix_spawnattr_setpgroup(&attributes, janitor_);

  inherit_other_variables(program.environment);
  pid_t process = 0;
  const int error = posix_spawnp(&process, program.file.c_str(), &actions, &attributes,
                                 pointers_to(program.arguments).data(), pointers_to(program.environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error{error, std::generic_category(), "cannot be run"};
  return process;
}

}  // namespace evictsim::live
