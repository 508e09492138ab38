! Rondo for Fortran 2018. Compile it together with rondo_fortran.c, which turns array descriptors
! into views and back. See doxygen/fortran.md.
module rondo
  use, intrinsic :: iso_c_binding
  implicit none (type, external)
  private

  public :: rondo_worker, rondo_call, rondo_use, rondo_procedure, rondo_test, rondo_thread_hook
  public :: rondo_create, rondo_destroy, rondo_core_count, rondo_run, rondo_trim
  public :: rondo_in, rondo_out, rondo_inout, rondo_submit, rondo_wait, rondo_wait_all, rondo_poll
  public :: rondo_get, rondo_integer, rondo_real, rondo_fail

  ! The values of `status`, as in the C surface, which has more.
  integer, parameter, public :: RONDO_OK = 0, RONDO_INVALID_ARGUMENT = 1
  integer, parameter, public :: RONDO_KERNEL_FAILED = 8, RONDO_ORCHESTRATION_FAILED = 9

  ! The second argument of rondo_inout, for tasks that accumulate.
  integer(c_int), parameter, public :: RONDO_COMMUTE = 8, RONDO_INTO_SUM = 16
  integer(c_int), parameter, public :: RONDO_INTO_PRODUCT = 32, RONDO_INTO_MIN = 48, RONDO_INTO_MAX = 64

  ! Cores, and the rings that feed them.
  type, bind(c) :: rondo_worker
    type(c_ptr), private :: worker = c_null_ptr
    type(c_ptr), private :: callables(2) = c_null_ptr
  end type

  ! What an orchestration or a kernel is given. It lasts until that returns.
  type, bind(c) :: rondo_call
    type(c_ptr), private :: frame
  end type

  ! An array or array section, with its access.
  type, bind(c) :: rondo_use
    integer(c_int64_t), private :: words(17)
  end type

  abstract interface
    subroutine rondo_procedure(self)
      import :: rondo_call
      type(rondo_call), intent(in) :: self
    end subroutine

    logical function rondo_test(self)
      import :: rondo_call
      type(rondo_call), intent(in) :: self
    end function

    subroutine rondo_thread_hook(core, starting)
      integer, intent(in) :: core
      logical, intent(in) :: starting
    end subroutine
  end interface

  ! A pointer dummy takes only what has the TARGET attribute. So the compiler refuses an expression,
  ! and a vector subscript, whose temporary copy would be gone before the task ran.
  interface rondo_in
    type(rondo_use) function rondo_fortran_in_i8(array) bind(c)
      import
      integer(c_int8_t), pointer, intent(in) :: array(..)
    end function
    type(rondo_use) function rondo_fortran_in_i32(array) bind(c)
      import
      integer(c_int32_t), pointer, intent(in) :: array(..)
    end function
    type(rondo_use) function rondo_fortran_in_i64(array) bind(c)
      import
      integer(c_int64_t), pointer, intent(in) :: array(..)
    end function
    type(rondo_use) function rondo_fortran_in_f32(array) bind(c)
      import
      real(c_float), pointer, intent(in) :: array(..)
    end function
    type(rondo_use) function rondo_fortran_in_f64(array) bind(c)
      import
      real(c_double), pointer, intent(in) :: array(..)
    end function
    type(rondo_use) function rondo_fortran_in_c64(array) bind(c)
      import
      complex(c_float_complex), pointer, intent(in) :: array(..)
    end function
    type(rondo_use) function rondo_fortran_in_c128(array) bind(c)
      import
      complex(c_double_complex), pointer, intent(in) :: array(..)
    end function
    type(rondo_use) function rondo_fortran_in_bool(array) bind(c)
      import
      logical(c_bool), pointer, intent(in) :: array(..)
    end function
  end interface

  ! Every element is written, and none is read first.
  interface rondo_out
    type(rondo_use) function rondo_fortran_out_i8(array) bind(c)
      import
      integer(c_int8_t), pointer, intent(in) :: array(..)
    end function
    type(rondo_use) function rondo_fortran_out_i32(array) bind(c)
      import
      integer(c_int32_t), pointer, intent(in) :: array(..)
    end function
    type(rondo_use) function rondo_fortran_out_i64(array) bind(c)
      import
      integer(c_int64_t), pointer, intent(in) :: array(..)
    end function
    type(rondo_use) function rondo_fortran_out_f32(array) bind(c)
      import
      real(c_float), pointer, intent(in) :: array(..)
    end function
    type(rondo_use) function rondo_fortran_out_f64(array) bind(c)
      import
      real(c_double), pointer, intent(in) :: array(..)
    end function
    type(rondo_use) function rondo_fortran_out_c64(array) bind(c)
      import
      complex(c_float_complex), pointer, intent(in) :: array(..)
    end function
    type(rondo_use) function rondo_fortran_out_c128(array) bind(c)
      import
      complex(c_double_complex), pointer, intent(in) :: array(..)
    end function
    type(rondo_use) function rondo_fortran_out_bool(array) bind(c)
      import
      logical(c_bool), pointer, intent(in) :: array(..)
    end function
  end interface

  interface rondo_inout
    type(rondo_use) function rondo_fortran_inout_i8(array, how) bind(c)
      import
      integer(c_int8_t), pointer, intent(in) :: array(..)
      integer(c_int), intent(in), optional :: how
    end function
    type(rondo_use) function rondo_fortran_inout_i32(array, how) bind(c)
      import
      integer(c_int32_t), pointer, intent(in) :: array(..)
      integer(c_int), intent(in), optional :: how
    end function
    type(rondo_use) function rondo_fortran_inout_i64(array, how) bind(c)
      import
      integer(c_int64_t), pointer, intent(in) :: array(..)
      integer(c_int), intent(in), optional :: how
    end function
    type(rondo_use) function rondo_fortran_inout_f32(array, how) bind(c)
      import
      real(c_float), pointer, intent(in) :: array(..)
      integer(c_int), intent(in), optional :: how
    end function
    type(rondo_use) function rondo_fortran_inout_f64(array, how) bind(c)
      import
      real(c_double), pointer, intent(in) :: array(..)
      integer(c_int), intent(in), optional :: how
    end function
    type(rondo_use) function rondo_fortran_inout_c64(array, how) bind(c)
      import
      complex(c_float_complex), pointer, intent(in) :: array(..)
      integer(c_int), intent(in), optional :: how
    end function
    type(rondo_use) function rondo_fortran_inout_c128(array, how) bind(c)
      import
      complex(c_double_complex), pointer, intent(in) :: array(..)
      integer(c_int), intent(in), optional :: how
    end function
    type(rondo_use) function rondo_fortran_inout_bool(array, how) bind(c)
      import
      logical(c_bool), pointer, intent(in) :: array(..)
      integer(c_int), intent(in), optional :: how
    end function
  end interface

  ! Points `array` at the use with that position, from 1. Its type and rank must match.
  interface rondo_get
    subroutine rondo_fortran_get_i8(self, position, array) bind(c)
      import
      type(rondo_call), intent(in) :: self
      integer(c_int), value :: position
      integer(c_int8_t), pointer, intent(out) :: array(..)
    end subroutine
    subroutine rondo_fortran_get_i32(self, position, array) bind(c)
      import
      type(rondo_call), intent(in) :: self
      integer(c_int), value :: position
      integer(c_int32_t), pointer, intent(out) :: array(..)
    end subroutine
    subroutine rondo_fortran_get_i64(self, position, array) bind(c)
      import
      type(rondo_call), intent(in) :: self
      integer(c_int), value :: position
      integer(c_int64_t), pointer, intent(out) :: array(..)
    end subroutine
    subroutine rondo_fortran_get_f32(self, position, array) bind(c)
      import
      type(rondo_call), intent(in) :: self
      integer(c_int), value :: position
      real(c_float), pointer, intent(out) :: array(..)
    end subroutine
    subroutine rondo_fortran_get_f64(self, position, array) bind(c)
      import
      type(rondo_call), intent(in) :: self
      integer(c_int), value :: position
      real(c_double), pointer, intent(out) :: array(..)
    end subroutine
    subroutine rondo_fortran_get_c64(self, position, array) bind(c)
      import
      type(rondo_call), intent(in) :: self
      integer(c_int), value :: position
      complex(c_float_complex), pointer, intent(out) :: array(..)
    end subroutine
    subroutine rondo_fortran_get_c128(self, position, array) bind(c)
      import
      type(rondo_call), intent(in) :: self
      integer(c_int), value :: position
      complex(c_double_complex), pointer, intent(out) :: array(..)
    end subroutine
    subroutine rondo_fortran_get_bool(self, position, array) bind(c)
      import
      type(rondo_call), intent(in) :: self
      integer(c_int), value :: position
      logical(c_bool), pointer, intent(out) :: array(..)
    end subroutine
  end interface

  interface
    ! The integer or real with that position, from 1.
    integer(c_int) function rondo_integer(self, position) bind(c, name="rondo_fortran_integer")
      import
      type(rondo_call), intent(in) :: self
      integer(c_int), value :: position
    end function

    real(c_double) function rondo_real(self, position) bind(c, name="rondo_fortran_real")
      import
      type(rondo_call), intent(in) :: self
      integer(c_int), value :: position
    end function

    ! Makes the run fail once this procedure returns, unless `code` is 0.
    subroutine rondo_fail(self, code, message) bind(c, name="rondo_fortran_fail")
      import
      type(rondo_call), intent(in) :: self
      integer(c_int), value :: code
      character(kind=c_char, len=*), intent(in) :: message
    end subroutine

    ! Blocks until the caller itself may use the array with that access. False if the run has
    ! failed, and the caller must then return.
    logical(c_bool) function rondo_wait(self, use) bind(c, name="rondo_fortran_wait")
      import
      type(rondo_call), intent(in) :: self
      type(rondo_use), intent(in) :: use
    end function

    ! The same until all that a kernel has submitted have ended.
    logical(c_bool) function rondo_wait_all(self) bind(c, name="rondo_fortran_wait_all")
      import
      type(rondo_call), intent(in) :: self
    end function

    ! Gives back the memory of the rings that no run is using.
    subroutine rondo_trim(worker) bind(c, name="rondo_fortran_trim")
      import
      type(rondo_worker), intent(in) :: worker
    end subroutine

    integer(c_int) function rondo_core_count(worker) bind(c, name="rondo_fortran_core_count")
      import
      type(rondo_worker), intent(in) :: worker
    end function

    ! Joins the worker's threads.
    subroutine rondo_destroy(worker) bind(c, name="rondo_fortran_destroy")
      import
      type(rondo_worker), intent(inout) :: worker
    end subroutine

    integer(c_int) function create(worker, core_count, run_count, stack_bytes, processors, &
                                   on_thread, text) bind(c, name="rondo_fortran_create")
      import
      type(rondo_worker), intent(out) :: worker
      integer(c_int), intent(in), optional :: core_count, run_count, processors(:)
      integer(c_int64_t), intent(in), optional :: stack_bytes
      type(c_funptr), value :: on_thread
      character(kind=c_char, len=*), intent(out) :: text
    end function

    integer(c_int) function run(worker, code, uses, integers, reals, concurrent, priority, text) &
        bind(c, name="rondo_fortran_run")
      import
      type(rondo_worker), intent(in) :: worker
      type(c_funptr), value :: code
      type(rondo_use), intent(in), optional :: uses(:)
      integer(c_int), intent(in), optional :: integers(:)
      real(c_double), intent(in), optional :: reals(:)
      logical(c_bool), value :: concurrent
      integer(c_int), intent(in), optional :: priority
      character(kind=c_char, len=*), intent(out) :: text
    end function

    subroutine submit(self, code, uses, integers, reals, priority) &
        bind(c, name="rondo_fortran_submit")
      import
      type(rondo_call), intent(in) :: self
      type(c_funptr), value :: code
      type(rondo_use), intent(in), optional :: uses(:)
      integer(c_int), intent(in), optional :: integers(:)
      real(c_double), intent(in), optional :: reals(:)
      integer(c_int), intent(in), optional :: priority
    end subroutine

    subroutine poll(self, test) bind(c, name="rondo_fortran_poll")
      import
      type(rondo_call), intent(in) :: self
      type(c_funptr), value :: test
    end subroutine
  end interface

  integer, parameter :: message_length = 512

contains

  ! Starts the threads. By default there is a core for each processor.
  recursive subroutine rondo_create(worker, core_count, status, message, run_count, stack_bytes, &
                                    processors, on_thread)
    type(rondo_worker), intent(out) :: worker
    integer(c_int), intent(in), optional :: core_count
    integer, intent(out), optional :: status
    character(len=*), intent(out), optional :: message
    integer(c_int), intent(in), optional :: run_count, processors(:)
    integer(c_int64_t), intent(in), optional :: stack_bytes
    procedure(rondo_thread_hook), optional :: on_thread
    character(kind=c_char, len=message_length) :: text
    type(c_funptr) :: hook
    integer :: outcome

    hook = c_null_funptr
    if (present(on_thread)) hook = c_funloc(on_thread)
    outcome = create(worker, core_count, run_count, stack_bytes, processors, hook, text)
    call report(outcome, text, status, message)
  end subroutine

  ! Calls `orchestration` on this thread, and returns when all of its tasks have ended.
  recursive subroutine rondo_run(worker, orchestration, uses, integers, reals, status, message, &
                                 concurrent, priority)
    type(rondo_worker), intent(in) :: worker
    procedure(rondo_procedure) :: orchestration
    type(rondo_use), intent(in), optional :: uses(:)
    integer(c_int), intent(in), optional :: integers(:)
    real(c_double), intent(in), optional :: reals(:)
    integer, intent(out), optional :: status
    character(len=*), intent(out), optional :: message
    logical, intent(in), optional :: concurrent
    integer(c_int), intent(in), optional :: priority
    character(kind=c_char, len=message_length) :: text
    logical(c_bool) :: overlaps
    integer :: outcome

    overlaps = .false.
    if (present(concurrent)) overlaps = concurrent
    outcome = run(worker, c_funloc(orchestration), uses, integers, reals, overlaps, priority, text)
    call report(outcome, text, status, message)
  end subroutine

  ! Adds a task that calls `kernel`, after all earlier ones whose arrays conflict with `uses`.
  recursive subroutine rondo_submit(self, kernel, uses, integers, reals, priority)
    type(rondo_call), intent(in) :: self
    procedure(rondo_procedure) :: kernel
    type(rondo_use), intent(in), optional :: uses(:)
    integer(c_int), intent(in), optional :: integers(:)
    real(c_double), intent(in), optional :: reals(:)
    integer(c_int), intent(in), optional :: priority

    call submit(self, c_funloc(kernel), uses, integers, reals, priority)
  end subroutine

  ! Keeps a kernel's task open past its return, holding no core, until `test` is true. Idle cores
  ! call that with the task's arguments, so it must not block.
  recursive subroutine rondo_poll(self, test)
    type(rondo_call), intent(in) :: self
    procedure(rondo_test) :: test

    call poll(self, c_funloc(test))
  end subroutine

  ! As with ALLOCATE, a failure stops the program unless `status` is there to take it.
  recursive subroutine report(outcome, text, status, message)
    integer, intent(in) :: outcome
    character(len=*), intent(in) :: text
    integer, intent(out), optional :: status
    character(len=*), intent(out), optional :: message

    if (present(message)) message = text
    if (present(status)) then
      status = outcome
    else if (outcome /= RONDO_OK) then
      error stop trim(text)
    end if
  end subroutine

  ! C cannot call a procedure that lacks BIND(C), so it calls users' procedures through these.
  recursive subroutine invoke(code, self) bind(c, name="rondo_fortran_invoke")
    type(c_funptr), value :: code
    type(rondo_call), intent(in) :: self
    procedure(rondo_procedure), pointer :: body

    call c_f_procpointer(code, body)
    call body(self)
  end subroutine

  recursive logical(c_bool) function ask(code, self) bind(c, name="rondo_fortran_ask")
    type(c_funptr), value :: code
    type(rondo_call), intent(in) :: self
    procedure(rondo_test), pointer :: test

    call c_f_procpointer(code, test)
    ask = test(self)
  end function

  recursive subroutine tell(code, core, starting) bind(c, name="rondo_fortran_tell")
    type(c_funptr), value :: code
    integer(c_int), value :: core, starting
    procedure(rondo_thread_hook), pointer :: hook

    call c_f_procpointer(code, hook)
    call hook(core, starting /= 0)
  end subroutine

end module
