#include "workloads/input_error.hpp"

#include <fmt/format.h>

namespace evictsim::workloads {

InputError::InputError(std::string_view place, std::string_view cause)
    : std::runtime_error{fmt::format("{}: {}", place, cause)} {}

InputError::InputError(std::string_view file, std::int64_t line, std::string_view cause)
    : InputError{fmt::format("{}:{}", file, line), cause} {}

}  // namespace evictsim::workloads
