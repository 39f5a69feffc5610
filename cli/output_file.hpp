#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/command.hpp"

namespace evictsim::cli {

/// A file that appears whole or not at all, or standard output. Every failure throws workloads::InputError.
class OutputFile {
 public:
  /// To -o; without it, or with "-", to standard output. An input that a flag names, or one of `other_inputs`, is
  /// refused at once, and any other file that has been read by the time of `commit` is refused then.
  explicit OutputFile(const Arguments& arguments, std::vector<std::string> other_inputs = {});
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// Unbuffered, so pass large pieces.
  void write(std::string_view bytes);
  /// Puts the file in place. Until then, an error or a signal leaves the path as it was.
  void commit();

  [[nodiscard]] bool is_terminal() const;

 private:
  [[noreturn]] void refuse_to_replace_input() const;
  [[noreturn]] void fail() const;

  std::string name_;
  std::string destination_;  ///< Empty when writing straight to a stream or a device.
  std::string draft_;        ///< Its name until it is whole.
  int descriptor_ = 1;
  bool draft_is_linked_ = false;
};

}  // namespace evictsim::cli
