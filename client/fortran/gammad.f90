! gammad for Fortran 2008, over the C API.
!
! Parameters go by keyword: `shape`, and at most one of `scale` and `rate`, or arrays
! `shapes`, `scales` and `rates` with an element for each sample. Seeds, streams,
! offsets and counts are 64-bit integers, whose bits are taken as unsigned. Without
! `stat`, an error prints its message and stops the program.
module gammad
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private
  public :: gammad_error_message

  ! The values of `stat`.
  integer, parameter, public :: gammad_ok = 0, gammad_data_loss = 1, gammad_bad_input = 2, gammad_unavailable = 3, &
                                gammad_no_memory = 4, gammad_system_error = 5
  integer, parameter :: position_size = 128

  ! An undefined figure is NaN.
  type, bind(c), public :: gammad_summary
    integer(c_int64_t) :: count, seed, zeros, infinities
    real(c_double) :: mean, variance, skewness, excess_kurtosis, min, max
  end type

  ! A copy of either shares its handle, which only one of them may free.
  type, public :: gammad_client
    private
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: connect, disconnect, moments, histogram, fill_named
    procedure, private :: fill_f64, fill_f32
    generic :: fill => fill_f64, fill_f32
  end type

  type, public :: gammad_generator
    private
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: start, restore, position, free
    procedure, private :: draw_one, draw_many
    generic :: draw => draw_one, draw_many
  end type

  include 'c_api.inc'

contains

  ! Of the last error.
  function gammad_error_message() result(message)
    character(:), allocatable :: message
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(c_error_message(), letters, [c_strlen(c_error_message())])
    allocate (character(size(letters)) :: message)
    message = transfer(letters, message)
  end function

  subroutine report(code, stat)
    integer(c_int), intent(in) :: code
    integer, intent(out), optional :: stat
    if (present(stat)) then
      stat = code
    else if (code /= gammad_ok) then
      write (error_unit, '(2a)') 'gammad: ', gammad_error_message()
      error stop 1
    end if
  end subroutine

  function new_request(shape, scale, rate, seed, stream, offset, log) result(request)
    real(c_double), intent(in), optional :: shape, scale, rate
    integer(c_int64_t), intent(in), optional :: seed, stream, offset
    logical, intent(in), optional :: log
    type(c_ptr) :: request
    request = c_request_new()
    if (present(shape)) call c_set_shape(request, shape)
    if (present(scale)) call c_set_scale(request, scale)
    if (present(rate)) call c_set_rate(request, rate)
    if (present(seed)) call c_set_seed(request, seed)
    if (present(stream)) call c_set_stream(request, stream)
    if (present(offset)) call c_set_offset(request, offset)
    if (present(log)) call c_set_log(request, merge(1_c_int, 0_c_int, log))
  end function

  ! Fills `out` from a client or else a generator, and frees the request.
  subroutine run(client, generator, request, out, count, shapes, scales, rates, stat)
    type(c_ptr), intent(in) :: client, generator, request, out
    integer(c_int64_t), intent(in) :: count
    real(c_double), intent(in), optional, contiguous, target :: shapes(:), scales(:), rates(:)
    integer, intent(out), optional :: stat
    integer(c_int) :: code
    if (present(shapes)) call c_set_shapes(request, c_loc(shapes), size(shapes, kind=c_size_t))
    if (present(scales)) call c_set_scales(request, c_loc(scales), size(scales, kind=c_size_t))
    if (present(rates)) call c_set_rates(request, c_loc(rates), size(rates, kind=c_size_t))
    if (c_associated(generator)) then
      code = c_generator_fill(generator, request, out, count)
    else
      code = c_fill(client, request, out, count, c_null_ptr)
    end if
    call c_request_free(request)
    call report(code, stat)
  end subroutine

  ! With `fallback`, it computes in this process whenever no daemon answers.
  subroutine connect(self, server, fallback, stat)
    class(gammad_client), intent(inout) :: self
    character(*), intent(in), optional :: server
    logical, intent(in), optional :: fallback
    integer, intent(out), optional :: stat
    character(:), allocatable :: list
    integer(c_int) :: flags
    list = ''
    flags = 0
    if (present(server)) list = trim(server)
    if (present(fallback)) flags = merge(1_c_int, 0_c_int, fallback)
    call self%disconnect()
    call report(c_connect(list//c_null_char, flags, self%handle), stat)
  end subroutine

  subroutine disconnect(self)
    class(gammad_client), intent(inout) :: self
    call c_disconnect(self%handle)
    self%handle = c_null_ptr
  end subroutine

  subroutine fill_f64(self, out, seed, shape, scale, rate, shapes, scales, rates, stream, offset, log, stat)
    class(gammad_client), intent(in) :: self
    real(c_double), intent(out), contiguous, target :: out(:)
    integer(c_int64_t), intent(in) :: seed
    real(c_double), intent(in), optional :: shape, scale, rate
    real(c_double), intent(in), optional, contiguous :: shapes(:), scales(:), rates(:)
    integer(c_int64_t), intent(in), optional :: stream, offset
    logical, intent(in), optional :: log
    integer, intent(out), optional :: stat
    call run(self%handle, c_null_ptr, new_request(shape, scale, rate, seed, stream, offset, log), c_loc(out), &
             size(out, kind=c_int64_t), shapes, scales, rates, stat)
  end subroutine

  subroutine fill_f32(self, out, seed, shape, scale, rate, shapes, scales, rates, stream, offset, log, stat)
    class(gammad_client), intent(in) :: self
    real(c_float), intent(out), contiguous, target :: out(:)
    integer(c_int64_t), intent(in) :: seed
    real(c_double), intent(in), optional :: shape, scale, rate
    real(c_double), intent(in), optional, contiguous :: shapes(:), scales(:), rates(:)
    integer(c_int64_t), intent(in), optional :: stream, offset
    logical, intent(in), optional :: log
    integer, intent(out), optional :: stat
    type(c_ptr) :: request
    request = new_request(shape, scale, rate, seed, stream, offset, log)
    call c_set_dtype(request, 1_c_int)
    call run(self%handle, c_null_ptr, request, c_loc(out), size(out, kind=c_int64_t), shapes, scales, rates, stat)
  end subroutine

  ! Any distribution, by the names that `gammactl distributions` lists: values(i) is for the parameter names(i).
  subroutine fill_named(self, out, seed, distribution, names, values, stream, offset, log, stat)
    class(gammad_client), intent(in) :: self
    real(c_double), intent(out), contiguous, target :: out(:)
    integer(c_int64_t), intent(in) :: seed
    character(*), intent(in) :: distribution, names(:)
    real(c_double), intent(in) :: values(size(names))
    integer(c_int64_t), intent(in), optional :: stream, offset
    logical, intent(in), optional :: log
    integer, intent(out), optional :: stat
    type(c_ptr) :: request
    integer(c_int) :: code
    integer :: i
    request = new_request(seed=seed, stream=stream, offset=offset, log=log)
    code = c_set_distribution(request, trim(distribution)//c_null_char)
    do i = 1, size(names)
      if (code == gammad_ok) code = c_set_parameter(request, trim(names(i))//c_null_char, values(i))
    end do
    if (code == gammad_ok) code = c_fill(self%handle, request, c_loc(out), size(out, kind=c_int64_t), c_null_ptr)
    call c_request_free(request)
    call report(code, stat)
  end subroutine

  subroutine moments(self, summary, count, shape, scale, rate, seed, stream, offset, log, stat)
    class(gammad_client), intent(in) :: self
    type(gammad_summary), intent(out) :: summary
    integer(c_int64_t), intent(in) :: count
    real(c_double), intent(in) :: shape
    real(c_double), intent(in), optional :: scale, rate
    integer(c_int64_t), intent(in), optional :: seed, stream, offset
    logical, intent(in), optional :: log
    integer, intent(out), optional :: stat
    type(c_ptr) :: request
    request = new_request(shape, scale, rate, seed, stream, offset, log)
    call report(c_moments(self%handle, request, count, summary), stat)
    call c_request_free(request)
  end subroutine

  ! counts(0) is below the first edge, and counts(i) from edges(i) up to the next.
  subroutine histogram(self, counts, edges, count, seed, shape, scale, rate, stream, offset, log, stat)
    class(gammad_client), intent(in) :: self
    integer(c_int64_t), allocatable, intent(out) :: counts(:)
    real(c_double), intent(in) :: edges(:), shape
    integer(c_int64_t), intent(in) :: count, seed
    real(c_double), intent(in), optional :: scale, rate
    integer(c_int64_t), intent(in), optional :: stream, offset
    logical, intent(in), optional :: log
    integer, intent(out), optional :: stat
    type(c_ptr) :: request
    allocate (counts(0:size(edges)))
    request = new_request(shape, scale, rate, seed, stream, offset, log)
    call report(c_histogram(self%handle, request, count, edges, size(edges, kind=c_size_t), counts), stat)
    call c_request_free(request)
  end subroutine

  ! Give each rank its own stream.
  subroutine start(self, client, seed, stream, stat)
    class(gammad_generator), intent(inout) :: self
    type(gammad_client), intent(in) :: client
    integer(c_int64_t), intent(in) :: seed, stream
    integer, intent(out), optional :: stat
    call self%free()
    call report(c_generator_new(client%handle, seed, stream, self%handle), stat)
  end subroutine

  subroutine restore(self, client, saved, stat)
    class(gammad_generator), intent(inout) :: self
    type(gammad_client), intent(in) :: client
    character(*), intent(in) :: saved
    integer, intent(out), optional :: stat
    call self%free()
    call report(c_generator_restore(client%handle, saved//c_null_char, self%handle), stat)
  end subroutine

  ! One line of under 128 characters, for `restore` in any language.
  function position(self) result(saved)
    class(gammad_generator), intent(in) :: self
    character(:), allocatable :: saved
    character(position_size, kind=c_char) :: buffer
    call report(c_generator_save(self%handle, buffer))
    saved = buffer(:index(buffer, c_null_char) - 1)
  end function

  subroutine free(self)
    class(gammad_generator), intent(inout) :: self
    call c_generator_free(self%handle)
    self%handle = c_null_ptr
  end subroutine

  subroutine draw_one(self, out, shape, scale, rate, stat)
    class(gammad_generator), intent(in) :: self
    real(c_double), intent(out) :: out
    real(c_double), intent(in) :: shape
    real(c_double), intent(in), optional :: scale, rate
    integer, intent(out), optional :: stat
    real(c_double) :: unused(1)
    if (present(scale) .and. present(rate)) then
      call self%draw_many(unused, shape, scale, rate, stat=stat)  ! For its error.
    else if (present(rate)) then
      call report(c_next_with_rate(self%handle, shape, rate, out), stat)
    else if (present(scale)) then
      call report(c_next_with_scale(self%handle, shape, scale, out), stat)
    else
      call report(c_next_with_scale(self%handle, shape, 1.0_c_double, out), stat)
    end if
  end subroutine

  subroutine draw_many(self, out, shape, scale, rate, shapes, scales, rates, log, stat)
    class(gammad_generator), intent(in) :: self
    real(c_double), intent(out), contiguous, target :: out(:)
    real(c_double), intent(in), optional :: shape, scale, rate
    real(c_double), intent(in), optional, contiguous :: shapes(:), scales(:), rates(:)
    logical, intent(in), optional :: log
    integer, intent(out), optional :: stat
    call run(c_null_ptr, self%handle, new_request(shape, scale, rate, log=log), c_loc(out), size(out, kind=c_int64_t), &
             shapes, scales, rates, stat)
  end subroutine

end module
