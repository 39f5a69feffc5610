#include "tests/fidelity/watched_node.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "scenarios/runner.hpp"

namespace evictsim::testing {
namespace {

live::Directives directives_for(const scenarios::Scenario& scenario) {
  live::Directives directives;
  for (const scenarios::SettingValue& setting : scenario.settings) directives.emplace_back(setting.name, setting.text);
  return directives;
}

}  // namespace

WatchedNode::WatchedNode(const std::filesystem::path& binary, const scenarios::Scenario& scenario)
    : server_{{.binary = binary, .settings = directives_for(scenario)}},
      client_{server_},
      source_{scenarios::open_requests(scenario)},
      families_{source_->family_names()} {}

std::string WatchedNode::name_of(const sim::Request& request) const {
  return fmt::format("{}:{:010}", families_[request.family], static_cast<std::uint64_t>(request.key) % 10'000'000'000);
}

void WatchedNode::send_write(const sim::Request& request) {
  const std::string value(request.value.value_bytes, 'v');
  if (request.ttl == 0s) return client_.send({"SET", name_of(request), value});
  client_.send({"SET", name_of(request), value, "PX", std::to_string(request.ttl / 1ms)});
}

void WatchedNode::serve(const std::vector<sim::Request>& pipeline) {
  server_.advance_to(pipeline.back().at);
  for (const sim::Request& request : pipeline) {
    if (request.command == sim::Command::set) send_write(request);
    // STRLEN reads as GET does, and spares the socket the value.
    else
      client_.send({request.command == sim::Command::del ? "DEL" : "STRLEN", name_of(request)});
  }
  std::vector<sim::Request> fills;
  for (const sim::Request& request : pipeline) {
    const bool found = client_.receive().integer > 0;
    if (request.command != sim::Command::get) continue;
    ++(found ? reads_.keyspace_hits : reads_.keyspace_misses);
    if (!found && request.fill) fills.push_back(request);
  }
  for (const sim::Request& request : fills) send_write(request);
  for (std::size_t left = fills.size(); left > 0; --left) client_.receive();
}

double WatchedNode::run_for(Duration span) {
  constexpr std::size_t deepest_pipeline = 64;
  reads_ = {};
  now_ += span;
  std::vector<sim::Request> pipeline;
  for (;; unsent_ = unsent_.subspan(1)) {
    if (unsent_.empty()) unsent_ = source_->next_batch();
    const bool is_over = unsent_.empty() || unsent_[0].at >= now_;
    const auto is_repeat = [&](const sim::Request& sent) { return sent.key == unsent_[0].key; };
    if (!pipeline.empty() &&
        (is_over || pipeline.size() == deepest_pipeline || std::ranges::any_of(pipeline, is_repeat))) {
      serve(pipeline);
      pipeline.clear();
    }
    if (is_over) return reads_.hit_rate();
    pipeline.push_back(unsent_[0]);
  }
}

double WatchedNode::hit_rate_at(Bytes maxmemory, Duration settling, Duration span) {
  client_.call({"CONFIG", "SET", "maxmemory", std::to_string(maxmemory.count)});
  run_for(settling);
  return run_for(span);
}

std::string WatchedNode::info(std::string_view section) { return client_.call({"INFO", section}).text; }

std::string WatchedNode::save() {
  client_.call({"SAVE"});
  return server_.folder() / "dump.rdb";
}

}  // namespace evictsim::testing
