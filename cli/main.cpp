#include <fmt/format.h>
#include <tbb/global_control.h>
#include <tbb/info.h>

#include <csignal>
#include <exception>
#include <new>

#include "cli/parse.hpp"

namespace evictsim::cli {
namespace {

constexpr int max_threads = 1024;

int run_program(std::span<char*> words) {
  const auto invocation = parse_command_line(words);
  if (!invocation) return exit_done;
  const auto threads = invocation->arguments.whole_number("--threads", 1, max_threads);
  const tbb::global_control limit{tbb::global_control::max_allowed_parallelism,
                                  static_cast<std::size_t>(threads.value_or(tbb::info::default_concurrency()))};
  return invocation->command.run(invocation->arguments);
}

}  // namespace
}  // namespace evictsim::cli

int main(int count, char** words) {
  // A closed pipe or a file size limit then fails the write, and everything is tidied up on the way out.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return evictsim::cli::run_program({words, static_cast<std::size_t>(count)});
  } catch (const std::bad_alloc&) {
    std::fputs("evictsim: out of memory; try --sample 0.01\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "evictsim: %s\n", error.what());
  }
  return evictsim::cli::exit_bad_input;
}
