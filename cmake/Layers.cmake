# graphc_layer(NAME [USES layers...] [LIBRARIES private libraries...])
#
# Builds the current folder as graphc_NAME. Its headers are reachable as "NAME/file.h" through a
# link of its own, so a target that does not use the layer cannot include them.
function(graphc_layer name)
  cmake_parse_arguments(ARG "" "" "USES;LIBRARIES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  if(sources)
    add_library(graphc_${name} STATIC ${sources})
    set(scope PUBLIC)
  else()
    add_library(graphc_${name} INTERFACE)
    set(scope INTERFACE)
  endif()

  set(include_root ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${include_root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${include_root}/${name} SYMBOLIC)
  target_include_directories(graphc_${name} ${scope} ${include_root})

  list(TRANSFORM ARG_USES PREPEND graphc_)
  target_link_libraries(graphc_${name} ${scope} ${ARG_USES})
  if(ARG_LIBRARIES)
    target_link_libraries(graphc_${name} PRIVATE ${ARG_LIBRARIES})
  endif()
endfunction()
