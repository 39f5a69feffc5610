evictsim_library(sim)
target_link_libraries(evictsim_sim PUBLIC Boost::headers PRIVATE fmt::fmt)
# GCC packs neighbouring counters into vectors and turns one-slot moves into memmove; both slow the request loop.
target_compile_options(evictsim_sim PRIVATE
  $<$<CXX_COMPILER_ID:GNU>:-fno-tree-slp-vectorize -fno-tree-loop-distribute-patterns>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # The hot loops inline all that they can see, which in a unity build would include every rare path.
  set_source_files_properties(commands.cpp eviction.cpp expiry.cpp hash_table.cpp last_use_order.cpp next_use_order.cpp
                              samples.cpp server.cpp store.cpp victims.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
if(EVICTSIM_SANITIZE)
  target_compile_options(evictsim_sim PRIVATE -O1)  # The tests simulate millions of requests.
endif()
