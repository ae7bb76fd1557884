# morpho::morpho has the C and C++ APIs, and the abseil that the latter needs. morpho::c has the C API
# alone, for programs with an abseil of their own. MORPHO_FORTRAN_SOURCE is the Fortran module.

include("${CMAKE_CURRENT_LIST_DIR}/morpho-library.cmake")
set(MORPHO_FORTRAN_SOURCE "${MORPHO_PREFIX}/include/morpho.f90")

if(NOT TARGET morpho::morpho)
  morpho_import_library(morpho::c morpho)

  file(GLOB MORPHO_ABSEIL "${MORPHO_PREFIX}/lib/morpho/libabsl_*.so.*")
  add_library(morpho::morpho INTERFACE IMPORTED)
  target_include_directories(morpho::morpho INTERFACE "${MORPHO_PREFIX}/include/morpho/abseil")
  target_link_libraries(morpho::morpho INTERFACE morpho::c ${MORPHO_ABSEIL})
endif()

# morpho_header(fft --lengths 1024 --target gfx942) declares the library `fft`, whose users can
# include "fft.h": what `morpho emit` prints for those flags.
function(morpho_header name)
  get_target_property(headers morpho::c INTERFACE_INCLUDE_DIRECTORIES)
  get_filename_component(morpho "${headers}/../bin/morpho" ABSOLUTE)
  set(directory "${CMAKE_CURRENT_BINARY_DIR}/${name}_header")
  file(MAKE_DIRECTORY "${directory}")
  add_custom_command(OUTPUT "${directory}/${name}.h"
    COMMAND "${morpho}" emit ${ARGN} > "${directory}/part"
    COMMAND "${CMAKE_COMMAND}" -E rename "${directory}/part" "${directory}/${name}.h"
    DEPENDS "${morpho}" VERBATIM)
  add_custom_target(${name}_text DEPENDS "${directory}/${name}.h")
  add_library(${name} INTERFACE)
  target_include_directories(${name} INTERFACE "${directory}")
  add_dependencies(${name} ${name}_text)
endfunction()
