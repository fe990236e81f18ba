# graphc_source_hash(TARGET NAME PATTERN...) adds to TARGET a generated file that defines
# graphc::NAME(), a hash of the files that match the patterns. A change to one of them recompiles
# that file alone. This file is also the script that writes it.
if(CMAKE_SCRIPT_MODE_FILE)
  include(${SOURCE_LIST})
  foreach(source ${sources})
    file(SHA256 ${SOURCE_DIR}/${source} file_hash)
    string(APPEND listing "${file_hash} ${source}\n")
  endforeach()
  string(SHA256 hash "${listing}")
  string(SUBSTRING ${hash} 0 32 hash)
  file(WRITE ${OUTPUT} "namespace graphc {\nconst char* ${NAME}() { return \"${hash}\"; }\n}\n")
  return()
endif()

function(graphc_source_hash target name)
  set(root ${PROJECT_SOURCE_DIR})
  list(TRANSFORM ARGN PREPEND ${root}/ OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${root} ${patterns})
  # Editors' lock and backup files come and go, as Python's caches do.
  list(FILTER sources EXCLUDE REGEX "/[.#]|~$|/__pycache__/")

  set(source_list ${CMAKE_CURRENT_BINARY_DIR}/${name}_sources.cmake)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  file(CONFIGURE OUTPUT ${source_list} CONTENT "set(sources \"${sources}\")\n" @ONLY)
  list(TRANSFORM sources PREPEND ${root}/)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${root} -DSOURCE_LIST=${source_list} -DOUTPUT=${output}
            -DNAME=${name} -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${sources} ${source_list}
    COMMENT "Hashing the sources for ${name}")
  target_sources(${target} PRIVATE ${output})
endfunction()

# Sets RESULT to a pattern for the folder of LAYER, and for that of each layer beneath it.
function(graphc_layer_patterns result layer)
  set(patterns src/${layer}/*)
  get_target_property(used graphc_${layer} LINK_LIBRARIES)
  foreach(library ${used})
    if(library MATCHES "^graphc_(.*)")
      graphc_layer_patterns(beneath ${CMAKE_MATCH_1})
      list(APPEND patterns ${beneath})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES patterns)
  set(${result} ${patterns} PARENT_SCOPE)
endfunction()
