! As the loops of compiled.cc, for its first four functions.
integer(c_int) function in_fortran(function, each, size, repeats, a, out) bind(c)
  use, intrinsic :: iso_c_binding
  use gammad
  implicit none
  integer(c_int64_t), value :: function, each, size, repeats
  real(c_double), intent(in), target :: a(size)
  real(c_double), intent(out) :: out(size)
  real(c_double), parameter :: two = 2
  type(gammad_generator) :: rng
  type(gammad_distribution) :: made
  integer(c_int64_t) :: i

  call gammad_set_num_threads(1)
  call rng%default_rng(1_c_int64_t)
  select case (function)
  case (1)
    made = gammad_beta(b=two)
    call give('a')
  case (2)
    made = gammad_normal(scale=two)
    call give('loc')
  case (3)
    made = gammad_poisson()
    call give('lam')
  end select
  do i = 1, repeats
    if (function /= 0) then
      call rng%draw(out, distribution=made)
    else if (each /= 0) then
      call rng%draw(out, shapes=a, scale=two)
    else if (size == 1) then
      call rng%draw(out(1), shape=a(1), scale=two)
    else
      call rng%draw(out, shape=a(1), scale=two)
    end if
  end do
  call rng%free()
  in_fortran = 0
contains
  subroutine give(name)
    character(*), intent(in) :: name
    if (each /= 0) call made%set(name, a)
    if (each == 0) call made%set(name, a(1))
  end subroutine
end function
