# Runs while the tarball is made. Copies into `destination` all the libraries, apart from libc, that
# `program` links and that it loads when needed: `renderer` with its plugins, and `http_client`.
cmake_policy(VERSION 3.22)

get_filename_component(system_folder ${renderer} DIRECTORY)
file(GLOB plugin_index ${system_folder}/graphviz/config[0-9]*)
if(NOT plugin_index)
  message(FATAL_ERROR "Graphviz's plugins are not in ${system_folder}/graphviz")
endif()

# Graphviz looks for its plugins beside itself, and learns of them from an index.
file(READ ${plugin_index} index)
set(kept_index "")
foreach(name core dot_layout pango)
  string(REGEX MATCH "\n(libgvplugin_${name}[^ ]*) [^\n]*\n(\t[^\n]*\n|#[^\n]*\n)*}\n" entry "${index}")
  if(entry)
    list(APPEND plugins ${system_folder}/graphviz/${CMAKE_MATCH_1})
    string(APPEND kept_index "${entry}")
  endif()
endforeach()
get_filename_component(index_name ${plugin_index} NAME)
file(WRITE ${destination}/graphviz/${index_name} "${kept_index}")
file(INSTALL ${plugins} DESTINATION ${destination}/graphviz FOLLOW_SYMLINK_CHAIN)

file(GET_RUNTIME_DEPENDENCIES
  EXECUTABLES ${program}
  MODULES ${renderer} ${http_client} ${plugins}
  RESOLVED_DEPENDENCIES_VAR libraries
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|resolv)\\.so")
list(APPEND libraries ${renderer} ${http_client})
file(INSTALL ${libraries} DESTINATION ${destination} FOLLOW_SYMLINK_CHAIN)

# Each library travels with the licence of the package that it came from.
list(TRANSFORM libraries REPLACE ".*/" "*/" OUTPUT_VARIABLE patterns)
execute_process(COMMAND dpkg-query --search ${patterns} OUTPUT_VARIABLE owners ERROR_QUIET)
string(REGEX MATCHALL "(^|\n)[^:\n]+" packages "${owners}")
foreach(package ${packages})
  string(STRIP ${package} package)
  if(EXISTS /usr/share/doc/${package}/copyright)
    file(READ /usr/share/doc/${package}/copyright licence)
    file(WRITE ${destination}/licences/${package} "${licence}")
  endif()
endforeach()
