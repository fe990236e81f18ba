# What `cmake --install` puts where, and the two packages that CPack makes of it.
include(GNUInstallDirs)

# The tarball's own copies of its libraries. An RPATH, unlike a RUNPATH, also serves the libraries
# that those libraries need.
set(private_libraries lib/graphc)
set_target_properties(graphc PROPERTIES
  INSTALL_RPATH "$ORIGIN/../${private_libraries}"
  INSTALL_RPATH_USE_LINK_PATH ON
  BUILD_WITH_INSTALL_RPATH ON)
target_link_options(graphc PRIVATE LINKER:--disable-new-dtags)

# An install also holds the runtime library, so whoever builds the program gets that too.
add_dependencies(graphc graphc_shared_runtime)
install(TARGETS graphc)
install(FILES LICENSE README.md TYPE DOC OPTIONAL)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY samples DESTINATION ${CMAKE_INSTALL_DATADIR}/graphc PATTERN __pycache__ EXCLUDE)
install(PROGRAMS scripts/gpu_report.py DESTINATION ${CMAKE_INSTALL_DATADIR}/graphc/scripts)
install(DIRECTORY scripts/benchmark scripts/peers DESTINATION ${CMAKE_INSTALL_DATADIR}/graphc/scripts
        PATTERN __pycache__ EXCLUDE)

set(completion ${PROJECT_BINARY_DIR}/graphc.bash)
install(CODE "execute_process(COMMAND \"$<TARGET_FILE:graphc>\" completion bash
                              OUTPUT_FILE \"${completion}\" COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${completion} DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME graphc)

# Only the tarball asks for this component.
find_library(CURL_LIBRARY curl REQUIRED)
install(CODE "
  set(program \"$<TARGET_FILE:graphc>\")
  set(renderer \"${GRAPHC_GVC_PATH}\")
  set(http_client \"${CURL_LIBRARY}.4\")
  set(destination \"\${CMAKE_INSTALL_PREFIX}/${private_libraries}\")
  include(\"${CMAKE_CURRENT_LIST_DIR}/CarryLibraries.cmake\")"
  COMPONENT libraries EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME graphc-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The graphc project")
set(CPACK_PACKAGE_DESCRIPTION
  "Reads saved Paddle programs, fuses their ops into CUDA kernels and caches them.
It needs no GPU, only NVIDIA's NVRTC library (pip install nvidia-cuda-nvrtc-cu12).")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "graphviz, libcurl4")

set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_BINARY_DIR}/CPackPerGenerator.cmake)
file(CONFIGURE OUTPUT ${CPACK_PROJECT_CONFIG_FILE} @ONLY CONTENT [[
if(CPACK_GENERATOR STREQUAL "TGZ")
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS "@PROJECT_BINARY_DIR@" graphc libraries /)
endif()
]])
include(CPack)
