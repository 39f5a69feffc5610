find_library(HIREDIS_LIBRARY hiredis REQUIRED)

# Loaded into a real server, which is built without sanitizers, so this is too.
add_library(virtual_clock MODULE preload/virtual_clock.c)
target_include_directories(virtual_clock PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(virtual_clock PRIVATE -Wall -Wextra -Wconversion $<$<BOOL:${EVICTSIM_WERROR}>:-Werror>)
target_link_libraries(virtual_clock PRIVATE ${CMAKE_DL_LIBS})

evictsim_library(live)
target_link_libraries(evictsim_live PUBLIC evictsim::scenarios PRIVATE fmt::fmt ${HIREDIS_LIBRARY})

# evictsim_embed() takes files that exist before the build, so its script is called directly.
add_custom_command(
  OUTPUT preloaded_libraries.cpp
  COMMAND ${CMAKE_COMMAND} -DFUNCTION=evictsim::live::preloaded_libraries -DFILES=$<TARGET_FILE:virtual_clock>
          -DSOURCE=preloaded_libraries.cpp -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS virtual_clock
  VERBATIM)
target_sources(evictsim_live PRIVATE preloaded_libraries.cpp)
set_source_files_properties(preloaded_libraries.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -w)
