#include "tests/traces/reading.hpp"

#include <algorithm>

#include "workloads/input_error.hpp"

namespace evictsim::testing {

workloads::TraceOptions options_from(TraceFlags flags) {
  workloads::TraceOptions options;
  for (const auto& [name, text] : flags)
    std::ranges::find(workloads::trace_flags(), name, &workloads::TraceFlag::name)->set(options, text);
  return options;
}

ReadTrace read_to_end(workloads::RequestSource& source) {
  ReadTrace trace{.unix_time_at_zero = source.unix_time_at_zero()};
  for (auto keys = source.next_stored_keys(); !keys.empty(); keys = source.next_stored_keys())
    trace.stored_keys.append_range(keys);
  for (auto batch = source.next_batch(); !batch.empty(); batch = source.next_batch())
    trace.requests.append_range(batch);
  trace.families = source.family_names();
  for (const std::string& note : source.notes()) trace.notes += note + '\n';
  return trace;
}

ReadTrace read_trace(std::string content, TraceFlags flags, const std::optional<workloads::WarmStart>& warm_start) {
  return read_to_end(
      *workloads::open_trace(workloads::InputFile{"t", std::move(content)}, options_from(flags), warm_start));
}

std::string refusal_of(std::string content, TraceFlags flags, const std::optional<workloads::WarmStart>& warm_start) {
  try {
    std::ignore = read_trace(std::move(content), flags, warm_start);
    return "accepted";
  } catch (const workloads::InputError& error) {
    return error.what();
  }
}

}  // namespace evictsim::testing
