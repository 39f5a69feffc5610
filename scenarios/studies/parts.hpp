#pragma once

#include <string>
#include <vector>

#include "scenarios/studies/laboratory.hpp"

// The files that --shard writes and merge reads.
namespace evictsim::scenarios {

inline constexpr int part_format = 1;
inline constexpr std::int64_t max_shards = 100'000;

struct StudyPart {
  std::string program;  ///< The release that ran it. Another may model a server differently.
  Shard shard;
  Study study;
  Notebook notebook;
};

/// "2/8". Throws std::invalid_argument.
[[nodiscard]] Shard parse_shard(std::string_view text);

[[nodiscard]] std::string part_text(const StudyPart& part);

/// The whole study. Throws workloads::InputError if a part is missing, repeated, or of another study or release.
[[nodiscard]] StudyPart merge_parts(const std::vector<std::string>& paths);

}  // namespace evictsim::scenarios
