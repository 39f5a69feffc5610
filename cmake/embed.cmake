# Builds files into a target, so that the program reads nothing from the checkout or an install prefix.
#
#   evictsim_embed(evictsim_scenarios evictsim::scenarios::library_files library/*.json)
#
# defines the function below, which the caller declares in a header of its own. The files come in order of name.
#
#   std::span<const workloads::EmbeddedFile> library_files();
function(evictsim_embed target function)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  string(REPLACE "::" "_" stem ${function})
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${stem}.cpp)
  add_custom_command(
    OUTPUT ${source}
    COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} "-DFILES=${files}" -DSOURCE=${source} -P
            ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${files} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    VERBATIM)
  target_sources(${target} PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -w)
endfunction()

if(CMAKE_SCRIPT_MODE_FILE)
  string(REGEX MATCH "(.*)::(.*)" _ ${FUNCTION})
  set(namespace ${CMAKE_MATCH_1})
  set(name ${CMAKE_MATCH_2})
  list(LENGTH FILES count)
  foreach(file IN LISTS FILES)
    cmake_path(GET file STEM LAST_ONLY stem)
    file(SIZE ${file} size)
    file(READ ${file} hex HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
    string(APPEND rows "      {\"${stem}\", {\"${escaped}\", ${size}}},\n")
  endforeach()
  file(WRITE ${SOURCE} "#include <array>
#include <span>

#include \"workloads/embedded_file.hpp\"

namespace ${namespace} {
std::span<const workloads::EmbeddedFile> ${name}() {
  static constexpr std::array<workloads::EmbeddedFile, ${count}> files{{
${rows}  }};
  return files;
}
}
")
endif()
