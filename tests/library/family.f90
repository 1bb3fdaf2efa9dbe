! The other distributions, the tails and quantiles, from Fortran.
program family
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use gammad
  implicit none
  real(real64), parameter :: alpha(3) = [0.5_real64, 2.0_real64, 1.0_real64]
  type(gammad_client) :: client
  type(gammad_generator) :: rng
  real(real64) :: x(2), rows(3, 2), one
  real(real64), allocatable :: values(:), shortfalls(:)
  integer(int64) :: counts(2)
  integer :: stat

  call client%connect()
  call rng%start(client, 42_int64, 0_int64)
  call rng%draw(x, distribution=gammad_beta(2, 0.5_real64))
  print '(es25.17e3)', x
  call rng%draw(counts, distribution=gammad_poisson(1e17_real64))
  print '(i0)', counts
  call rng%draw(rows, distribution=gammad_dirichlet(alpha))
  print '(es25.17e3)', rows
  call rng%draw(x, distribution=gammad_dirichlet(alpha, component=1), log=.true.)
  print '(es25.17e3)', x
  call rng%draw(x, distribution=gammad_truncated_gamma(2, low=1, high=3, rate=4))
  print '(es25.17e3)', x
  call gammad_evaluate(one, gammad_gamma_quantile(0.25_real64, 3, rate=2, upper=.true.))
  print '(es25.17e3)', one
  call client%quantiles(values, shortfalls, [0.9_real64], 5000_int64, 7_int64, distribution=gammad_standard_t(4))
  print '(es25.17e3)', values, shortfalls
  call rng%draw(x, distribution=gammad_dirichlet(alpha), stat=stat)
  print '(i0,1x,a)', stat, gammad_error_message()
  call rng%free()
  call client%disconnect()
end program
