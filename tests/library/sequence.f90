! Samples by their indices, and counts of trials, from Fortran.
program by_index
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use gammad
  implicit none
  integer(int64), parameter :: ids(3) = [900_int64, 3_int64, 2_int64**40]
  real(real64), parameter :: shapes(3) = [0.5d0, 0d0, 7d0], rates(3) = 3
  type(gammad_sequence) :: sequence
  type(gammad_generator) :: rng
  real(real64) :: x(3), one(3), table(3, 1)
  integer(int64) :: count, counts(3), rows(3, 1)
  integer :: i, stat

  sequence = gammad_sequence(42_int64, stream=7_int64)
  x = sequence%gamma(ids, shapes, rate=3d0)
  print '(es25.17e3)', x
  ! The elemental function, and each that takes a list, give the same bits.
  do concurrent(i=1:3)
    one(i) = sequence%gamma(ids(i), shapes(i), rate=3d0)
  end do
  table = sequence%gamma(reshape(ids, [3, 1]), reshape(shapes, [3, 1]), scale=1/3d0)
  if (any(one /= x) .or. any(table(:, 1) /= x)) error stop 1
  if (any(sequence%gamma(ids, shapes, rate=rates) /= x)) error stop 2
  if (any(sequence%gamma(ids, shapes, scale=1/rates) /= x)) error stop 3
  if (any(sequence%gamma(ids(3:1:-2), shapes(3:1:-2), rate=3d0) /= x(3:1:-2))) error stop 4
  print '(es25.17e3)', sequence%beta(ids, 2d0, 0.5d0, log=.true.)
  counts = sequence%binomial(ids, 1000_int64, 0.7d0)
  print '(i0)', counts
  if (sequence%binomial(ids(2), 1000_int64, 0.7d0) /= counts(2)) error stop 5
  if (sequence%binomial(ids(2), 2_int64**53 + 1, 0.7d0) /= -1) error stop 6
  if (any(sequence%binomial([900_int64, -1_int64], 1000_int64, 0.7d0) /= [counts(1), -1_int64])) error stop 7

  call rng%default_rng(42_int64, 7_int64)
  call rng%advance(900_int64)
  call rng%draw(count, distribution=gammad_binomial(1000, 0.7d0))
  call rng%draw(rows, distribution=gammad_multinomial(50, [0.25d0, 0.7d0, 0.05d0]))
  print '(i0)', count, rows

  print '(es25.17e3)', sequence%beta(0_int64, 2d0, -1d0), sequence%gamma(0_int64, 2d0, scale=1d0, rate=1d0)
  call rng%draw(count, distribution=gammad_binomial(2_int64**53 + 1, 0.7d0), stat=stat)
  print '(i0,1x,a)', stat, gammad_error_message()
  call rng%free()
end program
