#pragma once

#include <optional>
#include <span>

#include "cli/command.hpp"

namespace evictsim::cli {

struct Invocation {
  Command command;
  Arguments arguments;
};

/// In quotes if a shell would not take it as it is.
[[nodiscard]] std::string shell_word(const std::string& word);

/// Nothing if the words asked for help or the version, which has then been printed. Throws on bad usage.
[[nodiscard]] std::optional<Invocation> parse_command_line(std::span<char*> words);

}  // namespace evictsim::cli
