# Builds files into a target, so that the program reads nothing from the checkout or an install prefix.
#
#   evictsim_embed(evictsim_scenarios evictsim::scenarios::library_files library/*.json)
#
# defines the function below, which the caller declares in a header of its own. The files come in order of name. Those
# that the build makes cannot be found by a pattern, and are listed after GENERATED.
#
#   std::span<const workloads::EmbeddedFile> library_files();
function(evictsim_embed target function)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" GENERATED)
  file(GLOB files CONFIGURE_DEPENDS ${arg_UNPARSED_ARGUMENTS} "")
  foreach(file IN LISTS files arg_GENERATED)
    cmake_path(GET file STEM LAST_ONLY stem)
    string(MAKE_C_IDENTIFIER "bytes_of_${stem}" bytes)
    string(APPEND arrays "constexpr char ${bytes}[] = {\n#embed \"${file}\"\n};\n")
    string(APPEND rows "{\"${stem}\", {${bytes}, sizeof ${bytes}}},\n")
  endforeach()
  string(REGEX MATCH "(.*)::(.*)" _ ${function})
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${CMAKE_MATCH_2}.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT [[
// The word __TIME__ makes ccache run the preprocessor; its shortcut would miss a change in an embedded file.
#include "workloads/embedded_file.hpp"
namespace @CMAKE_MATCH_1@ {
@arrays@
constexpr workloads::EmbeddedFile files[] = {@rows@};
std::span<const workloads::EmbeddedFile> @CMAKE_MATCH_2@() { return files; }
}
]] @ONLY)
  target_sources(${target} PRIVATE ${source})
  # Before C++26, #embed is an extension. It yields bytes as positive numbers, which narrow to char.
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON OBJECT_DEPENDS "${arg_GENERATED}"
                                                   COMPILE_OPTIONS "-w;-Wno-narrowing")
endfunction()
