! A model with each kind of data and two results, from Fortran.
program model
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use gammad
  implicit none
  type(gammad_client) :: client
  type(gammad_generator) :: rng
  type(gammad_distribution) :: two
  type(gammad_summary) :: summary
  real(real64) :: rows(2, 3)
  real(real64), allocatable :: values(:), shortfalls(:), intervals(:, :)
  integer :: stat

  two = gammad_model([character(30) :: 'a = gamma(t[1, 0]) + c', 'b = a * w[2]', 'return a, b'])
  call two%set_data('c', 0.5)
  call two%set_data('w', [1, 2, 3])
  call two%set_data('t', reshape([1, 4, 2, 5, 3, 6], [2, 3]))
  call client%connect()
  call rng%default_rng(42_int64)
  call rng%draw(rows, distribution=two)
  call two%set_result('b')
  call client%moments(summary, 5000_int64, seed=7_int64, distribution=two)
  call client%quantiles(values, shortfalls, [0.9_real64], 5000_int64, 7_int64, distribution=two, intervals=intervals)
  print '(es25.17e3)', rows, summary%standard_error, values, shortfalls, intervals
  call two%set_data('w', [1, 2])
  call client%moments(summary, 5000_int64, seed=7_int64, distribution=two, stat=stat)
  print '(i0,1x,a)', stat, gammad_error_message()
  call rng%free()
  call client%disconnect()
end program
