! FFTW's legacy Fortran calls. It prints the same with FFTW and with libhipfftw.
program legacy
  implicit none
  integer, parameter :: estimate = 64, forward = -1, r2hc = 0, dht = 2, redft10 = 5
  integer(8) :: plan
  integer :: i, done
  real(8) :: x(6, 4, 2), y(6, 4, 2)
  complex(8) :: z(6, 4, 2), half(4, 4, 2)
  complex(4) :: narrow(6, 4)

  x = reshape([(mod(i * i, 11), i = 1, 48)], shape(x))
  z = x
  narrow = cmplx(x(:, :, 1), x(:, :, 2))
  call dfftw_init_threads(done)
  call dfftw_plan_dft_1d(plan, 6, z, z, forward, estimate)
  call run(plan)
  call dfftw_plan_dft_3d(plan, 6, 4, 2, z, z, forward, estimate)
  call run(plan)
  call dfftw_plan_many_dft_r2c(plan, 2, [6, 3], 2, x, [6, 4], 1, 24, half, [4, 4], 1, 16, estimate)
  half = 0
  call dfftw_execute_dft_r2c(plan, x, half)
  call dfftw_destroy_plan(plan)
  call show([real(z), aimag(z), real(half), aimag(half)])
  call dfftw_plan_r2r_2d(plan, 6, 8, x, y, r2hc, redft10, estimate)
  call run(plan)
  call show([y])
  call dfftw_plan_guru_r2r(plan, 2, [6, 4], [1, 6], [1, 6], 1, [2], [24], [24], x, y, [dht, redft10], estimate)
  call run(plan)
  call show([y])
  call sfftw_plan_dft(plan, 2, [6, 4], narrow, narrow, forward, estimate)
  call sfftw_execute_dft(plan, narrow, narrow)
  call sfftw_destroy_plan(plan)
  call show([real(narrow, 8)])

contains

  subroutine run(made)
    integer(8) :: made
    call dfftw_execute(made)
    call dfftw_destroy_plan(made)
  end subroutine

  subroutine show(numbers)
    real(8) :: numbers(:)
    print '(12i8)', nint(numbers * 7.1)
  end subroutine
end program
