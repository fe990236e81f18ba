include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)

graphc_layer(capi USES cuda host)
target_include_directories(graphc_capi SYSTEM PUBLIC ${DLPACK_INCLUDE_DIR})

# The headers as they are installed. DLPack's goes along for those who do not have it.
set(public_headers ${PROJECT_BINARY_DIR}/include)
configure_file(runtime.h ${public_headers}/graphc/runtime.h COPYONLY)
configure_file(${DLPACK_INCLUDE_DIR}/dlpack/dlpack.h ${public_headers}/graphc/dlpack.h COPYONLY)

# libgraphc_runtime.so: the C API, and only what that reaches.
add_library(graphc_shared_runtime SHARED packaging/formatting.cc)
add_library(graphc::runtime ALIAS graphc_shared_runtime)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/packaging/exports.map)
set_target_properties(graphc_shared_runtime PROPERTIES
  OUTPUT_NAME graphc_runtime EXPORT_NAME runtime VERSION ${PROJECT_VERSION} SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINK_DEPENDS ${exports})
target_link_libraries(graphc_shared_runtime PRIVATE
  -Wl,--whole-archive graphc_capi -Wl,--no-whole-archive)
target_link_options(graphc_shared_runtime PRIVATE
  LINKER:--version-script=${exports} LINKER:--as-needed LINKER:--gc-sections)
target_include_directories(graphc_shared_runtime INTERFACE
  $<BUILD_INTERFACE:${public_headers}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/graphc)
install(TARGETS graphc_shared_runtime EXPORT graphc COMPONENT runtime)
install(DIRECTORY ${public_headers}/graphc TYPE INCLUDE COMPONENT runtime)
install(EXPORT graphc NAMESPACE graphc:: FILE graphc-config.cmake DESTINATION ${package_folder}
        COMPONENT runtime)
write_basic_package_version_file(graphc-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/graphc-config-version.cmake DESTINATION ${package_folder}
        COMPONENT runtime)

# Its paths are relative to itself, so that an install can be moved.
file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(packaging/graphc-runtime.pc.in graphc-runtime.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/graphc-runtime.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT runtime)
