#pragma once

#include <string>

#include "reports/formats.hpp"

namespace evictsim::reports {

inline constexpr int result_format = 1;

[[nodiscard]] std::string write_text(const Document& document, const WriteOptions& options);
[[nodiscard]] std::string write_json(const Document& document, const WriteOptions& options);
[[nodiscard]] std::string write_csv(const Document& document, const WriteOptions& options);
[[nodiscard]] std::string write_markdown(const Document& document, const WriteOptions& options);
[[nodiscard]] std::string write_html(const Document& document, const WriteOptions& options);
[[nodiscard]] std::string write_openmetrics(const Document& document, const WriteOptions& options);

/// On one line.
[[nodiscard]] std::string compact_json(const Data& data);

/// For scripts: a whole number has neither a point nor an exponent, and any other reads back exactly.
void append_number(std::string& out, double number);

}  // namespace evictsim::reports
