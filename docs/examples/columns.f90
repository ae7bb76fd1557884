! A real transform of each plane of a Fortran array, whole and then in two bricks.
program columns
  use, intrinsic :: iso_c_binding
  use morpho
  implicit none
  integer(c_int), parameter :: device = MORPHO_CURRENT_DEVICE
  real(c_float), target :: signal(8, 6, 2)
  complex(c_float_complex), target :: spectrum(5, 6, 2)
  type(morpho_lists), target :: lists, bounds(2, 2)
  type(morpho_brick), target :: inputs(2), outputs(2)
  type(morpho_problem) :: problem
  type(c_ptr) :: plan, input, output, parts(2, 2)
  integer :: i, j, k

  ! Plane k has k waves along its first dimension.
  signal = reshape([(((cos(acos(-1.0) * k * i / 4), i=0, 7), j=1, 6), k=1, 2)], shape(signal))
  problem = morpho_column_problem(lists, shape(signal), dimensions=[1, 2])
  problem%domain = MORPHO_REAL
  call check(morpho_plan_create(problem, plan))
  call check(morpho_memory_allocate(c_sizeof(signal), device, input))
  call check(morpho_memory_allocate(c_sizeof(spectrum), device, output))
  call check(morpho_copy_to_device(input, c_loc(signal), c_sizeof(signal), device))
  call check(morpho_plan_execute(plan, input, output, morpho_execution()))
  call check(morpho_copy_to_host(c_loc(spectrum), output, c_sizeof(spectrum), device))
  call morpho_plan_destroy(plan)
  call check(morpho_memory_free(input))
  call check(morpho_memory_free(output))
  call expect_waves()

  do k = 1, 2
    inputs(k) = morpho_column_brick(bounds(k, 1), [1, 1, k], [8, 6, k], device)
    outputs(k) = morpho_column_brick(bounds(k, 2), [1, 1, k], [5, 6, k], device)
    call check(morpho_memory_allocate(c_sizeof(signal) / 2, device, parts(k, 1)))
    call check(morpho_memory_allocate(c_sizeof(spectrum) / 2, device, parts(k, 2)))
    call check(morpho_copy_to_device(parts(k, 1), c_loc(signal(1, 1, k)), c_sizeof(signal) / 2, device))
  end do
  call check(morpho_field_plan_create(problem, &
    morpho_distribution(input_count=2, input=c_loc(inputs), output_count=2, output=c_loc(outputs)), plan))
  call check(morpho_field_plan_execute(plan, parts(:, 1), parts(:, 2), 1_c_size_t, [morpho_device_execution()]))
  do k = 1, 2
    call check(morpho_copy_to_host(c_loc(spectrum(1, 1, k)), parts(k, 2), c_sizeof(spectrum) / 2, device))
    call check(morpho_memory_free(parts(k, 1)))
    call check(morpho_memory_free(parts(k, 2)))
  end do
  call morpho_field_plan_destroy(plan)
  call expect_waves()

contains

  subroutine check(status)
    integer(c_int), intent(in) :: status
    if (status == MORPHO_OK) return
    print *, morpho_error_message()
    error stop
  end subroutine

  subroutine expect_waves()
    spectrum(2, 1, 1) = spectrum(2, 1, 1) - 24
    spectrum(3, 1, 2) = spectrum(3, 1, 2) - 24
    if (.not. all(abs(spectrum) < 1e-4)) error stop 'the spectrum is wrong'
  end subroutine
end program
