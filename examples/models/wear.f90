! A simulation of a part that wears. At each step it asks the daemon how many more steps the part will last, given its
! wear so far. Each step's wear is gamma of shape 2, for which the mean of that time has a closed form.
program wear
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use gammad
  implicit none
  real(real64), parameter :: failure = 10, scale = 0.25_real64
  type(gammad_client) :: client
  type(gammad_generator) :: rng
  type(gammad_distribution) :: time_left
  type(gammad_summary) :: found
  real(real64) :: worn, more, margin, exact
  integer(int64) :: step

  time_left = gammad_model([character(40) :: &
                            'wear = worn', &
                            'for step in range(1, 100000):', &
                            '    wear += gamma(2, scale=scale)', &
                            '    if wear >= failure:', &
                            '        break', &
                            'return step'])
  call time_left%set_data('scale', scale)
  call time_left%set_data('failure', failure)
  call client%connect()
  call rng%default_rng(42_int64)

  worn = 0
  step = 0
  print '(a)', 'step  wear  steps left  standard error   exact'
  do while (worn < failure)
    step = step + 1
    call time_left%set_data('worn', worn)
    call client%moments(found, 100000_int64, distribution=time_left, seed=7_int64, stream=step)
    margin = (failure - worn)/scale
    exact = 0.75_real64 + margin/2 + exp(-2*margin)/4
    print '(i4, f6.2, f12.3, f16.3, f8.3)', step, worn, found%mean, found%standard_error, exact
    if (abs(found%mean - exact) > 5*found%standard_error + 1e-4_real64) error stop 'the time left is wrong'
    call rng%draw(more, shape=2, scale=scale)
    worn = worn + more
  end do
  call rng%free()
  call client%disconnect()
end program
