#pragma once

#include <string>

#include "reports/document.hpp"

namespace evictsim::reports {

/// The rows of a table, without its title and note.
[[nodiscard]] std::string markdown_table(const Table& table);

}  // namespace evictsim::reports
