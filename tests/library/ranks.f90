! A generator with no daemon, on arrays of several ranks and kinds.
program ranks
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  use gammad
  implicit none
  type(gammad_generator) :: rng, children(2)
  type(gammad_client) :: unconnected
  type(gammad_distribution) :: named
  type(gammad_summary) :: summary
  real(real64), target :: cube(2, 3, 2), shapes(4, 3, 1), flat(12), deep(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2)
  real(real32) :: table(2, 3), one, rates(2, 3)
  integer(int64), allocatable :: counts(:)
  integer :: i, stat

  shapes = reshape([(0.5_real64*i, i=1, 12)], shape(shapes))
  rates = reshape([(real(i, real32), i=1, 6)], shape(rates))
  call gammad_prepare(gammad_queue(), 'gamma')
  call rng%default_rng(42_int64)
  call rng%draw(cube, shapes=shapes(::2, :, :), scale=2)
  print '(*(es25.17e3))', cube
  call rng%draw(table, shape=2.5, rates=rates)
  call rng%draw(one, shape=2.5)
  print '(*(es25.17e3))', real(table, real64), real(one, real64)
  call pass_on(deep)
  print '(*(es25.17e3))', deep

  flat = 3
  named = gammad_named('gamma')
  call named%set('shape', flat)
  call named%set('rate', 2.0)
  call rng%spawn(children)
  call rng%restore(children(2)%position())
  call rng%draw(cube, distribution=named, queue=gammad_queue(threads=1))
  print '(*(es25.17e3))', cube

  call unconnected%moments(summary, 1000_int64, shape=2, seed=1_int64, queue=gammad_queue())
  print '(es25.17e3)', summary%mean
  rates(2, 2) = -1
  call rng%draw(table, shape=1, rates=rates, stat=stat)
  print '(a)', gammad_error_message()
  call rng%draw(table, shape=1, rates=transpose(rates), stat=stat)
  print '(a)', gammad_error_message()
  call unconnected%histogram(counts, [1.0_real64, 0.0_real64], 9_int64, 1_int64, shape=1, queue=gammad_queue(), stat=stat)
  print '(a)', gammad_error_message()

contains

  ! Arguments that are absent here stay absent.
  subroutine pass_on(out, scale, scales)
    real(real64), intent(out) :: out(:, :, :, :, :, :, :, :, :, :, :, :, :, :, :)
    real(real64), intent(in), optional :: scale, scales(:, :, :, :, :, :, :, :, :, :, :, :, :, :, :)
    call rng%draw(out, shape=1, scale=scale, scales=scales)
  end subroutine
end program
