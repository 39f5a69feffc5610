cmake_minimum_required(VERSION 4.4)
project(evictsim VERSION 0.1.0 DESCRIPTION "Simulates Redis and Valkey key expiry and eviction" LANGUAGES C CXX)

option(EVICTSIM_TESTS "Build the tests" ON)
option(EVICTSIM_WERROR "Treat compiler warnings as errors" ON)
option(EVICTSIM_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(EVICTSIM_FUZZ "Build the fuzzer, which needs Clang and turns the sanitizers on" OFF)
if(EVICTSIM_FUZZ)
  set(EVICTSIM_SANITIZE ON)
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(oldest_GNU 16)
set(oldest_Clang 22)
foreach(language C CXX)
  set(compiler ${CMAKE_${language}_COMPILER_ID})
  if(CMAKE_${language}_COMPILER_VERSION VERSION_LESS "${oldest_${compiler}}")
    message(FATAL_ERROR "evictsim needs GCC ${oldest_GNU} or Clang ${oldest_Clang}, and ${CMAKE_${language}_COMPILER} "
                        "is ${CMAKE_${language}_COMPILER_VERSION}; docs/install.md says where to get one")
  endif()
  set(CMAKE_${language}_STANDARD 23)
  set(CMAKE_${language}_STANDARD_REQUIRED ON)
endforeach()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)  # There are none, and scanning would rule out unity builds.
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

include(cmake/embed.cmake)
include(cmake/targets.cmake)
find_package(Boost 1.81 CONFIG REQUIRED)
find_package(fmt REQUIRED)

# Each folder may include only those before it.
foreach(folder sim workloads scenarios live reports cli)
  add_subdirectory(${folder})
endforeach()

include(cmake/install.cmake)

if(EVICTSIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
