! checkpoint FILE
! Draws three values one at a time and three as an array, going on from the position in
! FILE if there is one, and saves the new position there.
program checkpoint
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use gammad
  implicit none
  type(gammad_client) :: client
  type(gammad_generator) :: generator
  character(4096) :: path
  character(128) :: saved
  real(real64) :: x(6)
  integer :: i, file
  logical :: restarted

  call get_command_argument(1, path)
  call client%connect()
  inquire (file=path, exist=restarted)
  open (newunit=file, file=path)
  if (restarted) then
    read (file, '(a)') saved
    call generator%restore(client, saved)
  else
    call generator%start(client, seed=42_int64, stream=7_int64)
  end if

  do i = 1, 3
    call generator%draw(x(i), shape=0.5_real64*i, rate=3.0_real64)
  end do
  call generator%draw(x(4:), shapes=[0.5_real64, 1.0_real64, 1.5_real64], rate=3.0_real64)
  print '(es25.17e3)', x

  rewind (file)
  write (file, '(a)') generator%position()
  close (file)
  call generator%free()
  call client%disconnect()
end program
