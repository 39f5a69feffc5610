#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "workloads/server_files/server_facts.hpp"
#include "workloads/traces/input_file.hpp"

namespace evictsim::workloads {

struct InfoField {
  std::string value;
  std::int64_t line = 0;
};

/// One reply to INFO.
struct InfoReply {
  std::string file;
  std::map<std::string, InfoField, std::less<>> fields;

  /// Empty if the field is absent.
  [[nodiscard]] std::string_view text(std::string_view name) const;
  /// Throws InputError if the field is there and is not a number.
  [[nodiscard]] std::optional<double> number(std::string_view name) const;
  /// One part of a field such as `db0:keys=1,expires=0`.
  [[nodiscard]] std::optional<double> part(std::string_view name, std::string_view part_name) const;
  /// The fields of the keyspace section: "db0" and so on.
  [[nodiscard]] std::vector<std::string_view> databases() const;
  /// A part of the keyspace section, summed over the databases.
  [[nodiscard]] double keyspace_total(std::string_view part_name) const;
  /// The server's Unix time, which INFO has from Redis 6.2.
  [[nodiscard]] std::optional<Duration> unix_time() const;
};

/// Replies of one server process, oldest first.
struct InfoHistory {
  std::vector<InfoReply> replies;  ///< Never empty. Those from before a restart or a reset of the counters are gone.
  ServerFacts facts;               ///< As of the last reply.
  bool counters_were_reset = false;

  [[nodiscard]] const InfoReply& last() const { return replies.back(); }
  /// From the first reply to the last; with only one, the uptime.
  [[nodiscard]] Duration span() const;
  /// How much a counter rose in span(). Zero if it is absent.
  [[nodiscard]] double rise(std::string_view counter) const;
  /// Likewise for a command's calls, which need `INFO all`.
  [[nodiscard]] double calls(std::string_view command) const;
};

/// Reads one or more files, each with one or more replies, in any order. Refuses a Sentinel's, and a mix of servers.
[[nodiscard]] InfoHistory read_info(std::span<const std::string> paths);
[[nodiscard]] InfoHistory read_info(InputFile file);

/// One reply, as a server sent it.
[[nodiscard]] InfoReply parse_info_reply(std::string_view text);

[[nodiscard]] bool looks_like_info(std::string_view head);

}  // namespace evictsim::workloads
