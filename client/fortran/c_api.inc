! The C API, as gammad.h declares it. Part of gammad.f90.
interface
  type(c_ptr) function c_error_message() bind(c, name='gammad_fortran_error_message')
    import
  end function
  integer(c_int) function c_connect(server, flags, client) bind(c, name='gammad_connect')
    import
    character(kind=c_char), intent(in) :: server(*)
    integer(c_int), value :: flags
    type(c_ptr), intent(inout) :: client
  end function
  subroutine c_disconnect(client) bind(c, name='gammad_disconnect')
    import
    type(c_ptr), value :: client
  end subroutine
  type(c_ptr) function c_request_new() bind(c, name='gammad_request_new')
    import
  end function
  integer(c_int) function c_set_distribution(request, name) bind(c, name='gammad_set_distribution')
    import
    type(c_ptr), value :: request
    character(kind=c_char), intent(in) :: name(*)
  end function
  integer(c_int) function c_set_parameter(request, name, number) bind(c, name='gammad_set_parameter')
    import
    type(c_ptr), value :: request
    character(kind=c_char), intent(in) :: name(*)
    real(c_double), value :: number
  end function
  subroutine c_request_free(request) bind(c, name='gammad_request_free')
    import
    type(c_ptr), value :: request
  end subroutine
  integer(c_int) function c_fill(client, request, out, count, seed) bind(c, name='gammad_fill')
    import
    type(c_ptr), value :: client, request, out, seed
    integer(c_int64_t), value :: count
  end function
  integer(c_int) function c_moments(client, request, count, summary) bind(c, name='gammad_moments')
    import
    type(c_ptr), value :: client, request
    integer(c_int64_t), value :: count
    type(gammad_summary), intent(out) :: summary
  end function
  integer(c_int) function c_histogram(client, request, count, edges, edge_count, counts) bind(c, name='gammad_histogram')
    import
    type(c_ptr), value :: client, request
    integer(c_int64_t), value :: count
    real(c_double), intent(in) :: edges(*)
    integer(c_size_t), value :: edge_count
    integer(c_int64_t), intent(out) :: counts(*)
  end function
  integer(c_int) function c_quantiles(client, request, count, probabilities, probability_count, values, shortfalls) &
    bind(c, name='gammad_quantiles')
    import
    type(c_ptr), value :: client, request
    integer(c_int64_t), value :: count
    real(c_double), intent(in) :: probabilities(*)
    integer(c_size_t), value :: probability_count
    real(c_double), intent(out) :: values(*), shortfalls(*)
  end function
  integer(c_int) function c_evaluate(request, out, count) bind(c, name='gammad_evaluate')
    import
    type(c_ptr), value :: request, out
    integer(c_int64_t), value :: count
  end function
  subroutine c_set_row(request, width, component) bind(c, name='gammad_set_row')
    import
    type(c_ptr), value :: request
    integer(c_int), value :: width
    integer(c_int64_t), value :: component
  end subroutine
  integer(c_int) function c_refuse(message) bind(c, name='gammad_fortran_refuse')
    import
    character(kind=c_char), intent(in) :: message(*)
  end function
  integer(c_int) function c_generator_new(client, seed, stream, generator) bind(c, name='gammad_generator_new')
    import
    type(c_ptr), value :: client
    integer(c_int64_t), value :: seed, stream
    type(c_ptr), intent(inout) :: generator
  end function
  subroutine c_generator_free(generator) bind(c, name='gammad_generator_free')
    import
    type(c_ptr), value :: generator
  end subroutine
  integer(c_int) function c_generator_fill(generator, request, out, count) bind(c, name='gammad_generator_fill')
    import
    type(c_ptr), value :: generator, request, out
    integer(c_int64_t), value :: count
  end function
  integer(c_int) function c_generator_save(generator, position) bind(c, name='gammad_generator_save')
    import
    type(c_ptr), value :: generator
    character(kind=c_char), intent(out) :: position(*)
  end function
  integer(c_int) function c_generator_restore(client, position, generator) bind(c, name='gammad_generator_restore')
    import
    type(c_ptr), value :: client
    character(kind=c_char), intent(in) :: position(*)
    type(c_ptr), intent(inout) :: generator
  end function
  integer(c_size_t) function c_strlen(text) bind(c, name='strlen')
    import
    type(c_ptr), value :: text
  end function
  subroutine c_set_seed(request, value) bind(c, name='gammad_set_seed')
    import
    type(c_ptr), value :: request
    integer(c_int64_t), value :: value
  end subroutine
  subroutine c_set_stream(request, value) bind(c, name='gammad_set_stream')
    import
    type(c_ptr), value :: request
    integer(c_int64_t), value :: value
  end subroutine
  subroutine c_set_offset(request, value) bind(c, name='gammad_set_offset')
    import
    type(c_ptr), value :: request
    integer(c_int64_t), value :: value
  end subroutine
  subroutine c_set_dtype(request, value) bind(c, name='gammad_set_dtype')
    import
    type(c_ptr), value :: request
    integer(c_int), value :: value
  end subroutine
  subroutine c_set_log(request, value) bind(c, name='gammad_set_log')
    import
    type(c_ptr), value :: request
    integer(c_int), value :: value
  end subroutine
  integer(c_int) function c_next_with_scale(generator, shape, second, sample) bind(c, name='gammad_next_with_scale')
    import
    type(c_ptr), value :: generator
    real(c_double), value :: shape, second
    real(c_double), intent(out) :: sample
  end function
  integer(c_int) function c_next_with_rate(generator, shape, second, sample) bind(c, name='gammad_next_with_rate')
    import
    type(c_ptr), value :: generator
    real(c_double), value :: shape, second
    real(c_double), intent(out) :: sample
  end function
  integer(c_int) function c_set_parameter_array(request, name, values, count) bind(c, name='gammad_set_parameter_array')
    import
    type(c_ptr), value :: request, values
    character(kind=c_char), intent(in) :: name(*)
    integer(c_size_t), value :: count
  end function
  integer(c_int) function c_set_parameter_view(request, name, values, dtype, rank, extents, strides) &
    bind(c, name='gammad_set_parameter_view')
    import
    type(c_ptr), value :: request, values, strides
    character(kind=c_char), intent(in) :: name(*)
    integer(c_int), value :: dtype, rank
    integer(c_int64_t), intent(in) :: extents(*)
  end function
  integer(c_int) function c_set_dimensions(request, rank, extents) bind(c, name='gammad_set_dimensions')
    import
    type(c_ptr), value :: request
    integer(c_int), value :: rank
    integer(c_int64_t), intent(in) :: extents(*)
  end function
  subroutine c_set_queue(request, queue) bind(c, name='gammad_set_queue')
    import
    type(c_ptr), value :: request
    type(c_queue), intent(in) :: queue
  end subroutine
  subroutine c_set_checked(request, checked) bind(c, name='gammad_set_checked')
    import
    type(c_ptr), value :: request
    integer(c_int), value :: checked
  end subroutine
  subroutine c_set_device_seed(request, address) bind(c, name='gammad_set_device_seed')
    import
    type(c_ptr), value :: request, address
  end subroutine
  subroutine c_set_device_offset(request, address) bind(c, name='gammad_set_device_offset')
    import
    type(c_ptr), value :: request, address
  end subroutine
  integer(c_int) function c_prepare(queue, name) bind(c, name='gammad_prepare')
    import
    type(c_queue), intent(in) :: queue
    character(kind=c_char), intent(in) :: name(*)
  end function
  integer(c_int) function c_release(queue) bind(c, name='gammad_release')
    import
    type(c_queue), intent(in) :: queue
  end function
  integer(c_int) function c_default_rng(seed, stream, generator) bind(c, name='gammad_default_rng')
    import
    integer(c_int64_t), value :: seed, stream
    type(c_ptr), intent(inout) :: generator
  end function
  integer(c_int) function c_restore_rng(position, generator) bind(c, name='gammad_restore_rng')
    import
    character(kind=c_char), intent(in) :: position(*)
    type(c_ptr), intent(inout) :: generator
  end function
  integer(c_int) function c_generator_spawn(generator, count, children) bind(c, name='gammad_generator_spawn')
    import
    type(c_ptr), value :: generator
    integer(c_size_t), value :: count
    type(c_ptr), intent(inout) :: children(*)
  end function
  subroutine gammad_set_num_threads(threads) bind(c, name='gammad_set_num_threads')
    import
    integer(c_int), value :: threads
  end subroutine
end interface
