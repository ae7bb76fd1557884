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

# Does for `package` what AMD's does at every find: looks for HIP, declares `target`, and sets the
# variables of both letter cases. HIP is optional, as Morpho's headers do without it.
macro(morpho_stand_in package target)
  # Where hipcc is missing, Debian's package of HIP would stop the whole project.
  find_program(MORPHO_HIPCC hipcc)
  set(MORPHO_SKIPPED_PATHS NO_CMAKE_SYSTEM_PATH NO_SYSTEM_ENVIRONMENT_PATH)
  if(MORPHO_HIPCC)
    unset(MORPHO_SKIPPED_PATHS)
  endif()
  find_package(hip CONFIG QUIET PATHS "$ENV{ROCM_PATH}" /opt/rocm ${MORPHO_SKIPPED_PATHS})
  morpho_import_beside_hip(${target} ${package})
  string(TOUPPER ${package} MORPHO_UPPER)
  foreach(MORPHO_NAME ${package} ${MORPHO_UPPER})
    set(${MORPHO_NAME}_INCLUDE_DIR "${MORPHO_PREFIX}/include")
    set(${MORPHO_NAME}_INCLUDE_DIRS "${MORPHO_PREFIX}/include")
    set(${MORPHO_NAME}_LIBRARY ${target})
    set(${MORPHO_NAME}_LIBRARIES ${target})
  endforeach()
endmacro()

# Declares `target` once, with HIP's headers and runtime if the project has them.
function(morpho_import_beside_hip target name)
  if(NOT TARGET ${target})
    morpho_import_library(${target} ${name})
    target_link_libraries(${target} INTERFACE $<TARGET_NAME_IF_EXISTS:hip::host>)
  endif()
endfunction()
