find_package(doctest REQUIRED)

foreach(label unit end_to_end fidelity)
  add_custom_target(${label}_suites)
endforeach()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
