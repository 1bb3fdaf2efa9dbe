! The calls of the Fortran module that its example does not make.
program calls
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  use gammad
  implicit none
  real(real64), parameter :: a = 2, t = 3
  integer(int64), parameter :: n = 100000, seed = -1, offset = 5
  type(gammad_client) :: client
  type(gammad_generator) :: generator
  type(gammad_summary) :: summary
  real(real64), allocatable :: x(:)
  real(real32), allocatable :: y(:)
  integer(int64), allocatable :: counts(:)
  integer :: stat

  allocate (x(2*n), y(n))
  call client%connect()
  call client%fill(x(2::2), seed, shape=a, scale=t, offset=offset)
  print '(es25.17e3)', x(2*n)
  x = t
  call client%fill(y, seed, shape=a, scales=x(::2), offset=offset)
  print '(es25.17e3)', real(y(n), real64)
  call client%moments(summary, n, shape=a, scale=t, seed=seed, offset=offset)
  print '(es25.17e3)', summary%mean
  call client%histogram(counts, [1.0_real64, 9.0_real64], n, seed, shape=a, scale=t, offset=offset)
  print '(3(i0,1x))', counts

  call generator%start(client, seed, 0_int64)
  call generator%draw(x(:2), shape=a, rates=[t, -1.0_real64], stat=stat)
  print '(i0,1x,a)', stat, gammad_error_message()
  call generator%draw(x(1), shape=a, scale=t, rate=t, stat=stat)
  print '(i0,1x,a)', stat, gammad_error_message()
  call generator%free()
  call client%disconnect()
end program
