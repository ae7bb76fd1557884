#!/usr/bin/env bash
# usage: agreement_test.sh WITH_FFTW WITH_HIPFFTW COUNT
set -euo pipefail
"$1" "$3" | "$2" "$3"
