#pragma once

#include <filesystem>
#include <span>

#include "live/stand_ins.hpp"

namespace evictsim::live {

/// Writes the keys as an RDB file that every version loads. A server would drop the dead ones, so they are given the
/// run's first millisecond to live.
void write_stand_in_dump(const std::filesystem::path& path, std::span<const sim::StoredKey> keys,
                         Duration unix_time_at_zero, StandIns& stand_ins);

}  // namespace evictsim::live
