find_package(LibArchive REQUIRED)
find_package(TBB REQUIRED)
find_library(ISAL_LIBRARY isal REQUIRED)
find_library(LZF_LIBRARY lzf REQUIRED)
find_library(SODIUM_LIBRARY sodium REQUIRED)

evictsim_library(workloads)
target_link_libraries(evictsim_workloads PUBLIC evictsim::sim
  PRIVATE fmt::fmt LibArchive::LibArchive TBB::tbb ${ISAL_LIBRARY} ${LZF_LIBRARY} ${SODIUM_LIBRARY})
evictsim_embed(evictsim_workloads evictsim::workloads::preset_files server_files/presets/*.conf)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC stops inlining as a unit grows, which would slow the readers and generators.
  set_target_properties(evictsim_workloads PROPERTIES UNITY_BUILD_BATCH_SIZE 8)
endif()
if(EVICTSIM_SANITIZE)
  target_compile_options(evictsim_workloads PRIVATE -O1)  # The tests read and generate millions of requests.
endif()
