! gammad for Fortran 2008, over the C API.
!
! Parameters go by keyword: `shape`, and at most one of `scale` and `rate`, or arrays
! `shapes`, `scales` and `rates` of the result's rank. They may be real64, real32 or
! integer. Each parameter is given once, and a shape is required.
! Seeds, streams, offsets and counts are 64-bit integers, whose bits are taken as
! unsigned. Without `stat`, an error prints its message and stops the program.
module gammad
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  use, intrinsic :: ieee_arithmetic, only: ieee_quiet_nan, ieee_value
  implicit none
  private
  public :: gammad_error_message, gammad_named, gammad_prepare, gammad_release, gammad_set_num_threads
  public :: gammad_dirichlet, gammad_evaluate, gammad_exponential, gammad_chisquare
  public :: gammad_inverse_gamma, gammad_beta, gammad_standard_t, gammad_f
  public :: gammad_normal, gammad_uniform, gammad_poisson, gammad_negative_binomial
  public :: gammad_noncentral_chisquare, gammad_compound_poisson_gamma, gammad_truncated_gamma, gammad_gamma_cdf
  public :: gammad_gamma_quantile, gammad_gamma_shape_gradient, gammad_dirichlet_gradient

  ! The values of `stat`.
  integer, parameter, public :: gammad_ok = 0, gammad_data_loss = 1, gammad_bad_input = 2, gammad_unavailable = 3, &
                                gammad_no_memory = 4, gammad_system_error = 5
  ! The kinds of queue.
  integer(c_int), parameter, public :: gammad_cpu = 0, gammad_cuda = 1, gammad_level_zero = 2, gammad_sycl = 3
  integer, parameter :: position_size = 128, most_parameters = 5

  ! Where work runs in this process, as in gammad_queue(gammad_cuda, stream). The arrays
  ! must be in memory that its device can use. gammad.h describes the components.
  type, public :: gammad_queue
    integer(c_int) :: kind = gammad_cpu
    type(c_ptr) :: handle = c_null_ptr, ze_context = c_null_ptr, ze_device = c_null_ptr
    integer(c_int) :: threads = 0
    logical :: checked = .false.  ! For a GPU. The CPU always checks.
    type(c_ptr) :: device_seed = c_null_ptr, device_offset = c_null_ptr
  end type

  type, bind(c) :: c_queue
    integer(c_int) :: kind, threads
    type(c_ptr) :: handle, ze_context, ze_device
  end type

  ! Any distribution, with its parameters: see gammad_named.
  type, public :: gammad_distribution
    private
    character(32) :: name = '', names(most_parameters) = ''
    real(c_double) :: scalars(most_parameters) = 0
    type(c_ptr) :: arrays(most_parameters) = c_null_ptr
    integer(c_size_t) :: sizes(most_parameters) = 0
    real(c_double), allocatable :: row(:)
    integer(c_int) :: width = 0, component = 0
  contains
    procedure, private :: set_scalar, set_array
    generic :: set => set_scalar, set_array
  end type

  type :: copied
    real(c_double), allocatable :: values(:)
  end type

  ! A request while it is made, and the first error in making it.
  type :: one_draw
    type(c_ptr) :: request
    integer(c_int) :: code = gammad_ok
    integer :: used = 0, width = 0  ! The width is of whole rows.
    type(copied) :: copies(4)
    character(:), allocatable :: given  ! The parameters' names, between blanks.
  end type

  ! An undefined figure is NaN.
  type, bind(c), public :: gammad_summary
    integer(c_int64_t) :: count, seed, zeros, infinities
    real(c_double) :: mean, variance, skewness, excess_kurtosis, min, max
  end type

  ! Threads may share either. A copy shares its handle, which only one of them may free.
  type, public :: gammad_client
    private
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: connect, disconnect, moments, histogram, quantiles
    include 'rank_fill.inc'
  end type

  type, public :: gammad_generator
    private
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: start, default_rng, spawn, position, free
    procedure, private :: restore_served, restore_own, draw_f64, draw_f32, draw_i64
    generic :: restore => restore_served, restore_own
    generic :: draw => draw_f64, draw_f32, draw_i64
    include 'rank_draw.inc'
  end type

  interface gammad_evaluate
    module procedure evaluate_one, evaluate_many
  end interface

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

  ! NaN for what is no number, which is then refused by name.
  real(c_double) function number(given)
    class(*), intent(in) :: given
    select type (given)
    type is (real(c_double))
      number = given
    type is (real(c_float))
      number = given
    type is (integer)
      number = given
    type is (integer(c_int64_t))
      number = real(given, c_double)
    class default
      number = ieee_value(1.0_c_double, ieee_quiet_nan)
    end select
  end function

  ! By a name that `gammactl distributions` lists. Give it its parameters with `set`.
  type(gammad_distribution) function gammad_named(name)
    character(*), intent(in) :: name
    gammad_named%name = name
  end function

  integer function slot_for(self, name)
    class(gammad_distribution), intent(inout) :: self
    character(*), intent(in) :: name
    do slot_for = 1, most_parameters - 1
      if (self%names(slot_for) == name .or. self%names(slot_for) == '') exit
    end do
    self%names(slot_for) = name
    self%arrays(slot_for) = c_null_ptr
  end function

  subroutine set_scalar(self, name, given)
    class(gammad_distribution), intent(inout) :: self
    character(*), intent(in) :: name
    class(*), intent(in) :: given
    integer :: slot
    slot = slot_for(self, name)
    self%scalars(slot) = number(given)
  end subroutine

  ! A value for each sample, in the order of the result's elements. It is not copied.
  subroutine set_array(self, name, values)
    class(gammad_distribution), intent(inout) :: self
    character(*), intent(in) :: name
    real(c_double), intent(in), pointer, contiguous :: values(:)
    integer :: slot
    if (name == 'alpha' .and. allocated(self%row)) deallocate (self%row)
    slot = slot_for(self, name)
    self%arrays(slot) = c_loc(values)
    self%sizes(slot) = size(values, kind=c_size_t)
  end subroutine

  type(c_queue) function for_c(queue)
    type(gammad_queue), intent(in) :: queue
    for_c = c_queue(queue%kind, queue%threads, queue%handle, queue%ze_context, queue%ze_device)
  end function

  subroutine begin(draw, shape, scale, rate, seed, stream, offset, log, distribution, queue)
    type(one_draw), intent(inout), target :: draw
    class(*), intent(in), optional :: shape, scale, rate
    integer(c_int64_t), intent(in), optional :: seed, stream, offset
    logical, intent(in), optional :: log
    type(gammad_distribution), intent(in), optional :: distribution
    type(gammad_queue), intent(in), optional :: queue
    draw%request = c_request_new()
    draw%given = ' '
    if (present(distribution)) then
      call give_distribution(draw, distribution)
    else
      draw%code = c_set_distribution(draw%request, 'gamma'//c_null_char)
    end if
    if (present(shape)) call give_scalar(draw, 'shape', number(shape))
    if (present(scale)) call give_scalar(draw, 'scale', number(scale))
    if (present(rate)) call give_scalar(draw, 'rate', number(rate))
    if (present(seed)) call c_set_seed(draw%request, seed)
    if (present(stream)) call c_set_stream(draw%request, stream)
    if (present(offset)) call c_set_offset(draw%request, offset)
    if (present(log)) call c_set_log(draw%request, merge(1_c_int, 0_c_int, log))
    if (.not. present(queue)) return
    call c_set_queue(draw%request, for_c(queue))
    if (queue%checked) call c_set_checked(draw%request, 1_c_int)
    call c_set_device_seed(draw%request, queue%device_seed)
    call c_set_device_offset(draw%request, queue%device_offset)
  end subroutine

  subroutine refuse(draw, message)
    type(one_draw), intent(inout) :: draw
    character(*), intent(in) :: message
    if (draw%code == gammad_ok) draw%code = c_refuse(message//c_null_char)
  end subroutine

  ! In C a later value takes the place of an earlier one. Here one would be ignored.
  subroutine note_once(draw, name)
    type(one_draw), intent(inout) :: draw
    character(*), intent(in) :: name
    if (index(draw%given, ' '//name//' ') /= 0) call refuse(draw, name//' is given twice; give only one of them')
    draw%given = draw%given//name//' '
  end subroutine

  subroutine give_scalar(draw, name, scalar)
    type(one_draw), intent(inout) :: draw
    character(*), intent(in) :: name
    real(c_double), intent(in) :: scalar
    call note_once(draw, name)
    if (draw%code == gammad_ok) draw%code = c_set_parameter(draw%request, name//c_null_char, scalar)
  end subroutine

  subroutine give_distribution(draw, given)
    type(one_draw), intent(inout), target :: draw
    type(gammad_distribution), intent(in) :: given
    integer :: i
    draw%code = c_set_distribution(draw%request, trim(given%name)//c_null_char)
    call c_set_row(draw%request, given%width, int(given%component - 1, c_int64_t))
    if (given%component == 0) draw%width = given%width
    if (allocated(given%row)) then
      if (size(given%row) /= given%width) call refuse(draw, 'width must be the size of alpha, or be left out')
      call give_copy(draw, 'alpha', given%row, [size(given%row, kind=c_int64_t)])
    end if
    do i = 1, most_parameters
      if (given%names(i) == '') exit
      if (.not. c_associated(given%arrays(i))) then
        call give_scalar(draw, trim(given%names(i)), given%scalars(i))
        cycle
      end if
      call note_once(draw, trim(given%names(i)))
      if (draw%code == gammad_ok) &
        draw%code = c_set_parameter_array(draw%request, trim(given%names(i))//c_null_char, given%arrays(i), given%sizes(i))
    end do
  end subroutine

  ! C lists the fastest dimension last.
  subroutine give(draw, name, address, dtype, extents)
    type(one_draw), intent(inout) :: draw
    character(*), intent(in) :: name
    type(c_ptr), intent(in) :: address
    integer(c_int), intent(in) :: dtype
    integer(c_int64_t), intent(in) :: extents(:)
    call note_once(draw, name)
    if (draw%code /= gammad_ok) return
    draw%code = c_set_parameter_view(draw%request, name//c_null_char, address, dtype, size(extents, kind=c_int), &
                                     extents(size(extents):1:-1), c_null_ptr)
  end subroutine

  subroutine give_copy(draw, name, values, extents)
    type(one_draw), intent(inout), target :: draw
    character(*), intent(in) :: name
    real(c_double), intent(in) :: values(:)
    integer(c_int64_t), intent(in) :: extents(:)
    draw%used = draw%used + 1
    draw%copies(draw%used)%values = values
    call give(draw, name, c_loc(draw%copies(draw%used)%values), 0_c_int, extents)
  end subroutine

  subroutine finish(draw, stat)
    type(one_draw), intent(in) :: draw
    integer, intent(out), optional :: stat
    call c_request_free(draw%request)
    call report(draw%code, stat)
  end subroutine

  ! Fills `out` from a generator, or else a client.
  subroutine run(draw, client, generator, out, dtype, extents, stat)
    type(one_draw), intent(inout) :: draw
    type(c_ptr), intent(in) :: client, generator, out
    integer(c_int), intent(in) :: dtype
    integer(c_int64_t), intent(in) :: extents(:)
    integer, intent(out), optional :: stat
    integer :: first
    character(12) :: width
    ! Each column of `out` is a sample.
    first = merge(2, 1, draw%width /= 0)
    if (first == 2 .and. extents(1) /= draw%width) then
      write (width, '(i0)') draw%width
      call refuse(draw, 'the first extent of out must be '//trim(width)//', which is the size of alpha')
    end if
    call c_set_dtype(draw%request, dtype)
    if (draw%code == gammad_ok) &
      draw%code = c_set_dimensions(draw%request, size(extents(first:), kind=c_int), extents(size(extents):first:-1))
    if (draw%code == gammad_ok .and. c_associated(generator)) then
      draw%code = c_generator_fill(generator, draw%request, out, product(extents(first:)))
    else if (draw%code == gammad_ok) then
      draw%code = c_fill(client, draw%request, out, product(extents(first:)), c_null_ptr)
    end if
    call finish(draw, stat)
  end subroutine

  ! Loads and self-tests the kernels of these distributions, listed with commas.
  subroutine gammad_prepare(queue, distributions, stat)
    type(gammad_queue), intent(in) :: queue
    character(*), intent(in) :: distributions
    integer, intent(out), optional :: stat
    call report(c_prepare(for_c(queue), trim(distributions)//c_null_char), stat)
  end subroutine

  ! Call it before you destroy a Level Zero context.
  subroutine gammad_release(queue, stat)
    type(gammad_queue), intent(in) :: queue
    integer, intent(out), optional :: stat
    call report(c_release(for_c(queue)), stat)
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

  ! With a `queue` it runs in this process, and the client need not be connected.
  subroutine moments(self, summary, count, shape, scale, rate, seed, stream, offset, log, stat, distribution, queue)
    class(gammad_client), intent(in) :: self
    type(gammad_summary), intent(out) :: summary
    integer(c_int64_t), intent(in) :: count
    class(*), intent(in), optional :: shape, scale, rate
    integer(c_int64_t), intent(in), optional :: seed, stream, offset
    logical, intent(in), optional :: log
    integer, intent(out), optional :: stat
    type(gammad_distribution), intent(in), optional :: distribution
    type(gammad_queue), intent(in), optional :: queue
    type(one_draw), target :: draw
    call begin(draw, shape, scale, rate, seed, stream, offset, log, distribution, queue)
    if (draw%code == gammad_ok) draw%code = c_moments(self%handle, draw%request, count, summary)
    call finish(draw, stat)
  end subroutine

  ! counts(0) is below the first edge, and counts(i) from edges(i) up to the next.
  subroutine histogram(self, counts, edges, count, seed, shape, scale, rate, stream, offset, log, stat, distribution, queue)
    class(gammad_client), intent(in) :: self
    integer(c_int64_t), allocatable, intent(out) :: counts(:)
    real(c_double), intent(in) :: edges(:)
    integer(c_int64_t), intent(in) :: count, seed
    class(*), intent(in), optional :: shape, scale, rate
    integer(c_int64_t), intent(in), optional :: stream, offset
    logical, intent(in), optional :: log
    integer, intent(out), optional :: stat
    type(gammad_distribution), intent(in), optional :: distribution
    type(gammad_queue), intent(in), optional :: queue
    type(one_draw), target :: draw
    allocate (counts(0:size(edges)))
    call begin(draw, shape, scale, rate, seed, stream, offset, log, distribution, queue)
    if (draw%code == gammad_ok) &
      draw%code = c_histogram(self%handle, draw%request, count, edges, size(edges, kind=c_size_t), counts)
    call finish(draw, stat)
  end subroutine

  ! The exact quantile and expected shortfall of `count` samples, at each probability.
  subroutine quantiles(self, values, shortfalls, probabilities, count, seed, shape, scale, rate, stream, offset, log, stat, &
                       distribution, queue)
    class(gammad_client), intent(in) :: self
    real(c_double), allocatable, intent(out) :: values(:), shortfalls(:)
    real(c_double), intent(in) :: probabilities(:)
    integer(c_int64_t), intent(in) :: count, seed
    class(*), intent(in), optional :: shape, scale, rate
    integer(c_int64_t), intent(in), optional :: stream, offset
    logical, intent(in), optional :: log
    integer, intent(out), optional :: stat
    type(gammad_distribution), intent(in), optional :: distribution
    type(gammad_queue), intent(in), optional :: queue
    type(one_draw), target :: draw
    allocate (values(size(probabilities)), shortfalls(size(probabilities)))
    call begin(draw, shape, scale, rate, seed, stream, offset, log, distribution, queue)
    if (draw%code == gammad_ok) draw%code = c_quantiles(self%handle, draw%request, count, probabilities, &
                                                        size(probabilities, kind=c_size_t), values, shortfalls)
    call finish(draw, stat)
  end subroutine

  ! A generator with no daemon. Two with one seed and stream use the same random bits,
  ! even for different parameters, so share one, or spawn.
  subroutine default_rng(self, seed, stream, stat)
    class(gammad_generator), intent(inout) :: self
    integer(c_int64_t), intent(in) :: seed
    integer(c_int64_t), intent(in), optional :: stream
    integer, intent(out), optional :: stat
    integer(c_int64_t) :: chosen
    chosen = 0
    if (present(stream)) chosen = stream
    call self%free()
    call report(c_default_rng(seed, chosen, self%handle), stat)
  end subroutine

  ! Makes each of `children` independent of this generator and of the others.
  subroutine spawn(self, children, stat)
    class(gammad_generator), intent(in) :: self
    type(gammad_generator), intent(inout) :: children(:)
    integer, intent(out), optional :: stat
    type(c_ptr), allocatable :: handles(:)
    integer :: i
    allocate (handles(size(children) + 1))
    handles = c_null_ptr
    call report(c_generator_spawn(self%handle, size(children, kind=c_size_t), handles), stat)
    do i = 1, size(children)
      call children(i)%free()
      children(i)%handle = handles(i)
    end do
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

  subroutine restore_own(self, saved, stat)
    class(gammad_generator), intent(inout) :: self
    character(*), intent(in) :: saved
    integer, intent(out), optional :: stat
    call self%free()
    call report(c_restore_rng(saved//c_null_char, self%handle), stat)
  end subroutine

  subroutine restore_served(self, client, saved, stat)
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

  subroutine draw_f64(self, out, shape, scale, rate, stat, distribution)
    class(gammad_generator), intent(in) :: self
    real(c_double), intent(out) :: out
    class(*), intent(in), optional :: shape, scale, rate
    integer, intent(out), optional :: stat
    type(gammad_distribution), intent(in), optional :: distribution
    real(c_double) :: one(1)
    if (present(distribution) .or. .not. present(shape) .or. (present(scale) .and. present(rate))) then
      call self%draw(one, shape, scale, rate, stat=stat, distribution=distribution)
      out = one(1)
    else if (present(rate)) then
      call report(c_next_with_rate(self%handle, number(shape), number(rate), out), stat)
    else if (present(scale)) then
      call report(c_next_with_scale(self%handle, number(shape), number(scale), out), stat)
    else
      call report(c_next_with_scale(self%handle, number(shape), 1.0_c_double, out), stat)
    end if
  end subroutine

  subroutine draw_f32(self, out, shape, scale, rate, stat, distribution)
    class(gammad_generator), intent(in) :: self
    real(c_float), intent(out) :: out
    class(*), intent(in), optional :: shape, scale, rate
    integer, intent(out), optional :: stat
    type(gammad_distribution), intent(in), optional :: distribution
    real(c_float) :: one(1)
    call self%draw(one, shape, scale, rate, stat=stat, distribution=distribution)
    out = one(1)
  end subroutine

  subroutine draw_i64(self, out, distribution, stat)
    class(gammad_generator), intent(in) :: self
    integer(c_int64_t), intent(out) :: out
    type(gammad_distribution), intent(in) :: distribution
    integer, intent(out), optional :: stat
    integer(c_int64_t) :: one(1)
    call self%draw(one, stat=stat, distribution=distribution)
    out = one(1)
  end subroutine

  include 'family.inc'
  include 'rank_procedures.inc'

end module
