/* The part of the MPICH ABI that mpi.cc uses. MPICH, Cray MPICH, Intel MPI and
 * MVAPICH agree on these types and numbers, but not on their library's name, so
 * the functions come from whichever the process has loaded. */

#ifndef MORPHO_API_MPI_MPICH_ABI_MPI_H_
#define MORPHO_API_MPI_MPICH_ABI_MPI_H_

extern "C" {

using MPI_Comm = int;
using MPI_Datatype = int;
using MPI_Errhandler = int;
using MPI_Request = int;
struct MPI_Status;

#define MPI_SUCCESS 0
/* The greatest that any of them has. */
#define MPI_MAX_ERROR_STRING 1024
#define MPI_COMM_NULL 0x04000000
#define MPI_REQUEST_NULL 0x2c000000
#define MPI_BYTE 0x4c00010d
#define MPI_INT 0x4c000405
#define MPI_ERRORS_RETURN 0x54000001
#define MPI_STATUSES_IGNORE reinterpret_cast<MPI_Status*>(1)

int MPI_Initialized(int* begun);
int MPI_Finalized(int* ended);
int MPI_Error_string(int code, char* text, int* length);

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* copy);
int MPI_Comm_free(MPI_Comm* comm);
int MPI_Comm_rank(MPI_Comm comm, int* rank);
int MPI_Comm_size(MPI_Comm comm, int* size);
int MPI_Comm_test_inter(MPI_Comm comm, int* between_groups);
int MPI_Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler handler);

int MPI_Allgather(const void* own, int own_count, MPI_Datatype own_type,
                  void* all, int count, MPI_Datatype type, MPI_Comm comm);
int MPI_Allgatherv(const void* own, int own_count, MPI_Datatype own_type,
                   void* all, const int* counts, const int* starts,
                   MPI_Datatype type, MPI_Comm comm);
int MPI_Isend(const void* data, int count, MPI_Datatype type, int rank, int tag,
              MPI_Comm comm, MPI_Request* request);
int MPI_Irecv(void* data, int count, MPI_Datatype type, int rank, int tag,
              MPI_Comm comm, MPI_Request* request);
int MPI_Testall(int count, MPI_Request* requests, int* done,
                MPI_Status* statuses);
int MPI_Waitall(int count, MPI_Request* requests, MPI_Status* statuses);
}

#endif /* MORPHO_API_MPI_MPICH_ABI_MPI_H_ */
