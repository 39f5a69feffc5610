#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "scenarios/json/codec.hpp"
#include "scenarios/scenario.hpp"

// A scenario as JSON. One table of fields serves the loader, the writer, --vary, the schema and the reference.
namespace evictsim::scenarios {

inline constexpr Bytes largest_scenario_file = mebibytes(16);

/// Reads a file. Throws workloads::InputError with the line or the JSON path.
[[nodiscard]] Scenario load_scenario(const std::string& path);

/// Reads JSON text; `name` stands for it in messages.
[[nodiscard]] Scenario parse_scenario(std::string_view text, const std::string& name);

/// JSON that parse_scenario reads back, without the fields that are at their defaults.
[[nodiscard]] std::string scenario_text(const Scenario& scenario);

/// Sets a server setting, a field such as "server", or a family's, such as "product.ttl_jitter", in every alternative.
/// `value` is JSON or a bare word. Throws workloads::InputError, naming `origin`.
void set_field(Scenario& scenario, std::string_view name, std::string_view value, const std::string& origin);

using json::FieldDescription;

/// Every field, grouped by object.
[[nodiscard]] std::vector<FieldDescription> describe_fields();

/// The JSON Schema of a scenario file.
[[nodiscard]] std::string scenario_schema();

}  // namespace evictsim::scenarios
