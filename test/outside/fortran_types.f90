! The module's types have the sizes that they state, and it returns errors.
program fortran_types
  use, intrinsic :: iso_c_binding
  use morpho
  implicit none
  type(morpho_lists), target :: lists
  type(morpho_problem) :: problem
  type(morpho_execution) :: execution
  type(morpho_distribution) :: distribution
  type(c_ptr) :: plan

  if (c_sizeof(problem) /= problem%size) error stop 'problem'
  if (c_sizeof(execution) /= execution%size) error stop 'execution'
  if (c_sizeof(distribution) /= distribution%size) error stop 'distribution'
  problem = morpho_column_problem(lists, [4, 4], dimensions=[0])
  if (morpho_plan_create(problem, plan) == MORPHO_OK) error stop 'dimension 0'
  if (index(morpho_error_message(), 'out of range') == 0) error stop 'message'
end program
