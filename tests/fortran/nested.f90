! Tasks that make tasks, accumulate and are polled; runs inside kernels; the worker's threads.
module procedures
  use, intrinsic :: iso_c_binding, only: c_bool
  use, intrinsic :: iso_fortran_env, only: int64
  use rondo
  implicit none (type, external)

  type(rondo_worker) :: worker
  integer, target :: counts(5), sums(2, 3), tries
  logical(c_bool), target :: found
  integer :: hook_calls(0:1) = 0

contains

  recursive subroutine fibonacci(task)
    type(rondo_call), intent(in) :: task
    integer, pointer :: result
    integer, target :: parts(2)
    integer :: n

    call rondo_get(task, 1, result)
    n = rondo_integer(task, 1)
    result = n
    if (n < 2) return
    call rondo_submit(task, fibonacci, [rondo_out(parts(1))], [n - 1])
    call rondo_submit(task, fibonacci, [rondo_out(parts(2))], [n - 2])
    if (mod(n, 2) == 0) then
      if (rondo_wait(task, rondo_in(parts))) result = sum(parts)
    else if (rondo_wait_all(task)) then
      result = sum(parts)
    end if
  end subroutine

  recursive subroutine start_fibonacci(orch)
    type(rondo_call), intent(in) :: orch
    integer, pointer :: result

    call rondo_get(orch, 1, result)
    call rondo_submit(orch, fibonacci, [rondo_out(result)], [10])
  end subroutine

  recursive subroutine add_part(task)
    type(rondo_call), intent(in) :: task
    integer, pointer :: pair(:), part(:, :)
    logical(c_bool), pointer :: is_third
    integer :: i

    call rondo_get(task, 1, pair)
    call rondo_get(task, 2, part)
    call rondo_get(task, 3, is_third)
    pair = pair + 1
    part = part + reshape([(i, i=1, 6)], [2, 3])
    is_third = rondo_integer(task, 1) == 3
  end subroutine

  recursive subroutine accumulate(orch)
    type(rondo_call), intent(in) :: orch
    integer :: i

    do i = 1, 4
      call rondo_submit(orch, add_part, integers=[i], uses=[ &
                        rondo_inout(counts(i:i + 1), RONDO_COMMUTE), &
                        rondo_inout(sums, RONDO_INTO_SUM), rondo_inout(found, RONDO_INTO_MAX)])
    end do
  end subroutine

  recursive logical function is_last_try(task)
    type(rondo_call), intent(in) :: task
    integer, pointer :: count

    call rondo_get(task, 1, count)
    count = count + 1
    is_last_try = count == rondo_integer(task, 1)
  end function

  recursive subroutine call_library(task)
    type(rondo_call), intent(in) :: task
    integer, pointer :: count

    call rondo_get(task, 1, count)
    call rondo_run(worker, start_fibonacci, [rondo_out(count)], concurrent=.true., priority=1)
    call rondo_poll(task, is_last_try)
  end subroutine

  recursive subroutine submit_caller(orch)
    type(rondo_call), intent(in) :: orch

    call rondo_submit(orch, call_library, [rondo_inout(tries)], [58])
  end subroutine

  recursive subroutine count_thread(core, starting)
    integer, intent(in) :: core
    logical, intent(in) :: starting

    hook_calls(core) = hook_calls(core) + merge(1, 10, starting)
  end subroutine

end module

program nested
  use procedures
  implicit none (type, external)

  integer, target :: result
  integer :: i, status

  call rondo_create(worker, 2, run_count=2, stack_bytes=2_int64**22, on_thread=count_thread)
  call rondo_run(worker, start_fibonacci, [rondo_out(result)])
  if (result /= 55) error stop "the recursion"

  counts = 0
  sums = 1
  found = .false.
  call rondo_run(worker, accumulate)
  if (any(counts /= [1, 2, 2, 2, 1])) error stop "the commuting tasks"
  if (any(sums /= 1 + 4 * reshape([(i, i=1, 6)], [2, 3])) .or. .not. found) error stop "the reductions"

  call rondo_trim(worker)
  call rondo_run(worker, submit_caller)
  if (tries /= 58) error stop "the inner run and the test"

  call rondo_destroy(worker)
  if (hook_calls(1) /= 11) error stop "the thread hook"
  call rondo_create(worker, 2, status, processors=[0])
  if (status /= RONDO_INVALID_ARGUMENT) error stop "too few processors"
  call rondo_create(worker, status=status, processors=[-1])
  if (status /= RONDO_INVALID_ARGUMENT) error stop "a processor that does not exist"
end program
