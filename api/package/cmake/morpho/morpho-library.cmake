# What Morpho's CMake packages share.

get_filename_component(MORPHO_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

# Declares `target` for the shared library lib`name`.
function(morpho_import_library target name)
  add_library(${target} SHARED IMPORTED)
  set_target_properties(${target} PROPERTIES
    IMPORTED_LOCATION "${MORPHO_PREFIX}/lib/lib${name}.so.0"
    IMPORTED_SONAME "lib${name}.so.0"
    INTERFACE_INCLUDE_DIRECTORIES "${MORPHO_PREFIX}/include")
endfunction()
