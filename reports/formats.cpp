#include "reports/formats.hpp"

#include <algorithm>
#include <array>

#include "reports/writers/writers.hpp"
#include "sim/spelling.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::reports {

void WriteOptions::spill_if_long(std::string& out) const {
  constexpr std::size_t piece_size = 1 << 18;
  if (!spill || out.size() < piece_size) return;
  spill(out);
  out.clear();
}

std::span<const Format> formats() {
  static constexpr std::array rows{
      Format{"text", ".txt", &write_text},  Format{"json", ".json", &write_json},
      Format{"csv", ".csv", &write_csv},    Format{"markdown", ".md", &write_markdown},
      Format{"html", ".html", &write_html}, Format{"openmetrics", ".om", &write_openmetrics},
  };
  return rows;
}

const Format& format_named(std::string_view name) {
  const auto found = std::ranges::find(formats(), sim::lower_case(name), &Format::name);
  if (found != formats().end()) return *found;
  throw workloads::InputError{"--format", "no such format; " + sim::suggest(name, sim::names_of(formats()))};
}

}  // namespace evictsim::reports
