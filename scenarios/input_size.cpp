#include "scenarios/input_size.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "sim/simulation.hpp"
#include "workloads/dumps/dump_reader.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::scenarios {
namespace {

/// Keys or requests. Their bytes are many times what a reader fetches at once.
constexpr double first_part = 1 << 19;

JobSize bound_from_length(const Scenario& scenario) {
  constexpr double least_stored_bytes = 2;
  constexpr double least_key_memory = 32;
  const auto items_in = [](const std::string& path) {
    return path.empty() ? 0 : static_cast<double>(std::filesystem::file_size(path)) / least_stored_bytes;
  };
  const double items = items_in(scenario.trace) + items_in(scenario.snapshot);
  return {items, items, items * least_key_memory, items_in(scenario.snapshot)};
}

/// How many items a file holds in all, from the share of it that the second half of its first part took. The first half
/// would not do, as readers fetch ahead. `read` gives the number of further items, or zero at the end.
double extrapolated_count(const auto& read, const auto& progress) {
  double count = 0;
  const auto read_up_to = [&](double wanted) {
    for (std::size_t more = 1; count < wanted; count += static_cast<double>(more))
      if (more = read(count); more == 0) return false;
    return true;
  };
  if (!read_up_to(first_part / 2)) return count;
  const std::pair<double, double> middle{count, progress().value_or(0)};
  if (!read_up_to(first_part)) return count;
  const double share = progress().value_or(0) - middle.second;
  return share > 0 ? (count - middle.first) / share : count;
}

double keys_in_dump(const std::string& path) {
  workloads::Keys keys;
  workloads::DumpReader dump{workloads::InputFile{path}, keys, workloads::KeyIdentities::unwanted};
  return extrapolated_count([&](double /*count*/) { return dump.next_batch().size(); },
                            [&] { return dump.progress(); });
}

/// Resident keys grow as a power of the requests, by Heaps' law, until TTLs hold them. A short run gives the power.
JobSize size_of_trace(const Scenario& whole) {
  const Scenario scenario{
      .version = whole.version, .duration = whole.duration, .trace = whole.trace, .trace_flags = whole.trace_flags};
  const auto source = open_requests(scenario);
  const auto progress = [&] { return source->progress(); };
  // A converted trace may start with its dump. If that is long, the requests are out of reach.
  const double stored =
      extrapolated_count([&](double /*count*/) { return source->next_stored_keys().size(); }, progress);
  if (stored >= first_part) return {.requests = stored, .loaded_keys = stored};

  sim::Simulation server{make_setup(scenario)};
  sim::Gauges half;
  sim::Gauges last;
  double longest_ttl = 0;
  double seconds = 0;
  const auto serve = [&](double count) {
    const auto batch = source->next_batch();
    if (batch.empty()) return batch.size();
    server.serve(batch);
    last = server.read(batch.back().at).gauges;
    if (count < first_part / 2) half = last;
    longest_ttl = std::max(longest_ttl, to_seconds(std::ranges::max(batch, {}, &sim::Request::ttl).ttl));
    seconds = to_seconds(batch.back().at);
    return batch.size();
  };
  const double requests = extrapolated_count(serve, progress);
  const double power =
      std::clamp(std::log2(static_cast<double>(last.keys + 1) / static_cast<double>(half.keys + 1)), 0.0, 1.0);
  const auto grown = [&](std::int64_t keys, double times) {
    return static_cast<double>(keys) * std::pow(std::max(1.0, times), power);
  };
  const double keys = grown(last.keys - last.expires, requests / first_part) +
                      grown(last.expires, std::min(requests / first_part, longest_ttl / seconds));
  return {requests, keys, keys * static_cast<double>(last.data_bytes.count) / static_cast<double>(last.keys + 1)};
}

}  // namespace

JobSize input_size(const Scenario& scenario) {
  if (!scenario.is_recorded() || !scenario.can_be_reread()) return {};
  const JobSize bound = bound_from_length(scenario);
  const double bytes = simulated_keys(scenario, bound) * bytes_per_simulated_key.count;
  if (bytes <= static_cast<double>(machine_memory().count) &&
      seconds_for(scenario, bound.requests) <= most_unasked_seconds)
    return bound;
  try {
    JobSize size = scenario.trace.empty() ? JobSize{} : size_of_trace(scenario);
    if (scenario.snapshot.empty()) return size;
    size.loaded_keys = keys_in_dump(scenario.snapshot);
    size.requests += size.loaded_keys;
    return size;
  } catch (const workloads::InputError&) {
    return {};  // The run reads the files with all that it knows, and will say what is wrong, if anything is.
  }
}

}  // namespace evictsim::scenarios
