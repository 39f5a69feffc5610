#include "cli/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "workloads/input_error.hpp"
#include "workloads/traces/input_file.hpp"

namespace evictsim::cli {

OutputFile::OutputFile(const Arguments& arguments, std::vector<std::string> other_inputs)
    : name_{arguments.text("--output").value_or("")} {
  const std::string path = name_;
  namespace fs = std::filesystem;
  constexpr mode_t anyone = 0666;
  if (path.empty() || path == "-") {
    name_ = "standard output";
    return;
  }
  std::error_code ignored;
  if (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored)) {
    descriptor_ = open(path.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) fail();
    return;
  }
  other_inputs.append_range(arguments.input_files);
  for (const std::string& input : other_inputs)
    if (fs::equivalent(path, input == "-" ? "/dev/stdin" : input, ignored)) refuse_to_replace_input();
  if (fs::equivalent(path, "/dev/stdout", ignored)) return;  // The shell may be appending to it.

  const fs::path destination = fs::weakly_canonical(fs::absolute(path));
  destination_ = destination;
  draft_ = fmt::format("{}.{}.part", destination_, getpid());
  struct stat replaced{};
  const bool replaces = stat(destination_.c_str(), &replaced) == 0;
  if (replaces && access(destination_.c_str(), W_OK) != 0) fail();
  // A file with no name vanishes however the program ends. Network file systems cannot make one.
  descriptor_ = open(destination.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, anyone);
  draft_is_linked_ = descriptor_ < 0;
  if (draft_is_linked_) descriptor_ = open(draft_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, anyone);
  if (descriptor_ < 0) fail();
  if (replaces) fchmod(descriptor_, replaced.st_mode);
}

OutputFile::~OutputFile() {
  if (descriptor_ != STDOUT_FILENO) close(descriptor_);
  if (draft_is_linked_) unlink(draft_.c_str());
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the file.
void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail();
    if (written > 0) bytes.remove_prefix(written);
  }
}

void OutputFile::commit() {
  if (destination_.empty()) return;
  if (workloads::was_opened_as_input(destination_)) refuse_to_replace_input();
  if (fdatasync(descriptor_) != 0) fail();
  const std::string unnamed = fmt::format("/proc/self/fd/{}", descriptor_);
  if (!draft_is_linked_ && linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, draft_.c_str(), AT_SYMLINK_FOLLOW) != 0) fail();
  draft_is_linked_ = true;
  if (std::rename(draft_.c_str(), destination_.c_str()) != 0) fail();
  draft_is_linked_ = false;
}

bool OutputFile::is_terminal() const { return isatty(descriptor_) != 0; }

void OutputFile::refuse_to_replace_input() const {
  throw workloads::InputError{name_, "the output is also an input; choose another name"};
}

void OutputFile::fail() const {
  throw workloads::InputError{name_, fmt::format("cannot write: {}", std::strerror(errno))};
}

}  // namespace evictsim::cli
