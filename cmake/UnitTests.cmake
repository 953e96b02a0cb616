# One Check executable per tests/unit/test_*.c. The other C files there are shared by all of them.

enable_testing()
pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)

file(GLOB tests CONFIGURE_DEPENDS tests/unit/test_*.c)
file(GLOB helpers CONFIGURE_DEPENDS tests/unit/*.c)
list(FILTER helpers EXCLUDE REGEX "/test_[^/]*$")
if(NOT RNNC_LLVM)
  list(FILTER tests EXCLUDE REGEX "/test_native_[^/]*$")
  list(FILTER helpers EXCLUDE REGEX "/native_[^/]*$")
endif()

set(test_libraries rnnc_driver PkgConfig::CHECK)
if(helpers)
  add_library(rnnc_test_helpers STATIC ${helpers})
  target_link_libraries(rnnc_test_helpers PUBLIC ${test_libraries})
  set(test_libraries rnnc_test_helpers)
endif()

# Builds build/tests/NAME from one source file, and sets `name`.
macro(rnnc_test_program source)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
endmacro()

foreach(source IN LISTS tests)
  rnnc_test_program(${source} ${test_libraries})
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

# Programs that the Python tests run.
file(GLOB tools CONFIGURE_DEPENDS tests/tools/*.c)
foreach(source IN LISTS tools)
  rnnc_test_program(${source} rnnc_driver)
endforeach()

# Each tests/fuzz/fuzz_*.c is a libFuzzer target. Without RNNC_FUZZ they are only compiled.
file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/*.c)
if(fuzz_sources)
  add_library(rnnc_fuzz_helpers STATIC ${fuzz_sources})
  target_link_libraries(rnnc_fuzz_helpers PUBLIC rnnc_frontend rnnc_passes)
endif()
if(RNNC_FUZZ)
  list(FILTER fuzz_sources INCLUDE REGEX "/fuzz_[^/]*$")
  foreach(source IN LISTS fuzz_sources)
    rnnc_test_program(${source} rnnc_fuzz_helpers -fsanitize=fuzzer)
  endforeach()
  # Tracing comparisons takes a third of the evaluator's time, and the dictionary does as well there.
  target_compile_options(rnnc_frontend PRIVATE -fno-sanitize-coverage=trace-cmp)
  target_compile_options(rnnc_support PRIVATE -fno-sanitize-coverage=trace-cmp)
  # See tests/fuzz/shortcuts.c.
  foreach(function eval_create syntax_intern syntax_intern_bytes syntax_parse_file)
    target_link_options(fuzz_model PRIVATE LINKER:--wrap=${function},-u,__wrap_${function})
    target_link_options(fuzz_archive PRIVATE LINKER:--wrap=${function},-u,__wrap_${function})
  endforeach()
endif()
