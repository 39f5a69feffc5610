#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace evictsim::scenarios {

enum class Severity : std::uint8_t { info, warning, critical };
inline constexpr std::array<std::string_view, 3> severity_names{"info", "warning", "critical"};
constexpr std::string_view name_of(Severity severity) { return severity_names[std::to_underlying(severity)]; }

/// Something that an expert would notice.
struct Finding {
  std::string id;  ///< Stable, for scripts: "mass-expiry".
  Severity severity = Severity::warning;
  std::string message;  ///< What happened, with its numbers.
  std::string advice;   ///< The next thing to try.
};

}  // namespace evictsim::scenarios
