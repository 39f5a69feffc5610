find_package(FastFloat REQUIRED)
find_package(LibArchive REQUIRED)
find_package(TBB REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(LZF_LIBRARY lzf REQUIRED)

evictsim_library(workloads)
target_link_libraries(evictsim_workloads PUBLIC evictsim::sim
  PRIVATE fmt::fmt FastFloat::fast_float LibArchive::LibArchive TBB::tbb ${CSV_LIBRARY} ${LZF_LIBRARY})
