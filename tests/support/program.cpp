#include "tests/support/program.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdlib>

namespace evictsim::testing {

Finished shell(const ScratchFolder& folder, std::string_view command_line) {
  const ScratchFolder capture;
  capture.write("script", fmt::format("PATH='{}':$PATH\ncd '{}'\n{}\n", EVICTSIM_PROGRAM_FOLDER, folder.path().string(),
                                      command_line));
  const std::string command = fmt::format("cd '{}' && bash script </dev/null >out 2>err", capture.path().string());
  // NOLINTNEXTLINE(bugprone-command-processor): a shell is what the caller asks for.
  const int status = std::system(command.c_str());
  return {.status = WEXITSTATUS(status), .out = capture.read("out"), .err = capture.read("err")};
}

Finished shell(std::string_view command_line) { return shell(ScratchFolder{}, command_line); }

}  // namespace evictsim::testing
