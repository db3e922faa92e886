# Headers, documents, and the files through which CMake and pkg-config find an install.
include(CMakePackageConfigHelpers)

install(DIRECTORY ${PROJECT_SOURCE_DIR}/runtime/include/onset TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/onset)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Onset)
install(EXPORT OnsetTargets NAMESPACE Onset:: DESTINATION ${package_dir})
set(has_check OFF)
if(TARGET onset-agent)
  set(has_check ON)
endif()
configure_file(${CMAKE_CURRENT_LIST_DIR}/package/OnsetConfig.cmake.in OnsetConfig.cmake @ONLY)
write_basic_package_version_file(OnsetConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/OnsetConfig.cmake ${PROJECT_BINARY_DIR}/OnsetConfigVersion.cmake
              ${CMAKE_CURRENT_LIST_DIR}/package/OnsetTests.cmake DESTINATION ${package_dir})

# Paths start from the .pc file's own folder, so that the install can move.
file(RELATIVE_PATH pc_includedir
     ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(name onset onset-cxx)
  configure_file(${CMAKE_CURRENT_LIST_DIR}/${name}.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
