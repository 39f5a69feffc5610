if(NOT EVICTSIM_FUZZ)
  return()
endif()

# Only code that parses reports its coverage, which would slow the engine down in the other tests.
set(coverage -fsanitize=fuzzer-no-link)
option(EVICTSIM_FUZZ_NUMBERS "Let the fuzzer see the numbers that the code compares, and not only the words" ON)
if(NOT EVICTSIM_FUZZ_NUMBERS)
  # Those take in addresses, so that no two runs try the same inputs.
  list(APPEND coverage -fno-sanitize-coverage=trace-cmp,stack-depth)
endif()
target_compile_options(evictsim_workloads PRIVATE ${coverage})
target_compile_options(evictsim_scenarios PRIVATE ${coverage})
set(engine_files settings.cpp spelling.cpp memory_model.cpp collection_model.cpp member_table.cpp table_rules.cpp)
list(TRANSFORM engine_files PREPEND ${PROJECT_SOURCE_DIR}/sim/)
set_source_files_properties(${engine_files} TARGET_DIRECTORY evictsim_sim PROPERTIES COMPILE_OPTIONS "${coverage}")

add_executable(fuzz_parsers fuzz_parsers.cpp)
# The linker keeps the first copy of each inline function, so optimised code goes first.
target_link_libraries(fuzz_parsers PRIVATE evictsim::workloads evictsim::scenarios)
target_compile_options(fuzz_parsers PRIVATE -O1 -UNDEBUG)
target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer)
evictsim_strict(fuzz_parsers)

# One short, seeded run for each folder of seeds. New inputs go to the build folder.
set(EVICTSIM_FUZZ_RUNS 10000 CACHE STRING "Inputs to try on each parser")
file(GLOB parsers RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/seeds seeds/*)
foreach(parser ${parsers})
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${parser})
  add_test(NAME fuzz_${parser}
           COMMAND fuzz_parsers --parser=${parser} -seed=1 -runs=${EVICTSIM_FUZZ_RUNS} -max_len=4096 -timeout=20
                   -malloc_limit_mb=128 -verbosity=0 -print_funcs=0 -reload=0
                   ${parser} ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${parser})
  set_tests_properties(fuzz_${parser} PROPERTIES LABELS fuzz)
endforeach()
