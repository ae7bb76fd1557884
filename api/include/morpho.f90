! Morpho's C API for Fortran 2008: plans, devices and fields. Compile this file
! with the program, and link libmorpho. morpho.h documents each name.
!
! The helpers at the end take Fortran's order: the first dimension is the
! fastest and the one that a real transform halves, and indices count from 1.
module morpho
  use, intrinsic :: iso_c_binding
  implicit none
  private :: reversed

  integer(c_int), parameter :: MORPHO_OK = 0, MORPHO_CURRENT_DEVICE = -1
  integer(c_int), parameter :: MORPHO_F32 = 0, MORPHO_F64 = 1, MORPHO_F16 = 2, MORPHO_BF16 = 3
  integer(c_int), parameter :: MORPHO_COMPLEX = 0, MORPHO_REAL = 1
  integer(c_int), parameter :: MORPHO_FORWARD = 0, MORPHO_INVERSE = 1
  integer(c_int), parameter :: MORPHO_BALANCE = 0, MORPHO_MIN_BUFFER = 1, MORPHO_MAX_FUSION = 2
  integer(c_int), parameter :: MORPHO_DCT1 = 0, MORPHO_DCT2 = 1, MORPHO_DCT3 = 2, MORPHO_DCT4 = 3
  integer(c_int), parameter :: MORPHO_DST1 = 4, MORPHO_DST2 = 5, MORPHO_DST3 = 6, MORPHO_DST4 = 7

  ! Each `size` starts right, and everything else at its default.
  type, bind(c) :: morpho_problem
    integer(c_size_t) :: size = 232, rank = 0
    type(c_ptr) :: shape = c_null_ptr
    integer(c_size_t) :: axis_count = 0
    type(c_ptr) :: axes = c_null_ptr
    integer(c_int) :: precision = 0, domain = 0, direction = 0, strategy = 0
    real(c_double) :: scale = 0
    type(c_ptr) :: input_strides = c_null_ptr, output_strides = c_null_ptr
    integer(c_int64_t) :: input_offset = 0, output_offset = 0
    type(c_ptr) :: tuning_file = c_null_ptr, load_callback = c_null_ptr, store_callback = c_null_ptr
    integer(c_int) :: input_planar = 0, output_planar = 0, in_place = 0, may_destroy_input = 0
    integer(c_int64_t) :: compile_on_first_use = 0
    type(c_ptr) :: input_shape = c_null_ptr, output_shape = c_null_ptr
    type(c_ptr) :: input_first = c_null_ptr, output_first = c_null_ptr
    integer(c_size_t) :: basis_count = 0
    type(c_ptr) :: bases = c_null_ptr
    integer(c_int) :: input_type = 0, measure = 0
    integer(c_size_t) :: window_count = 0
    type(c_ptr) :: window = c_null_ptr, window_axis = c_null_ptr, work_limit = c_null_ptr
  end type

  type, bind(c) :: morpho_execution
    integer(c_size_t) :: size = 80
    type(c_ptr) :: stream = c_null_ptr, work = c_null_ptr
    integer(c_size_t) :: work_bytes = 0
    type(c_ptr) :: input_imaginary = c_null_ptr, output_imaginary = c_null_ptr
    type(c_ptr) :: load_function = c_null_ptr, load_user = c_null_ptr
    type(c_ptr) :: store_function = c_null_ptr, store_user = c_null_ptr
  end type

  type, bind(c) :: morpho_brick
    type(c_ptr) :: lower = c_null_ptr, upper = c_null_ptr, strides = c_null_ptr
    integer(c_int) :: device = MORPHO_CURRENT_DEVICE
  end type

  type, bind(c) :: morpho_distribution
    integer(c_size_t) :: size = 48, input_count = 0
    type(c_ptr) :: input = c_null_ptr
    integer(c_size_t) :: output_count = 0
    type(c_ptr) :: output = c_null_ptr, mpi_comm = c_null_ptr
  end type

  type, bind(c) :: morpho_device_execution
    integer(c_int) :: device = MORPHO_CURRENT_DEVICE
    type(c_ptr) :: stream = c_null_ptr, work = c_null_ptr
    integer(c_size_t) :: work_bytes = 0
  end type

  ! The numbers that a problem or a brick from a helper points to. Declare it
  ! `target`, and keep it until the plan is made.
  type :: morpho_lists
    integer(c_int64_t), allocatable, private :: first(:), second(:), third(:)
    integer(c_int), allocatable, private :: axes(:)
  end type

  interface
    type(c_ptr) function morpho_last_error() bind(c)
      import
    end function

    integer(c_int) function morpho_plan_create(problem, plan) bind(c)
      import
      type(morpho_problem), intent(in) :: problem
      type(c_ptr), intent(out) :: plan
    end function

    subroutine morpho_plan_destroy(plan) bind(c)
      import
      type(c_ptr), value :: plan
    end subroutine

    integer(c_int) function morpho_plan_work_bytes(plan, bytes) bind(c)
      import
      type(c_ptr), value :: plan
      integer(c_size_t), intent(out) :: bytes
    end function

    integer(c_int) function morpho_plan_execute(plan, input, output, execution) bind(c)
      import
      type(c_ptr), value :: plan, input, output
      type(morpho_execution), intent(in) :: execution
    end function

    integer(c_int) function morpho_device_count(count) bind(c)
      import
      integer(c_int), intent(out) :: count
    end function

    integer(c_int) function morpho_memory_allocate(bytes, device, memory) bind(c)
      import
      integer(c_size_t), value :: bytes
      integer(c_int), value :: device
      type(c_ptr), intent(out) :: memory
    end function

    integer(c_int) function morpho_memory_free(memory) bind(c)
      import
      type(c_ptr), value :: memory
    end function

    integer(c_int) function morpho_copy_to_device(to, from, bytes, device) bind(c)
      import
      type(c_ptr), value :: to, from
      integer(c_size_t), value :: bytes
      integer(c_int), value :: device
    end function

    integer(c_int) function morpho_copy_to_host(to, from, bytes, device) bind(c)
      import
      type(c_ptr), value :: to, from
      integer(c_size_t), value :: bytes
      integer(c_int), value :: device
    end function

    integer(c_int) function morpho_synchronize(stream, device) bind(c)
      import
      type(c_ptr), value :: stream
      integer(c_int), value :: device
    end function

    integer(c_int) function morpho_field_plan_create(problem, distribution, plan) bind(c)
      import
      type(morpho_problem), intent(in) :: problem
      type(morpho_distribution), intent(in) :: distribution
      type(c_ptr), intent(out) :: plan
    end function

    subroutine morpho_field_plan_destroy(plan) bind(c)
      import
      type(c_ptr), value :: plan
    end subroutine

    integer(c_int) function morpho_field_plan_execute(plan, inputs, outputs, count, devices) bind(c)
      import
      type(c_ptr), value :: plan
      type(c_ptr), intent(in) :: inputs(*), outputs(*)
      integer(c_size_t), value :: count
      type(morpho_device_execution), intent(in) :: devices(*)
    end function

    integer(c_int) function morpho_field_convolution_create(problem, distribution, domain, plan) bind(c)
      import
      type(morpho_problem), intent(in) :: problem
      type(morpho_distribution), intent(in) :: distribution
      integer(c_int), value :: domain
      type(c_ptr), intent(out) :: plan
    end function

    subroutine morpho_field_convolution_destroy(plan) bind(c)
      import
      type(c_ptr), value :: plan
    end subroutine

    integer(c_int) function morpho_field_convolution_execute(plan, inputs, spectra, outputs, count, devices) bind(c)
      import
      type(c_ptr), value :: plan
      type(c_ptr), intent(in) :: inputs(*), spectra(*), outputs(*)
      integer(c_size_t), value :: count
      type(morpho_device_execution), intent(in) :: devices(*)
    end function
  end interface

contains

  ! Why the calling thread's last call failed.
  function morpho_error_message() result(message)
    character(:), allocatable :: message
    character(kind=c_char), pointer :: letters(:)
    interface
      integer(c_size_t) function strlen(text) bind(c)
        import
        type(c_ptr), value :: text
      end function
    end interface
    call c_f_pointer(morpho_last_error(), letters, [strlen(morpho_last_error())])
    allocate (character(size(letters)) :: message)
    message = transfer(letters, message)
  end function

  ! A problem for an array of `extents`, as shape() gives them. It is transformed
  ! along `dimensions`, or all, and a real transform halves the first of those.
  ! Strides count elements. Set its other members afterwards.
  function morpho_column_problem(lists, extents, dimensions, input_strides, output_strides) result(problem)
    type(morpho_lists), intent(out), target :: lists
    integer, intent(in) :: extents(:)
    integer, intent(in), optional :: dimensions(:)
    integer(c_int64_t), intent(in), optional :: input_strides(size(extents)), output_strides(size(extents))
    type(morpho_problem) :: problem
    problem%rank = size(extents)
    problem%shape = reversed(int(extents, c_int64_t), lists%first)
    if (present(input_strides)) problem%input_strides = reversed(input_strides, lists%second)
    if (present(output_strides)) problem%output_strides = reversed(output_strides, lists%third)
    if (.not. present(dimensions)) return
    ! In C a negative axis counts from the fastest. What is below 1 stays out of range.
    lists%axes = merge(-dimensions, size(extents), dimensions > 0)
    lists%axes = lists%axes(size(dimensions):1:-1)
    problem%axis_count = size(dimensions)
    problem%axes = c_loc(lists%axes)
  end function

  ! The packed brick array(first(1):last(1), first(2):last(2), ...) on `device`.
  function morpho_column_brick(lists, first, last, device) result(brick)
    type(morpho_lists), intent(out), target :: lists
    integer, intent(in) :: first(:), last(size(first)), device
    type(morpho_brick) :: brick
    brick%lower = reversed(int(first, c_int64_t) - 1, lists%first)
    brick%upper = reversed(int(last, c_int64_t), lists%second)
    brick%device = device
  end function

  type(c_ptr) function reversed(numbers, kept)
    integer(c_int64_t), intent(in) :: numbers(:)
    integer(c_int64_t), allocatable, intent(out), target :: kept(:)
    kept = numbers(size(numbers):1:-1)
    reversed = c_loc(kept)
  end function
end module
