#include "live/client.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "sim/collection_model.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::live {
namespace {

using sim::Command;
using sim::Condition;
using sim::ValueType;

struct CollectionCommands {
  std::string_view add, remove;
};

constexpr CollectionCommands commands_for(ValueType type) {
  switch (type) {
    case ValueType::hash: return {"HSET", "HDEL"};
    case ValueType::set:
    case ValueType::integer_set: return {"SADD", "SREM"};
    case ValueType::sorted_set: return {"ZADD", "ZREM"};
    default: return {"RPUSH", "LTRIM"};
  }
}

constexpr bool has_named_members(ValueType type) { return sim::is_collection(type) && type != ValueType::list; }

std::int64_t members_in(const StandIns::Additions& additions) {
  return std::ranges::fold_left(additions | std::views::transform(&sim::ValueShape::elements), std::int64_t{},
                                std::plus{});
}

/// No one command creates a collection with a TTL, or gives a TTL only to a key that it creates.
bool needs_probe(const sim::Request& request) {
  const bool is_collection = sim::is_collection(request.value.type);
  switch (request.command) {
    case Command::set: return is_collection;
    case Command::update: return true;
    case Command::append:
      return has_named_members(request.value.type) || request.ttl != Duration{} ||
             request.condition != Condition::always;
    default: return false;
  }
}

}  // namespace

Client::Client(ServerProcess& server, StandIns& stand_ins)
    : server_{server},
      stand_ins_{stand_ins},
      connection_{server},
      release_{std::stod(std::string{connection_.info().text("redis_version")})} {}

std::vector<sim::Request> Client::run(std::span<const sim::Request> requests) {
  for (const sim::Request& request : requests) begin(request);
  collect();
  for (const auto& [request, exists] : std::exchange(probed_, {})) write_after_probe(*request, exists);
  collect();
  return std::exchange(missed_, {});
}

void Client::select(int database) {
  if (std::exchange(database_, database) != database) send({"SELECT", std::to_string(database)}, {});
}

Reply Client::call(Connection::Words command) {
  collect();
  return connection_.call(command);
}

void Client::send(Connection::Words command, Awaited awaited) {
  connection_.send(command);
  awaited_.push_back(awaited);
}

void Client::send(const std::vector<std::string>& command, Awaited awaited) {
  connection_.send(std::vector<std::string_view>{std::from_range, command});
  awaited_.push_back(awaited);
}

void Client::collect() {
  const sim::Request* last_failed = nullptr;
  for (const auto& [purpose, request] : awaited_) {
    const Reply reply = connection_.receive();
    const bool found = reply.kind != Reply::Kind::nil && (reply.kind != Reply::Kind::integer || reply.integer != 0) &&
                       (purpose != Purpose::probe || reply.text != "none");
    if (purpose == Purpose::read && !found && request->fill) missed_.push_back(*request);
    if (purpose == Purpose::probe) {
      ++(found ? tally_.probe_hits : tally_.probe_misses);
      probed_.emplace_back(request, found);
    }
    if (reply.kind != Reply::Kind::error || (request != nullptr && std::exchange(last_failed, request) == request))
      continue;

    // A trace may use one key as two types. The server then looks the key up and changes nothing, as the model does.
    // A list can also be evicted between the check for it and the write to it.
    constexpr std::array expected{"OOM", "WRONGTYPE", "ERR value is not an int", "ERR no such key"};
    const bool out_of_memory = reply.text.starts_with("OOM");
    if (std::ranges::none_of(expected, [&](const char* start) { return reply.text.starts_with(start); }))
      throw workloads::InputError{"the real server refused a request", reply.text};
    tally_.rejected_writes += out_of_memory ? 1 : 0;
    if (purpose == Purpose::write && has_named_members(request->value.type) && request->command == Command::append) {
      sim::ValueShape& last_added = stand_ins_.additions(request->key, request->database).back();
      last_added.elements -= request->value.elements;
    }
  }
  awaited_.clear();
}

void Client::begin(const sim::Request& request) {
  select(request.database);
  const auto on_key = [&](std::string_view name, Purpose purpose = Purpose::other) {
    send({name, key_of(request)}, {purpose, &request});
  };
  // Up to Redis 5.0, EXISTS touches the key.
  if (needs_probe(request)) return on_key(release_ < 6 ? "TYPE" : "EXISTS", Purpose::probe);
  switch (request.command) {
    case Command::get: return on_key(sim::is_collection(request.value.type) ? "TOUCH" : "GET", Purpose::read);
    case Command::peek: return on_key("EXISTS");
    case Command::del: return on_key("DEL");
    case Command::unlink: return on_key("UNLINK");
    case Command::persist: return on_key("PERSIST");
    case Command::flush_db: return send({"FLUSHDB"}, {Purpose::other, &request});
    case Command::flush_all: return send({"FLUSHALL"}, {Purpose::other, &request});
    case Command::expire: return expire(request);
    case Command::set: return set_string(request, request.condition);
    case Command::pop:
    case Command::trim: return remove_elements(request);
    case Command::update:
    case Command::append: return write_after_probe(request, true);
  }
}

void Client::write_after_probe(const sim::Request& request, bool exists) {
  select(request.database);
  const std::string key = key_of(request);
  const sim::ValueShape& value = request.value;
  const Awaited written{Purpose::write, &request};
  // Each of these looks the key up as a write does, is refused when memory is full, and changes nothing.
  if (request.condition == Condition::if_absent && exists) return send({"SET", key, "", "NX"}, {.request = &request});
  if (request.condition == Condition::if_present && !exists) return send({"SET", key, "", "XX"}, {.request = &request});

  if (!sim::is_collection(value.type)) {
    if (!exists) return set_string(request, Condition::always);
    // SETRANGE would also take a short string out of its header's block.
    if (request.command == Command::update && value.type == ValueType::string && value.value_bytes > 128)
      return send({"SETRANGE", key, std::to_string(value.value_bytes - 1), "v"}, written);
    if (request.command == Command::update) return send({"INCRBY", key, "0"}, written);
    return send({"APPEND", key, StandIns::value(value)}, written);
  }
  if (request.command == Command::update && exists) {
    if (value.type == ValueType::list) return send({"LSET", key, "0", StandIns::value(value)}, written);
    return add_elements(request, 0, 1);
  }

  const bool creates = !exists || request.command == Command::set;
  if (creates && exists) send({"DEL", key}, {});
  std::int64_t held = 0;
  if (has_named_members(value.type)) {
    StandIns::Additions& additions = stand_ins_.additions(request.key, request.database);
    if (creates) additions.clear();
    held = members_in(additions);
    if (!additions.empty() && additions.back().value_bytes == value.value_bytes &&
        additions.back().field_bytes == value.field_bytes && additions.back().type == value.type)
      additions.back().elements += value.elements;
    else
      additions.push_back(value);
  }
  add_elements(request, held, std::max(value.elements, 1U));
  if (creates && request.ttl != Duration{}) expire(request);
}

void Client::set_string(const sim::Request& request, Condition condition) {
  const std::string key = key_of(request);
  const std::string value = StandIns::value(request.value);
  const bool absolute = request.fixed_deadline && release_ >= 6.2;
  const std::string ttl = ttl_of(request, absolute);
  std::vector<std::string_view> command{"SET", key, value};
  if (condition != Condition::always) command.emplace_back(condition == Condition::if_absent ? "NX" : "XX");
  if (request.keep_ttl)
    command.emplace_back("KEEPTTL");
  else if (request.ttl != Duration{})
    command.insert(command.end(), {absolute ? "PXAT" : "PX", ttl});
  connection_.send(command);
  awaited_.push_back({Purpose::write, &request});
}

void Client::add_elements(const sim::Request& request, std::int64_t first, std::int64_t count) {
  const ValueType type = request.value.type;
  const std::string value = StandIns::value(request.value);
  std::vector<std::string> command{std::string{commands_for(type).add}, key_of(request)};
  for (std::int64_t number = first; number < first + count; ++number) {
    if (type == ValueType::sorted_set) command.push_back(StandIns::score(request.value, number));
    if (type != ValueType::list) command.push_back(StandIns::member(request.key, request.value, number));
    if (type == ValueType::list || type == ValueType::hash) command.push_back(value);
    if (number + 1 == first + count || (number + 1 - first) % sim::elements_per_command == 0) {
      send(command, {Purpose::write, &request});
      command.resize(2);
    }
  }
}

void Client::remove_elements(const sim::Request& request) {
  const std::int64_t count = request.value.elements;
  const bool keeps = request.command == Command::trim;
  std::vector<std::string> command{std::string{commands_for(request.value.type).remove}, key_of(request)};
  if (!has_named_members(request.value.type)) {
    // A range that starts past its end is empty, and one that ends at -1 runs to the last element.
    const std::int64_t first = !keeps ? count : count == 0 ? 1 : 0;
    const std::int64_t last = !keeps ? -1 : std::max<std::int64_t>(count - 1, 0);
    command.insert(command.end(), {std::to_string(first), std::to_string(last)});
    return send(command, {.request = &request});
  }

  StandIns::Additions& additions = stand_ins_.additions(request.key, request.database);
  std::int64_t held = members_in(additions);
  for (const std::int64_t kept = keeps ? count : std::max<std::int64_t>(held - count, 0); held > kept;) {
    while (additions.back().elements == 0) additions.pop_back();
    --additions.back().elements;
    command.push_back(StandIns::member(request.key, additions.back(), --held));
  }
  if (command.size() == 2) command.emplace_back("-1");  // No member has this name, but the key is still touched.
  send(command, {.request = &request});
}

void Client::expire(const sim::Request& request) {
  const bool absolute = request.fixed_deadline;
  send({absolute ? "PEXPIREAT" : "PEXPIRE", key_of(request), ttl_of(request, absolute)}, {.request = &request});
}

std::string Client::key_of(const sim::Request& request) { return stand_ins_.key(request.key, request.key_bytes); }

std::string Client::ttl_of(const sim::Request& request, bool absolute) const {
  if (absolute) return std::to_string(server_.unix_milliseconds(request.at + request.ttl));
  const std::int64_t milliseconds = std::chrono::ceil<std::chrono::milliseconds>(request.ttl).count();
  return std::to_string(std::max<std::int64_t>(milliseconds, request.command == Command::expire ? 0 : 1));
}

}  // namespace evictsim::live
