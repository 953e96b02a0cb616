# find_package(rnnc) gives rnnc::runtime, rnnc::compiler, rnnc::cli and rnnc_add_model().
include(${CMAKE_CURRENT_LIST_DIR}/rnnc-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/AddModel.cmake)
