find_library(HIREDIS_LIBRARY hiredis REQUIRED)

# Loaded into a real server, which is built without sanitizers, so this is too.
add_library(virtual_clock MODULE preload/virtual_clock.c)
target_include_directories(virtual_clock PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(virtual_clock PRIVATE -Wall -Wextra -Wconversion $<$<BOOL:${EVICTSIM_WERROR}>:-Werror>)
target_link_libraries(virtual_clock PRIVATE ${CMAKE_DL_LIBS})

evictsim_library(live)
target_link_libraries(evictsim_live PUBLIC evictsim::scenarios PRIVATE fmt::fmt ${HIREDIS_LIBRARY})

add_dependencies(evictsim_live virtual_clock)
evictsim_embed(evictsim_live evictsim::live::preloaded_libraries
  GENERATED ${CMAKE_CURRENT_BINARY_DIR}/libvirtual_clock.so)
