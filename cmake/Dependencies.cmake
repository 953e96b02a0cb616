# The libraries that the compiler uses. Compiled models use none of them.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET libzip)

add_library(rnnc_llvm INTERFACE IMPORTED)
if(NOT RNNC_LLVM)
  target_compile_definitions(rnnc_llvm INTERFACE RNNC_WITHOUT_LLVM)
  return()
endif()

# LLVM's own CMake package needs a C++ compiler and more libraries than its C API does.
find_program(RNNC_LLVM_CONFIG NAMES llvm-config-19 llvm-config REQUIRED)
foreach(query version includedir libfiles)
  execute_process(COMMAND ${RNNC_LLVM_CONFIG} --link-shared --${query}
                  OUTPUT_VARIABLE llvm_${query} OUTPUT_STRIP_TRAILING_WHITESPACE
                  COMMAND_ERROR_IS_FATAL ANY)
endforeach()
if(llvm_version VERSION_LESS 19)
  message(FATAL_ERROR "rnnc needs LLVM 19 (llvm-19-dev), and found ${llvm_version}")
endif()
target_include_directories(rnnc_llvm INTERFACE ${llvm_includedir})
target_link_libraries(rnnc_llvm INTERFACE ${llvm_libfiles})
