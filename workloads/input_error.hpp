#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace evictsim::workloads {

/// Bad input or usage: where, what, and what would work. `main` prints it and exits with status 2.
/// The cause never quotes a key, a value, a password or a raw line.
struct InputError : std::runtime_error {
  /// `place` is a file, a flag, or a file and a JSON path.
  InputError(std::string_view place, std::string_view cause);
  InputError(std::string_view file, std::int64_t line, std::string_view cause);
};

/// What `parse` returns. A std::invalid_argument, which gives only a cause, becomes an InputError at `place`.
auto blaming(std::string_view place, auto parse) {
  try {
    return parse();
  } catch (const std::invalid_argument& error) {
    throw InputError{place, error.what()};
  }
}

}  // namespace evictsim::workloads
