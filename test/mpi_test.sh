#!/usr/bin/env bash
# Runs the program $1 on 2, 3 and 4 ranks of this machine, which talk through shared memory.
set -euo pipefail
export HOME=$TEST_TMPDIR
# The ranks would race to write and remove this one file.
unset TEST_PREMATURE_EXIT_FILE

# Under ASan, Open MPI must not patch mmap, and what it leaks itself is not Morpho's.
printf 'leak:%s\n' libmpi.so libopen-pal libpmix vasprintf >"$TEST_TMPDIR/leaks"
export OMPI_MCA_memory=^patcher LSAN_OPTIONS=suppressions=$TEST_TMPDIR/leaks

for ranks in 2 3 4; do
  "$MORPHO_ENVIRONMENT/bin/mpirun" --allow-run-as-root --oversubscribe --mca btl self,sm --mca pml ob1 \
    -n "$ranks" "$1" --gtest_brief=1 --gtest_output=
done
