! Heat spreads over a plate. Each step of each tile is a task, which starts as soon as the tiles
! round it have finished the step before.
module plate
  use, intrinsic :: iso_fortran_env, only: real64
  use rondo
  implicit none (type, external)

  integer, parameter :: n = 128, tile = 32, steps = 50

contains

  pure function stepped(old, rate) result(new)
    real(real64), intent(in) :: old(0:, 0:), rate
    real(real64) :: new(size(old, 1) - 2, size(old, 2) - 2)
    integer :: i, j

    do concurrent (j = 1:size(new, 2), i = 1:size(new, 1))
      new(i, j) = (1 - 4 * rate) * old(i, j) &
                  + rate * (old(i - 1, j) + old(i + 1, j) + old(i, j - 1) + old(i, j + 1))
    end do
  end function

  recursive subroutine step_tile(task)
    type(rondo_call), intent(in) :: task
    real(real64), pointer :: old(:, :), new(:, :)

    call rondo_get(task, 1, old)
    call rondo_get(task, 2, new)
    new = stepped(old, rondo_real(task, 1))
  end subroutine

  recursive subroutine all_steps(orch)
    type(rondo_call), intent(in) :: orch
    real(real64), pointer :: heat(:, :, :)
    integer :: step, i, j, from

    call rondo_get(orch, 1, heat)
    do step = 1, steps
      from = 2 - mod(step, 2)
      do j = 2, n + 1, tile
        do i = 2, n + 1, tile
          call rondo_submit(orch, step_tile, reals=[0.2_real64], uses=[ &
                            rondo_in(heat(i - 1:i + tile, j - 1:j + tile, from)), &
                            rondo_out(heat(i:i + tile - 1, j:j + tile - 1, 3 - from))])
        end do
      end do
    end do
  end subroutine

end module

program heat_fortran
  use plate
  implicit none (type, external)

  real(real64), allocatable, target :: heat(:, :, :)
  real(real64), allocatable :: serial(:, :)
  type(rondo_worker) :: worker
  integer :: step

  allocate (heat(n + 2, n + 2, 2), source=0.0_real64)
  heat(1, :, :) = 100  ! One edge is kept hot.
  serial = heat(:, :, 1)

  call rondo_create(worker)
  call rondo_run(worker, all_steps, [rondo_inout(heat)])
  call rondo_destroy(worker)

  do step = 1, steps
    serial(2:n + 1, 2:n + 1) = stepped(serial, 0.2_real64)
  end do
  if (maxval(abs(heat(:, :, 1) - serial)) > 1e-12_real64) error stop "wrong result"
  print "(a, f0.3)", "the same as a serial loop; five cells from the hot edge: ", heat(6, n / 2, 1)
end program
