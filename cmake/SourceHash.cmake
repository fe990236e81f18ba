# graphc_source_hash(TARGET) adds to TARGET a generated file that defines graphc::source_hash().
# A change to any source recompiles that file alone. This file is also the script that writes it.
if(CMAKE_SCRIPT_MODE_FILE)
  include(${SOURCE_LIST})
  foreach(source ${sources})
    file(SHA256 ${SOURCE_DIR}/${source} file_hash)
    string(APPEND listing "${file_hash} ${source}\n")
  endforeach()
  string(SHA256 hash "${listing}")
  string(SUBSTRING ${hash} 0 32 hash)
  file(WRITE ${OUTPUT} "namespace graphc {\nconst char* source_hash() { return \"${hash}\"; }\n}\n")
  return()
endif()

function(graphc_source_hash target)
  set(root ${PROJECT_SOURCE_DIR})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${root}
       ${root}/src/* ${root}/apps/* ${root}/cmake/*)
  # Editors' lock and backup files come and go.
  list(FILTER sources EXCLUDE REGEX "/[.#]|~$")
  list(APPEND sources CMakeLists.txt)

  set(source_list ${CMAKE_CURRENT_BINARY_DIR}/hashed_sources.cmake)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/source_hash.cpp)
  file(CONFIGURE OUTPUT ${source_list} CONTENT "set(sources \"${sources}\")\n" @ONLY)
  list(TRANSFORM sources PREPEND ${root}/)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${root} -DSOURCE_LIST=${source_list} -DOUTPUT=${output}
            -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${sources} ${source_list}
    COMMENT "Hashing graphc's sources")
  target_sources(${target} PRIVATE ${output})
endfunction()
