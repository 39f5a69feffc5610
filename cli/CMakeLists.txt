find_package(CLI11 REQUIRED)
find_package(TBB REQUIRED)

# Each file in commands/ defines NAME_command().
file(GLOB command_files CONFIGURE_DEPENDS commands/*.cpp)
foreach(file ${command_files})
  cmake_path(GET file STEM name)
  string(APPEND declarations "Command ${name}_command();\n")
  string(APPEND calls "${name}_command(), ")
endforeach()
file(CONFIGURE OUTPUT commands.cpp CONTENT [[
#include "cli/command.hpp"

namespace evictsim::cli {
@declarations@
std::vector<Command> commands() { return {@calls@}; }
}  // namespace evictsim::cli
]] @ONLY)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(evictsim ${sources} ${CMAKE_CURRENT_BINARY_DIR}/commands.cpp)
set_target_properties(evictsim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(evictsim PRIVATE EVICTSIM_VERSION="${PROJECT_VERSION}")
target_link_libraries(evictsim PRIVATE evictsim::reports CLI11::CLI11 fmt::fmt TBB::tbb)
evictsim_strict(evictsim)
# The system's libstdc++ may be older than the compiler's, as Debian 12's is.
target_link_options(evictsim PRIVATE -static-libstdc++)
