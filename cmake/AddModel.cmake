# rnnc_add_model(name SOURCE file [MODEL expression] [WEIGHTS file] INPUTS arguments [SHARED]
#                [OPTIONS flag...] [DEPENDS file...])
#
# Compiles a model as part of the build, into the library target `name`, whose header is
# "libname.h" and whose functions start with `name_`. The library is static unless SHARED is given.
# OPTIONS go to `rnnc compile`. DEPENDS lists the files that SOURCE imports.
function(rnnc_add_model name)
  cmake_parse_arguments(PARSE_ARGV 1 arg SHARED "SOURCE;MODEL;WEIGHTS;INPUTS" "OPTIONS;DEPENDS")
  if(NOT arg_SOURCE OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "rnnc_add_model(${name}) needs SOURCE, and takes only named arguments")
  endif()

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}.model)
  set(library ${folder}/lib${name}.a)
  if(arg_SHARED)
    set(library ${folder}/lib${name}.so)
  endif()
  set(flags "")
  foreach(key MODEL WEIGHTS INPUTS)
    if(DEFINED arg_${key})
      string(TOLOWER --${key} flag)
      list(APPEND flags "${flag}=${arg_${key}}")
    endif()
  endforeach()

  file(MAKE_DIRECTORY ${folder})
  add_custom_command(
    OUTPUT ${library} ${folder}/lib${name}.h
    COMMAND rnnc::cli compile ${arg_SOURCE} ${flags} ${arg_OPTIONS} -o ${library}
    DEPENDS rnnc::cli ${arg_SOURCE} ${arg_WEIGHTS} ${arg_DEPENDS}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Compiling the model ${name}"
    VERBATIM)

  find_package(Threads REQUIRED)
  add_library(${name} INTERFACE ${library})
  target_include_directories(${name} INTERFACE ${folder})
  target_link_libraries(${name} INTERFACE ${library} m Threads::Threads)
endfunction()
