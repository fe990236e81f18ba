find_package(PkgConfig REQUIRED)
pkg_check_modules(CGRAPH REQUIRED IMPORTED_TARGET GLOBAL libcgraph)

graphc_layer(viz USES plan kernel LIBRARIES PkgConfig::CGRAPH ${CMAKE_DL_LIBS})

# The renderer is loaded only when a picture is rendered, by the name that matches this cgraph.
find_library(GVC_LIBRARY gvc HINTS ${CGRAPH_LIBRARY_DIRS} REQUIRED)
file(REAL_PATH ${GVC_LIBRARY} gvc_file)
string(REGEX MATCH "libgvc\\.so(\\.[0-9]+)?" gvc_name ${gvc_file})
cmake_path(REPLACE_FILENAME gvc_file ${gvc_name})
set(GRAPHC_GVC_PATH ${gvc_file} CACHE INTERNAL "")
target_compile_definitions(graphc_viz PRIVATE GRAPHC_GVC_NAME="${gvc_name}")
if(GRAPHC_SANITIZE MATCHES address)
  set_source_files_properties(graphviz.cpp PROPERTIES COMPILE_DEFINITIONS GRAPHC_FINDS_LEAKS)
endif()
