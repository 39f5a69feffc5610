#pragma once

#include <span>
#include <string_view>

namespace evictsim::workloads {

/// A file that cmake/embed.cmake built into the program.
struct EmbeddedFile {
  std::string_view name;  ///< Without its folder and its last extension.
  std::string_view text;
};

/// Null if no file has that name.
constexpr const EmbeddedFile* find_file(std::span<const EmbeddedFile> files, std::string_view name) {
  for (const EmbeddedFile& file : files)
    if (file.name == name) return &file;
  return nullptr;
}

}  // namespace evictsim::workloads
