#pragma once

#include <optional>
#include <string_view>

#include "sim/units.hpp"
#include "workloads/traces/cells.hpp"

namespace evictsim::workloads {

/// The Unix time of "2024-01-31T10:00:00.5+01:00", "Wed, 31 Jan 2024 10:00", "1/31/2024 10:00 AM" and the like, in UTC
/// unless it says otherwise. A bare "10:00:00" counts from midnight.
[[nodiscard]] std::optional<Duration> read_date(std::string_view cell, DateOrder order = DateOrder::mdy);

/// How long a time without a date takes to come round again: a day, or an hour for a spreadsheet's "59:30.5".
[[nodiscard]] std::optional<Duration> clock_period(std::string_view cell);

/// As syslog writes it: "Nov 14 10:00:00". Its clock comes round after 365 days.
[[nodiscard]] bool lacks_year(std::string_view cell);

/// The Unix time of a date that a spreadsheet saved as its count of days.
[[nodiscard]] Duration from_spreadsheet_days(const Decimal& days);

}  // namespace evictsim::workloads
