if(NOT TARGET hip::hipfft)
  include("${CMAKE_CURRENT_LIST_DIR}/../morpho/morpho-library.cmake")
  morpho_import_library(hip::hipfft hipfft)
  # A project that has found HIP gets its headers and runtime too.
  target_link_libraries(hip::hipfft INTERFACE $<TARGET_NAME_IF_EXISTS:hip::host>)
  set(hipfft_INCLUDE_DIRS "${MORPHO_PREFIX}/include")
  set(hipfft_LIBRARIES hip::hipfft)
endif()
