#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/output_file.hpp"
#include "reports/document.hpp"
#include "reports/formats.hpp"

namespace evictsim::cli {

/// --format, --table and -o. A command that writes something else to -o takes format_options().
[[nodiscard]] std::vector<Option> report_options();
[[nodiscard]] std::vector<Option> format_options();

/// Where a command's report goes. Make it before the work, so that a bad format or path is refused at once.
class ReportOutput {
 public:
  /// To -o, which may be none of the inputs that the flags name, nor of `other_inputs`.
  explicit ReportOutput(const Arguments& arguments, const std::vector<std::string>& other_inputs = {});
  /// To standard output, whatever -o says.
  [[nodiscard]] static ReportOutput printed(Arguments arguments);

  /// Adds the command line, if the document has none.
  void write(reports::Document document);

  [[nodiscard]] const reports::Format& format() const { return *format_; }

 private:
  const reports::Format* format_;
  reports::WriteOptions options_;
  std::string command_line_;
  OutputFile file_;
};

}  // namespace evictsim::cli
