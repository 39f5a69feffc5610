#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "reports/document.hpp"

namespace evictsim::reports {

struct WriteOptions {
  bool colour = false;  ///< Text only. The caller knows whether it writes to a terminal, and about NO_COLOR.
  std::string sheet;    ///< CSV only: in place of the document's.
  std::optional<Duration> unix_time_at_zero;  ///< OpenMetrics only: likewise.
  /// If given, it takes the start of a long series piece by piece, and the writer returns only the rest.
  std::function<void(std::string_view)> spill;

  /// For writers, between rows.
  void spill_if_long(std::string& out) const;
};

struct Format {
  std::string_view name;
  std::string_view extension;  ///< With its dot, for choosing the format from an output's name.
  /// Throws workloads::InputError if the document lacks what is asked for.
  std::string (*write)(const Document&, const WriteOptions&);
};

/// The first, text, is the default.
[[nodiscard]] std::span<const Format> formats();

/// Throws workloads::InputError, with the nearest name, if there is none.
[[nodiscard]] const Format& format_named(std::string_view name);

}  // namespace evictsim::reports
