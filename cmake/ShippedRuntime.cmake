# The runtime that compiled models carry. It ships inside the compiler as an archive, never
# sanitised, and as source text, which a cross compiler builds for another architecture.

set(runtime_flags -std=gnu11 -D_GNU_SOURCE -O2 -fPIC -fvisibility=hidden -fno-math-errno
                  -fno-trapping-math -ffp-contract=fast -fopenmp-simd -ffunction-sections
                  -fdata-sections)
# The VM's loops need -O3 to become vectors.
target_compile_options(rnnc_runtime PRIVATE ${runtime_flags} -O3)

file(GLOB_RECURSE shipped CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     runtime/*.c runtime/*.h runtime/*.def)
list(FILTER shipped EXCLUDE REGEX "^runtime/(vm/.*|model|load|array)\\.c$")

add_library(rnnc_shipped STATIC ${shipped})
target_compile_options(rnnc_shipped PRIVATE ${runtime_flags} -g0 -fno-sanitize=all)
set_target_properties(rnnc_shipped PROPERTIES
  OUTPUT_NAME runtime ARCHIVE_OUTPUT_DIRECTORY ${RNNC_GENERATED} EXPORT_COMPILE_COMMANDS OFF)

rnnc_embed(rnnc_codegen link_runtime_archive BASE ${RNNC_GENERATED} FILES libruntime.a)
rnnc_embed(rnnc_codegen link_runtime_sources BASE . FILES include/rnnc/runtime.h ${shipped})
add_dependencies(rnnc_codegen rnnc_shipped)

list(JOIN runtime_flags " " joined)
set_source_files_properties(codegen/link.c PROPERTIES
  COMPILE_DEFINITIONS RNNC_RUNTIME_FLAGS="${joined}")
