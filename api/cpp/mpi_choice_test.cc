// This program is itself an Open MPI that was built for the standard ABI.

#include <string_view>

#include "gtest/gtest.h"
#include "morpho/bricks.h"
#include "tools/status_matchers.h"

// NOLINTBEGIN(readability-identifier-naming): the names are MPI's.
extern "C" {

int ompi_mpi_comm_world;

int MPI_Get_library_version(char* version, int* length) {
  *length = static_cast<int>(std::string_view("Open MPI v6").copy(version, 99));
  return 0;
}

int MPI_Abi_get_version(int* major, int* minor) {
  *major = 1;
  *minor = 0;
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)

namespace morpho {
namespace {

TEST(MpiChoiceTest, NoHandleIsPassedToAnotherAbi) {
  const void* const world = &ompi_mpi_comm_world;
  MORPHO_EXPECT_ERROR(MpiCommunicator(&world),
                      "runs the standard ABI of Open MPI v6");
}

}  // namespace
}  // namespace morpho
