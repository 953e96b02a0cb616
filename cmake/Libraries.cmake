# The two public libraries, and what installs with them.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# rnnc_public_library(name FOLDERS folder... USES library...) makes rnnc::name. It exports the
# functions that FOLDERS mark as RNNC_API, and holds only what those reach.
function(rnnc_public_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "FILE;ABOUT" "FOLDERS;USES")
  set(target rnnc_${name}_library)
  list(TRANSFORM arg_FOLDERS REPLACE ".+" "$<TARGET_OBJECTS:rnnc_\\0>" OUTPUT_VARIABLE objects)
  add_library(${target} SHARED ${objects})
  add_library(rnnc::${name} ALIAS ${target})
  target_link_libraries(${target} PRIVATE ${arg_USES})
  target_link_options(${target} PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map
                                        LINKER:--no-undefined)
  target_include_directories(${target} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${arg_FILE} EXPORT_NAME ${name} VERSION ${PROJECT_VERSION} SOVERSION 0
    LINKER_LANGUAGE C)
  install(TARGETS ${target} EXPORT rnnc)

  file(RELATIVE_PATH up /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
  configure_file(cmake/rnnc.pc.in ${arg_FILE}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${arg_FILE}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

rnnc_public_library(runtime FILE rnnc-runtime FOLDERS runtime USES rnnc_runtime
                    ABOUT "Loads and calls models that rnnc has compiled")
rnnc_public_library(compiler FILE rnnc FOLDERS runtime driver USES rnnc_driver
                    ABOUT "The rnnc compiler, with its JIT, its VM and its runtime")

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/rnnc)
write_basic_package_version_file(rnnc-config-version.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS rnnc_cli EXPORT rnnc)
install(DIRECTORY include/rnnc TYPE INCLUDE)
install(EXPORT rnnc NAMESPACE rnnc:: FILE rnnc-targets.cmake DESTINATION ${package_folder})
install(FILES cmake/rnnc-config.cmake cmake/AddModel.cmake
              ${PROJECT_BINARY_DIR}/rnnc-config-version.cmake DESTINATION ${package_folder})
