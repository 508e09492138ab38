! Sections of every kind arrive as they were given, and mistakes are reported.
module procedures
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  use rondo
  implicit none (type, external)

  type :: particle
    real(real64) :: mass
    integer(int64) :: id
  end type

  integer, target :: cube(5, 6, 7)
  type(particle), target :: particles(4)
  complex(real32), target :: phases(3)
  integer, target :: total
  integer, allocatable, target :: unallocated(:)
  integer :: seen

contains

  recursive subroutine number_elements(task)
    type(rondo_call), intent(in) :: task
    integer, pointer :: part(:, :, :)
    integer :: i

    call rondo_get(task, 1, part)
    part = part * 2 + reshape([(i * rondo_integer(task, 2), i=1, size(part))], shape(part))
  end subroutine

  recursive subroutine add_up(task)
    type(rondo_call), intent(in) :: task
    integer, pointer :: part(:, :), result

    call rondo_get(task, 1, part)
    call rondo_get(task, 2, result)
    result = sum(part) + part(1, 1)
  end subroutine

  recursive subroutine fill_others(task)
    type(rondo_call), intent(in) :: task
    real(real64), pointer :: masses(:)
    complex(real32), pointer :: turned(:)

    call rondo_get(task, 1, masses)
    call rondo_get(task, 2, turned)
    masses = rondo_real(task, 2) + rondo_integer(task, 1)
    turned = turned * (0, 1)
  end subroutine

  recursive subroutine overlapping_sections(orch)
    type(rondo_call), intent(in) :: orch

    call rondo_submit(orch, number_elements, [rondo_inout(cube)], [0, 1])
    call rondo_submit(orch, number_elements, [rondo_inout(cube(5:1:-2, 2::3, 7:2:-1))], [0, -3])
    call rondo_submit(orch, number_elements, [rondo_inout(cube(3:2, :, :))], [0, 1], priority=1)
    call rondo_submit(orch, add_up, [rondo_in(cube(3, 5:2:-1, :)), rondo_out(total)])
    call rondo_submit(orch, fill_others, [rondo_out(particles(2:)%mass), rondo_inout(phases(::2))], &
                      integers=[-4], reals=[9.0_real64, 0.5_real64])
    if (rondo_wait(orch, rondo_in(total))) seen = total
  end subroutine

  recursive subroutine make_mistake(self)
    type(rondo_call), intent(in) :: self
    real(real32), pointer :: reals(:, :, :)
    integer, pointer :: row(:)

    select case (rondo_integer(self, 1))
    case (1)
      call rondo_get(self, 1, reals)
    case (2)
      call rondo_get(self, 1, row)
    case (3)
      call rondo_get(self, 2, row)
    case (4)
      seen = nint(rondo_real(self, 1))
    case (5)
      call rondo_submit(self, add_up, [rondo_in(unallocated)])
      return
    case default
      call rondo_fail(self, 7, "100% singular")
      return
    end select
    error stop "it went on without its argument"
  end subroutine

  recursive subroutine submit_mistake(orch)
    type(rondo_call), intent(in) :: orch

    call rondo_submit(orch, make_mistake, [rondo_inout(cube)], [rondo_integer(orch, 1)])
    if (rondo_wait(orch, rondo_in(cube))) error stop "the wait hid a failure"
  end subroutine

end module

program cases
  use procedures
  implicit none (type, external)

  type(rondo_worker) :: worker
  integer :: expected(5, 6, 7), i, status
  character(len=200) :: message
  character(len=*), parameter :: faults(6) = [character(len=30) :: &
    "array 1 has another type", "array 1 has another rank", "array 2 was not given", &
    "real 1 was not given", "not allocated", "code 7: 100% singular"]

  call rondo_create(worker, core_count=3)
  if (rondo_core_count(worker) /= 3) error stop "the core count"

  cube = 1
  particles = particle(1, 42)
  phases = (1, 2)
  call rondo_run(worker, overlapping_sections)
  expected = 2 + reshape([(i, i=1, size(expected))], shape(expected))
  associate (part => expected(5:1:-2, 2::3, 7:2:-1))
    part = part * 2 + reshape([(-3 * i, i=1, size(part))], shape(part))
  end associate
  if (any(cube /= expected)) error stop "the sections"
  if (seen /= sum(expected(3, 2:5, :)) + expected(3, 5, 1)) error stop "the wait"
  if (any(nint(2 * particles%mass) /= [2, -7, -7, -7])) error stop "the components"
  if (any(particles%id /= 42)) error stop "the other components"
  if (any(abs(phases - [(-2, 1), (1, 2), (-2, 1)]) > 0)) error stop "the complex numbers"

  call check_locals()

  do i = 1, size(faults)
    call rondo_run(worker, submit_mistake, integers=[i], status=status, message=message)
    call expect(RONDO_KERNEL_FAILED, trim(faults(i)))
  end do
  call rondo_run(worker, make_mistake, integers=[5], status=status, message=message)
  call expect(RONDO_ORCHESTRATION_FAILED, "not allocated")
  call rondo_run(worker, make_mistake, status=status, message=message)
  call expect(RONDO_ORCHESTRATION_FAILED, "integer 1 was not given")

  call rondo_destroy(worker)
  call rondo_run(worker, overlapping_sections, status=status, message=message)
  call expect(RONDO_INVALID_ARGUMENT, "not been created")
  call rondo_create(worker, -1, status, message)
  call expect(RONDO_INVALID_ARGUMENT, "core_count")

contains

  ! The optimiser must not take it that a run leaves these alone.
  subroutine check_locals()
    integer, target :: small(2, 2), result

    small = 3
    result = 0
    call rondo_run(worker, add_up, [rondo_in(small), rondo_out(result)])
    if (result /= 15) error stop "the local variables"
  end subroutine

  subroutine expect(wanted, text)
    integer, intent(in) :: wanted
    character(len=*), intent(in) :: text

    if (status /= wanted .or. index(message, text) == 0) error stop text // ", but: " // trim(message)
  end subroutine

end program
