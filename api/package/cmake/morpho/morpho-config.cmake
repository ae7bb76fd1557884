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
