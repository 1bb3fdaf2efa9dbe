! Threads that share one generator, and calls with an argument missing or to spare.
program sharing
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use gammad
  implicit none
  integer, parameter :: n = 400000
  type(gammad_client) :: client
  type(gammad_generator) :: rng
  type(gammad_summary) :: summary
  real(real64), allocatable :: x(:)
  real(real64) :: two(2) = 2, rows(2, 3)
  integer :: i, turn, stat, unit

  allocate (x(n))
  call client%connect()
  open (newunit=unit, file='drawn', access='stream', status='replace')
  do turn = 1, 2
    if (turn == 1) call rng%start(client, 42_int64, 0_int64)
    if (turn == 2) call rng%default_rng(42_int64)
    !$omp parallel do num_threads(4) schedule(static, 1)
    do i = 1, n, 1000
      call draw_some(x(i:i + 999), mod(i, 7))
    end do
    write (unit) x
  end do
  close (unit)

  call rng%draw(x(1), stat=stat)
  call show()
  call rng%draw(x(:2), rate=2, stat=stat)
  call show()
  call client%moments(summary, 10_int64, stat=stat)
  call show()
  call rng%draw(x(:2), shape=1, shapes=two, stat=stat)
  call show()
  call rng%draw(x(:2), shape=1, scale=3, scales=two, stat=stat)
  call show()
  call rng%draw(x(:2), shapes=two, distribution=gammad_inverse_gamma(3), stat=stat)
  call show()
  call rng%draw(x(1), shape=1, distribution=gammad_beta(1, 2), stat=stat)
  call show()
  call rng%draw(rows, distribution=gammad_dirichlet(two, width=3), stat=stat)
  call show()
  print '(a)', rng%position()

contains

  subroutine draw_some(out, way)
    real(real64), intent(out) :: out(:)
    integer, intent(in) :: way
    integer :: k
    if (way == 0) then
      call rng%draw(out, shape=2.5)
      return
    end if
    do k = 1, size(out)
      call rng%draw(out(k), shape=2.5)
    end do
  end subroutine

  subroutine show()
    print '(i0,1x,a)', stat, gammad_error_message()
  end subroutine
end program
