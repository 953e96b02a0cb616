# One Check executable per tests/unit/test_*.c. The other C files there are shared by all of them.

enable_testing()
pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)

file(GLOB tests CONFIGURE_DEPENDS tests/unit/test_*.c)
file(GLOB helpers CONFIGURE_DEPENDS tests/unit/*.c)
list(FILTER helpers EXCLUDE REGEX "/test_[^/]*$")

set(test_libraries rnnc_driver PkgConfig::CHECK)
if(helpers)
  add_library(rnnc_test_helpers STATIC ${helpers})
  target_link_libraries(rnnc_test_helpers PUBLIC ${test_libraries})
  set(test_libraries rnnc_test_helpers)
endif()

foreach(source IN LISTS tests)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${test_libraries})
  target_link_options(${name} PRIVATE LINKER:--as-needed,--gc-sections)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
