# rnnc_embed(target table BASE folder [GLOB pattern...] [FILES path...])
#
# Adds to `target` the array `const EmbeddedFile table[]` of support/embedded.h. It holds the files
# below BASE that match a pattern, and the named ones, under their paths relative to BASE.
function(rnnc_embed target table)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" BASE "GLOB;FILES")
  cmake_path(ABSOLUTE_PATH arg_BASE)
  set(paths ${arg_FILES})
  foreach(pattern IN LISTS arg_GLOB)
    file(GLOB_RECURSE matches CONFIGURE_DEPENDS RELATIVE ${arg_BASE} ${arg_BASE}/${pattern})
    list(APPEND paths ${matches})
  endforeach()

  set(contents "")
  set(rows "")
  set(index 0)
  foreach(path IN LISTS paths)
    string(APPEND contents "EMBED_FILE(${table}_${index}, \"${arg_BASE}/${path}\");\n")
    string(APPEND rows "    {\"${path}\", ${table}_${index}, ${table}_${index}_end},\n")
    math(EXPR index "${index} + 1")
  endforeach()

  set(source ${RNNC_GENERATED}/${table}.c)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.c.in ${source} @ONLY)
  list(TRANSFORM paths PREPEND ${arg_BASE}/)
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${paths}")
  target_sources(${target} PRIVATE ${source})
endfunction()
