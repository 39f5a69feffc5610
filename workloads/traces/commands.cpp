#include "workloads/traces/commands.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "workloads/traces/trace_reader.hpp"

namespace evictsim::workloads {
namespace {

std::vector<RecordedCommand> command_groups() {
  using sim::Command;
  using sim::ValueType;
  using enum sim::Condition;
  // Each row stands for all the commands that it names.
  return {
      {"get gets read hit miss get_lease strlen getrange substr getbit bitcount bitpos bitfield_ro dump", Syntax::key},
      {"mget touch pfcount", Syntax::keys},
      {"exists", Syntax::keys, Command::peek},
      {"ttl pttl type expiretime pexpiretime", Syntax::key, Command::peek},
      {"set write put set_lease", Syntax::set, Command::set},
      {"setnx set_nx add", Syntax::value, Command::set, ValueType::string, if_absent},
      {"set_xx replace cas", Syntax::value, Command::set, ValueType::string, if_present},
      {.name = "set_keepttl", .syntax = Syntax::value, .command = Command::set, .keeps_ttl = true},
      {.name = "set_xx_keepttl",
       .syntax = Syntax::value,
       .command = Command::set,
       .condition = if_present,
       .keeps_ttl = true},
      {"setex", Syntax::time_value, Command::set},
      {.name = "psetex", .syntax = Syntax::time_value, .command = Command::set, .in_milliseconds = true},
      {"mset", Syntax::key_values, Command::set},
      {"msetnx", Syntax::key_values, Command::set, ValueType::string, if_absent},
      {"getset", Syntax::get_set, Command::set},
      {"getdel", Syntax::get_del, Command::del},
      {"getex", Syntax::get_expire},
      {"incr decr incrby decrby", Syntax::key, Command::update, ValueType::small_integer},
      {"update incrbyfloat pfadd", Syntax::key, Command::update},
      {"bitfield", Syntax::bit_fields, Command::update},
      {"update_xx", Syntax::key, Command::update, ValueType::string, if_present},
      {"setrange", Syntax::offset_value, Command::update},
      {"setbit", Syntax::bit_offset, Command::update},
      {"append prepend", Syntax::value, Command::append},
      {"append_xx", Syntax::value, Command::append, ValueType::string, if_present},
      {"del delete", Syntax::keys, Command::del},
      {"unlink", Syntax::keys, Command::unlink},
      {"expire", Syntax::time, Command::expire},
      {.name = "pexpire", .syntax = Syntax::time, .command = Command::expire, .in_milliseconds = true},
      {.name = "expireat", .syntax = Syntax::time, .command = Command::expire, .is_deadline = true},
      {.name = "pexpireat",
       .syntax = Syntax::time,
       .command = Command::expire,
       .in_milliseconds = true,
       .is_deadline = true},
      {"persist", Syntax::key, Command::persist},
      {"flushdb", Syntax::flush, Command::flush_db},
      {"flushall", Syntax::flush, Command::flush_all},
      {"rename", Syntax::rename, Command::set},
      {"renamenx", Syntax::rename, Command::set, ValueType::string, if_absent},
      {"copy", Syntax::copy, Command::set, ValueType::string, if_absent},

      {"hget hmget hgetall hkeys hvals hlen hexists hstrlen hrandfield hscan", Syntax::key, Command::get,
       ValueType::hash},
      {"hset hmset hsetnx hincrby hincrbyfloat", Syntax::field_values, Command::append, ValueType::hash},
      {"hdel", Syntax::members, Command::pop, ValueType::hash},

      {"lrange lindex llen lpos", Syntax::key, Command::get, ValueType::list},
      {"lpush rpush push", Syntax::members, Command::append, ValueType::list},
      {"lpushx rpushx", Syntax::members, Command::append, ValueType::list, if_present},
      {"linsert", Syntax::last_member, Command::append, ValueType::list, if_present},
      {"lset", Syntax::last_member, Command::update, ValueType::list, if_present},
      {"lpop rpop pop", Syntax::count, Command::pop, ValueType::list},
      {"lrem", Syntax::key, Command::pop, ValueType::list},
      {"blpop brpop", Syntax::keys_timeout, Command::pop, ValueType::list},
      {"lmpop", Syntax::counted_keys, Command::pop, ValueType::list},
      {"ltrim trim", Syntax::range, Command::trim, ValueType::list},
      {"rpoplpush brpoplpush lmove blmove", Syntax::move, Command::pop, ValueType::list},

      {"smembers sismember smismember scard srandmember sscan", Syntax::key, Command::get, ValueType::set},
      {"sinter sunion sdiff", Syntax::keys, Command::get, ValueType::set},
      {"sintercard", Syntax::counted_keys, Command::get, ValueType::set},
      {"sadd", Syntax::members, Command::append, ValueType::set},
      {"srem", Syntax::members, Command::pop, ValueType::set},
      {"spop", Syntax::count, Command::pop, ValueType::set},
      {"smove", Syntax::move, Command::pop, ValueType::set},
      {"sinterstore sunionstore sdiffstore", Syntax::store, Command::set, ValueType::set},

      {"zrange zrevrange zrangebyscore zrevrangebyscore zrangebylex zrevrangebylex zscore zmscore zrank zrevrank zcard "
       "zcount zlexcount zrandmember zscan geopos geodist geohash geosearch",
       Syntax::key, Command::get, ValueType::sorted_set},
      {"zunion zinter zdiff zintercard", Syntax::counted_keys, Command::get, ValueType::sorted_set},
      {"zadd zincrby", Syntax::scored_members, Command::append, ValueType::sorted_set},
      {"zrem", Syntax::members, Command::pop, ValueType::sorted_set},
      {"zpopmin zpopmax", Syntax::count, Command::pop, ValueType::sorted_set},
      {"bzpopmin bzpopmax", Syntax::keys_timeout, Command::pop, ValueType::sorted_set},
      {"zmpop", Syntax::counted_keys, Command::pop, ValueType::sorted_set},
      {"zremrangebyrank", Syntax::rank_range, Command::trim, ValueType::sorted_set},
      {"zremrangebyscore", Syntax::score_range, Command::pop, ValueType::sorted_set},
      {"zinterstore zunionstore zdiffstore", Syntax::counted_store, Command::set, ValueType::sorted_set},
      {"zrangestore geosearchstore", Syntax::range_store, Command::set, ValueType::sorted_set},

      // A stream packs its entries into blocks, much as a list does.
      {"xrange xrevrange xlen", Syntax::key, Command::get, ValueType::list},
      {"xread xreadgroup", Syntax::stream_read, Command::get, ValueType::list},
      {"xadd", Syntax::stream_add, Command::append, ValueType::list},
      {"xdel", Syntax::members, Command::pop, ValueType::list},
      {"xtrim", Syntax::stream_trim, Command::trim, ValueType::list},

      // MONITOR shows the database of every line, and the commands inside a transaction or a script on their own.
      {"select multi exec discard watch unwatch eval evalsha eval_ro evalsha_ro fcall fcall_ro script function ping "
       "echo auth hello client command info dbsize time quit reset readonly readwrite asking cluster wait role "
       "lastsave slowlog latency memory config acl replconf monitor publish spublish pubsub subscribe unsubscribe "
       "psubscribe "
       "punsubscribe ssubscribe sunsubscribe"},
  };
}

/// Every row of a trace looks a name up, so this takes one multiplication and, as a rule, one comparison.
class CommandIndex {
 public:
  [[gnu::cold, gnu::noinline]] CommandIndex() {
    for (const RecordedCommand& group : command_groups()) {
      for (std::string_view rest = group.name; !rest.empty();) {
        RecordedCommand command = group;
        command.name = rest.substr(0, rest.find(' '));
        rest.remove_prefix(std::min(rest.size(), command.name.size() + 1));
        std::array<char, 8> start{};
        command.name.copy(start.data(), start.size());
        const std::uint64_t head = folded_head(start.data(), command.name.size());
        std::size_t place = place_of(head);
        while (!entries_[place].command.name.empty()) ++place;
        entries_[place] = {head, command};
      }
    }
  }

  [[nodiscard]] const RecordedCommand* find(std::string_view name) const {
    if (name.empty()) return nullptr;
    const std::uint64_t head = folded_head(&name.front(), name.size());
    for (const Entry* entry = &entries_[place_of(head)]; entry->head != 0; ++entry)
      if (entry->head == head && entry->command.name.size() == name.size() &&
          (name.size() <= 8 || is_spelling_of(name, entry->command.name)))
        return &entry->command;
    return nullptr;
  }

 private:
  static constexpr int place_bits = 10;
  struct Entry {
    std::uint64_t head = 0;
    RecordedCommand command;
  };

  static std::uint64_t folded_head(const char* name, std::size_t size) {
    return (load_number<std::uint64_t>(name) | 0x2020202020202020) << (64 - 8 * std::min<std::size_t>(size, 8));
  }
  static std::size_t place_of(std::uint64_t head) {
    return ((head ^ (head >> 32)) * 0x9e3779b97f4a7c15) >> (64 - place_bits);
  }

  std::array<Entry, (1 << place_bits) + 64> entries_;
};

}  // namespace

const RecordedCommand* find_command(std::string_view name) {
  static const CommandIndex index;
  return index.find(name);
}

}  // namespace evictsim::workloads
