# The Python package. pip installs it; a plain build leaves it in build/python, for PYTHONPATH.

if(SKBUILD)
  set(required REQUIRED)
endif()
find_package(Python 3.11 ${required} COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS native/*.c)
add_library(rnnc_python MODULE ${sources})
target_compile_definitions(rnnc_python PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(rnnc_python PRIVATE rnnc_driver Python::Module)
target_link_options(rnnc_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(rnnc_python PROPERTIES
  PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY rnnc)

if(SKBUILD)
  install(TARGETS rnnc_python DESTINATION rnnc)
  install(TARGETS rnnc_cli DESTINATION ${SKBUILD_SCRIPTS_DIR})
else()
  file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} rnnc/*)
  list(REMOVE_ITEM entries rnnc/__pycache__)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/rnnc)
  foreach(entry IN LISTS entries)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${entry} ${CMAKE_CURRENT_BINARY_DIR}/${entry} SYMBOLIC)
  endforeach()
endif()
