cmake_minimum_required(VERSION 3.21)
project(rnnc VERSION 0.1.0 LANGUAGES C)

option(RNNC_TESTS "Build the unit tests" ${PROJECT_IS_TOP_LEVEL})
set(RNNC_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(CompilerOptions)
include(Dependencies)
include(Embed)

# One static library per folder, from every C file below it. The other arguments are what it may use.
function(rnnc_folder folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
  list(FILTER sources EXCLUDE REGEX "/driver/cli/")
  if(NOT sources)
    file(CONFIGURE OUTPUT ${RNNC_GENERATED}/empty.c CONTENT "typedef int empty;\n")
    set(sources ${RNNC_GENERATED}/empty.c)
  endif()
  add_library(rnnc_${folder} STATIC ${sources})
  target_link_libraries(rnnc_${folder} PUBLIC ${ARGN})
endfunction()

rnnc_folder(support m)
rnnc_folder(runtime m Threads::Threads ${CMAKE_DL_LIBS})
rnnc_folder(ir rnnc_support rnnc_runtime)
rnnc_folder(formats rnnc_support rnnc_runtime PkgConfig::JANSSON PkgConfig::LIBZIP)
rnnc_folder(frontend rnnc_ir rnnc_formats)
rnnc_folder(passes rnnc_ir rnnc_runtime)
rnnc_folder(codegen rnnc_passes rnnc_runtime rnnc_llvm)
rnnc_folder(driver rnnc_frontend rnnc_passes rnnc_codegen)

target_compile_options(rnnc_runtime PRIVATE -O3 -fno-math-errno)

include(Grammar)
rnnc_embed(rnnc_frontend frontend_lib_files BASE frontend/lib GLOB *.py)

file(GLOB cli_sources CONFIGURE_DEPENDS driver/cli/*.c)
if(cli_sources)
  add_executable(rnnc_cli ${cli_sources})
  set_target_properties(rnnc_cli PROPERTIES OUTPUT_NAME rnnc)
  target_link_libraries(rnnc_cli PRIVATE rnnc_driver)
endif()

if(RNNC_TESTS)
  include(UnitTests)
endif()
