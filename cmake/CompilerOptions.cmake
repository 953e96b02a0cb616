# Options that every C file of the project is compiled with.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

set(RNNC_GENERATED ${PROJECT_BINARY_DIR}/generated)
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include ${RNNC_GENERATED})

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -ffunction-sections -fdata-sections)
# Clang warns of each `omp simd` loop that stays scalar, as they do under a sanitizer.
add_compile_options($<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)
if(RNNC_WERROR)
  add_compile_options(-Werror)
endif()
add_link_options(LINKER:--as-needed,--gc-sections)

if(RNNC_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()
if(RNNC_SANITIZE)
  add_compile_options(-fsanitize=${RNNC_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${RNNC_SANITIZE})
endif()
