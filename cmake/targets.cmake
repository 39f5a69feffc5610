# Warnings and sanitizers for a target of this project.
function(evictsim_strict target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wconversion -Wno-sign-conversion -Wshadow
                                           -Wno-missing-field-initializers $<$<BOOL:${EVICTSIM_WERROR}>:-Werror>)
  # In a unity build GCC takes every source file for a header, and objects to its anonymous namespaces.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  if(EVICTSIM_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=address,undefined -fno-sanitize-recover=all)
    target_compile_definitions(${target} PRIVATE _GLIBCXX_ASSERTIONS)
    target_link_options(${target} PUBLIC -fsanitize=address,undefined)
  endif()
endfunction()

# The library evictsim_<name>, made of every source file under the calling folder.
function(evictsim_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(evictsim_${name} STATIC ${sources})
  add_library(evictsim::${name} ALIAS evictsim_${name})
  target_include_directories(evictsim_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  evictsim_strict(evictsim_${name})
endfunction()

# The doctest program <name>_tests, made of every source file under the calling folder and linked with the rest of
# the arguments.
function(evictsim_tests name label)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE test_support ${ARGN})
  target_compile_options(${name}_tests PRIVATE -O0)  # Tests compile in half the time, and the work is in the libraries.
  evictsim_strict(${name}_tests)
  # A test for each file, so that the slow ones spread over the cores.
  list(FILTER sources INCLUDE REGEX "_test\\.cpp$")
  foreach(source ${sources})
    cmake_path(GET source STEM stem)
    add_test(NAME ${name}/${stem} COMMAND ${name}_tests "--source-file=*/${name}/${stem}.cpp")
    set_tests_properties(${name}/${stem} PROPERTIES LABELS ${label} FAIL_REGULAR_EXPRESSION "test cases: +0 ")
  endforeach()
  add_dependencies(${label}_suites ${name}_tests)
endfunction()
