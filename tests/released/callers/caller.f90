! Uses every public name of the released Fortran module, and prints the results exactly.
! Each procedure gets all its arguments once by keyword and once by position, so this
! stops compiling, or prints something else, if one is renamed, moved or given a new type.
program caller
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  use gammad, only: gammad_client, gammad_generator, gammad_summary, gammad_error_message, gammad_ok, &
                    gammad_data_loss, gammad_bad_input, gammad_unavailable, gammad_no_memory
  implicit none
  type(gammad_client) :: client
  type(gammad_generator) :: generator
  type(gammad_summary) :: summary
  integer(int64), parameter :: seed = 42, stream = 7, offset = 9, count = 100000
  real(real64), parameter :: shape = 0.75, scale = 2, rate = 5, edges(3) = [-1, 0, 1]
  real(real64), parameter :: shapes(3) = [0.5, 1.5, 2.5], others(3) = [3, 4, 6]
  ! An argument that is not allocated counts as absent, which lets a call skip a position.
  real(real64), allocatable :: none, nones(:)
  integer(int64), allocatable :: counts(:)
  real(real64) :: x(3), one
  real(real32) :: y(3)
  character(256) :: server
  character(:), allocatable :: saved
  integer :: stat

  print *, gammad_ok, gammad_data_loss, gammad_bad_input, gammad_unavailable, gammad_no_memory
  call get_environment_variable('GAMMAD_SERVER', server)
  call client%connect(server=server, fallback=.false., stat=stat)
  print *, stat
  call client%connect(server, .false., stat)
  print *, stat

  call client%fill(out=x, seed=seed, shape=shape, scale=scale, rate=none, shapes=nones, scales=nones, rates=nones, &
                   stream=stream, offset=offset, log=.true., stat=stat)
  call client%fill(out=y, seed=seed, shape=shape, scale=scale, rate=none, shapes=nones, scales=nones, rates=nones, &
                   stream=stream, offset=offset, log=.true., stat=stat)
  print *, stat, x, y
  call client%fill(x, seed, shape, none, rate, nones, nones, nones, stream, offset, .true., stat)
  call client%fill(y, seed, shape, none, rate, nones, nones, nones, stream, offset, .true., stat)
  print *, stat, x, y
  call client%fill(x, seed, none, none, none, shapes, others, nones)
  call client%fill(y, seed, none, none, none, shapes, nones, others)
  print *, x, y

  call client%moments(summary=summary, count=count, shape=shape, scale=scale, rate=none, seed=seed, stream=stream, &
                      offset=offset, log=.true., stat=stat)
  print *, stat, summary%count, summary%seed, summary%zeros, summary%infinities, summary%mean, summary%variance, &
    summary%skewness, summary%excess_kurtosis, summary%min, summary%max
  call client%moments(summary, count, shape, none, rate, seed, stream, offset, .false., stat)
  print *, stat, summary

  call client%histogram(counts=counts, edges=edges, count=count, seed=seed, shape=shape, scale=scale, rate=none, &
                        stream=stream, offset=offset, log=.true., stat=stat)
  print *, stat, lbound(counts), counts
  call client%histogram(counts, edges, count, seed, shape, none, rate, stream, offset, .true., stat)
  print *, stat, counts

  call generator%start(client=client, seed=seed, stream=stream, stat=stat)
  call generator%draw(out=one, shape=shape, scale=scale, rate=none, stat=stat)
  call generator%draw(out=x, shape=none, scale=none, rate=none, shapes=shapes, scales=nones, rates=others, &
                      log=.true., stat=stat)
  saved = generator%position()
  call generator%restore(client=client, saved=saved, stat=stat)
  print *, stat, one, x, generator%position()
  call generator%start(client, seed, stream, stat)
  call generator%draw(one, shape, none, rate, stat)
  call generator%draw(x, shape, none, none, nones, others, nones, .false., stat)
  call generator%restore(client, saved, stat)
  print *, stat, one, x, generator%position()

  call generator%draw(one, -shape, stat=stat)
  print *, stat, len(gammad_error_message()) > 0
  call generator%free()
  call client%disconnect()
end program
