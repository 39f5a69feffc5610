#include "cli/command.hpp"

#include <ranges>

#include "workloads/input_error.hpp"
#include "workloads/quantities.hpp"

namespace evictsim::cli {
namespace {

template <class Parse>
auto parsed_flag(const Arguments& arguments, std::string_view name, Parse parse)
    -> std::optional<decltype(parse(name))> {
  const auto text = arguments.text(name);
  if (!text) return std::nullopt;
  return workloads::blaming(name, [&] { return parse(*text); });
}

}  // namespace

std::vector<std::string> Arguments::all(std::string_view name) const {
  const auto found = values.find(name);
  return found == values.end() ? std::vector<std::string>{} : found->second;
}

std::optional<std::string> Arguments::text(std::string_view name) const {
  if (!has(name)) return std::nullopt;
  return all(name).back();
}

std::optional<double> Arguments::number(std::string_view name, double min, double max) const {
  return parsed_flag(*this, name, [&](std::string_view text) { return workloads::parse_number(text, min, max); });
}

std::optional<std::int64_t> Arguments::whole_number(std::string_view name, std::int64_t min, std::int64_t max) const {
  return parsed_flag(*this, name, [&](std::string_view text) { return workloads::parse_count(text, min, max); });
}

std::optional<Duration> Arguments::duration(std::string_view name) const {
  return parsed_flag(*this, name, workloads::parse_duration);
}

Option output_option(std::string help, std::string value_name) {
  return {.name = "--output", .value_name = std::move(value_name), .help = std::move(help), .short_name = "-o"};
}

Option threads_option() {
  return {.name = "--threads", .value_name = "N", .help = "Use at most this many cores; the result is the same"};
}

Option required(Option option) {
  option.required = true;
  return option;
}

std::vector<Option> joined(const std::vector<std::vector<Option>>& groups) {
  return {std::from_range, std::views::join(groups)};
}

}  // namespace evictsim::cli
