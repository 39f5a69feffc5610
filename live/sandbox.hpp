#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "live/descriptor.hpp"

namespace evictsim::live {

/// A private temporary folder and a process group, both gone afterwards however this program ends, even by SIGKILL.
class Sandbox {
 public:
  struct Program {
    std::filesystem::path file;
    std::vector<std::string> arguments;    ///< The first is the name that it runs under.
    std::vector<std::string> environment;  ///< NAME=value, in place of this program's own of that name.
    std::vector<int> descriptors;          ///< To inherit.
    std::string log;                       ///< The file in the folder that takes its output.
  };

  Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox();

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  /// Starts a program in the folder and the group. Throws std::system_error.
  [[nodiscard]] pid_t spawn(const Program& program) const { return spawn(program, std::nullopt); }

 private:
  [[nodiscard]] pid_t spawn(Program program, std::optional<int> input) const;

  std::filesystem::path folder_;
  std::optional<Descriptor> lifeline_;
  pid_t janitor_ = 0;
};

}  // namespace evictsim::live
