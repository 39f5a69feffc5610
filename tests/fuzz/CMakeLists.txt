option(EVICTSIM_FUZZ "Build the fuzzer, which needs Clang" OFF)
if(NOT EVICTSIM_FUZZ)
  return()
endif()

# The parsers are compiled again with coverage, without the engine.
set(root ${PROJECT_SOURCE_DIR})
file(GLOB sources CONFIGURE_DEPENDS ${root}/workloads/*.cpp
     ${root}/workloads/traces/*.cpp ${root}/workloads/dumps/*.cpp ${root}/workloads/server_files/*.cpp
     ${root}/scenarios/json/*.cpp ${root}/scenarios/*fields.cpp)
list(FILTER sources EXCLUDE REGEX "(writer|salt|statistics|traffic_counter)\\.cpp")
add_executable(fuzz_parsers fuzz_parsers.cpp ${sources} ${root}/sim/settings.cpp ${root}/sim/spelling.cpp
                            ${root}/sim/memory_model.cpp ${root}/sim/collection_model.cpp
                            ${root}/sim/member_table.cpp ${root}/sim/table_rules.cpp
                            ${root}/scenarios/costs.cpp ${root}/scenarios/scenario.cpp ${root}/scenarios/horizon.cpp
                            ${root}/workloads/generators/distribution.cpp)
evictsim_embed(fuzz_parsers evictsim::workloads::preset_files ${root}/workloads/server_files/presets/*.conf)
evictsim_embed(fuzz_parsers evictsim::scenarios::measured_cost_files ${root}/scenarios/costs/*.json)
target_include_directories(fuzz_parsers PRIVATE ${root})
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(fuzz_parsers PRIVATE -O1 -gline-tables-only -UNDEBUG ${sanitizers})
target_compile_definitions(fuzz_parsers PRIVATE _GLIBCXX_ASSERTIONS FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
target_link_options(fuzz_parsers PRIVATE ${sanitizers})
get_target_property(libraries evictsim_workloads LINK_LIBRARIES)
list(FILTER libraries EXCLUDE REGEX "^evictsim")
find_package(LibArchive REQUIRED)
find_package(TBB REQUIRED)
target_link_libraries(fuzz_parsers PRIVATE ${libraries})

# One short, seeded run for each folder of seeds. New inputs go to the build folder.
set(EVICTSIM_FUZZ_RUNS 10000 CACHE STRING "Inputs to try on each parser")
file(GLOB parsers RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/seeds seeds/*)
foreach(parser ${parsers})
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${parser})
  add_test(NAME fuzz_${parser}
           COMMAND fuzz_parsers --parser=${parser} -seed=1 -runs=${EVICTSIM_FUZZ_RUNS} -max_len=4096 -timeout=20
                   -malloc_limit_mb=128 -verbosity=0 ${parser} ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${parser})
  set_tests_properties(fuzz_${parser} PROPERTIES LABELS fuzz)
endforeach()
