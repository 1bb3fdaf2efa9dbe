! A function for each distribution, and for each function of docs/tails.md. Give scales
! and rates by keyword. Leave out a parameter that is an array, and `set` it afterwards.
! Part of gammad.f90.

function gammad_exponential(scale, rate) result(made)
  class(*), intent(in), optional :: scale, rate
  type(gammad_distribution) :: made
  made%name = 'exponential'
  if (present(scale)) call made%set('scale', scale)
  if (present(rate)) call made%set('rate', rate)
end function

function gammad_chisquare(df) result(made)
  class(*), intent(in), optional :: df
  type(gammad_distribution) :: made
  made%name = 'chisquare'
  if (present(df)) call made%set('df', df)
end function

function gammad_inverse_gamma(shape, scale) result(made)
  class(*), intent(in), optional :: shape, scale
  type(gammad_distribution) :: made
  made%name = 'inverse_gamma'
  if (present(shape)) call made%set('shape', shape)
  if (present(scale)) call made%set('scale', scale)
end function

function gammad_beta(a, b) result(made)
  class(*), intent(in), optional :: a, b
  type(gammad_distribution) :: made
  made%name = 'beta'
  if (present(a)) call made%set('a', a)
  if (present(b)) call made%set('b', b)
end function

function gammad_standard_t(df) result(made)
  class(*), intent(in), optional :: df
  type(gammad_distribution) :: made
  made%name = 'standard_t'
  if (present(df)) call made%set('df', df)
end function

function gammad_f(dfnum, dfden) result(made)
  class(*), intent(in), optional :: dfnum, dfden
  type(gammad_distribution) :: made
  made%name = 'f'
  if (present(dfnum)) call made%set('dfnum', dfnum)
  if (present(dfden)) call made%set('dfden', dfden)
end function

function gammad_normal(loc, scale) result(made)
  class(*), intent(in), optional :: loc, scale
  type(gammad_distribution) :: made
  made%name = 'normal'
  if (present(loc)) call made%set('loc', loc)
  if (present(scale)) call made%set('scale', scale)
end function

function gammad_uniform(low, high) result(made)
  class(*), intent(in), optional :: low, high
  type(gammad_distribution) :: made
  made%name = 'uniform'
  if (present(low)) call made%set('low', low)
  if (present(high)) call made%set('high', high)
end function

function gammad_poisson(lam) result(made)
  class(*), intent(in), optional :: lam
  type(gammad_distribution) :: made
  made%name = 'poisson'
  if (present(lam)) call made%set('lam', lam)
end function

function gammad_negative_binomial(n, p) result(made)
  class(*), intent(in), optional :: n, p
  type(gammad_distribution) :: made
  made%name = 'negative_binomial'
  if (present(n)) call made%set('n', n)
  if (present(p)) call made%set('p', p)
end function

function gammad_noncentral_chisquare(df, nonc) result(made)
  class(*), intent(in), optional :: df, nonc
  type(gammad_distribution) :: made
  made%name = 'noncentral_chisquare'
  if (present(df)) call made%set('df', df)
  if (present(nonc)) call made%set('nonc', nonc)
end function

function gammad_compound_poisson_gamma(lam, shape, scale, rate) result(made)
  class(*), intent(in), optional :: lam, shape, scale, rate
  type(gammad_distribution) :: made
  made%name = 'compound_poisson_gamma'
  if (present(lam)) call made%set('lam', lam)
  if (present(shape)) call made%set('shape', shape)
  if (present(scale)) call made%set('scale', scale)
  if (present(rate)) call made%set('rate', rate)
end function

function gammad_truncated_gamma(shape, low, high, scale, rate) result(made)
  class(*), intent(in), optional :: shape, low, high, scale, rate
  type(gammad_distribution) :: made
  made%name = 'truncated_gamma'
  if (present(shape)) call made%set('shape', shape)
  if (present(low)) call made%set('low', low)
  if (present(high)) call made%set('high', high)
  if (present(scale)) call made%set('scale', scale)
  if (present(rate)) call made%set('rate', rate)
end function

function gammad_gamma_cdf(x, shape, scale, rate, upper) result(made)
  class(*), intent(in), optional :: x, shape, scale, rate
  logical, intent(in), optional :: upper
  type(gammad_distribution) :: made
  made%name = 'gamma_cdf'
  if (present(x)) call made%set('x', x)
  if (present(shape)) call made%set('shape', shape)
  if (present(scale)) call made%set('scale', scale)
  if (present(rate)) call made%set('rate', rate)
  if (present(upper)) call made%set('upper', merge(1, 0, upper))
end function

function gammad_gamma_quantile(p, shape, scale, rate, upper) result(made)
  class(*), intent(in), optional :: p, shape, scale, rate
  logical, intent(in), optional :: upper
  type(gammad_distribution) :: made
  made%name = 'gamma_quantile'
  if (present(p)) call made%set('p', p)
  if (present(shape)) call made%set('shape', shape)
  if (present(scale)) call made%set('scale', scale)
  if (present(rate)) call made%set('rate', rate)
  if (present(upper)) call made%set('upper', merge(1, 0, upper))
end function

function gammad_gamma_shape_gradient(x, shape, scale, rate) result(made)
  class(*), intent(in), optional :: x, shape, scale, rate
  type(gammad_distribution) :: made
  made%name = 'gamma_shape_gradient'
  if (present(x)) call made%set('x', x)
  if (present(shape)) call made%set('shape', shape)
  if (present(scale)) call made%set('scale', scale)
  if (present(rate)) call made%set('rate', rate)
end function

function gammad_dirichlet_gradient(log_gamma, log_rest, alpha, log_other) result(made)
  class(*), intent(in), optional :: log_gamma, log_rest, alpha, log_other
  type(gammad_distribution) :: made
  made%name = 'dirichlet_gradient'
  if (present(log_gamma)) call made%set('log_gamma', log_gamma)
  if (present(log_rest)) call made%set('log_rest', log_rest)
  if (present(alpha)) call made%set('alpha', alpha)
  if (present(log_other)) call made%set('log_other', log_other)
end function

! Each column of the result is a sample. With `component`, from 1, only that one is
! delivered. To give each column its own concentrations, give `width` and set 'alpha'.
function gammad_dirichlet(alpha, width, component) result(made)
  real(c_double), intent(in), optional :: alpha(:)
  integer, intent(in), optional :: width, component
  type(gammad_distribution) :: made
  made%name = 'dirichlet'
  if (present(alpha)) made%row = alpha
  if (present(alpha)) made%width = size(alpha)
  if (present(width)) made%width = width
  if (present(component)) made%component = merge(component, huge(component), component > 0)
end function

! A bad argument gives NaN.
subroutine evaluate_many(out, function, log, stat, queue)
  real(c_double), intent(out), contiguous, target :: out(:)
  type(gammad_distribution), intent(in) :: function
  logical, intent(in), optional :: log
  integer, intent(out), optional :: stat
  type(gammad_queue), intent(in), optional :: queue
  type(one_draw), target :: draw
  call begin(draw, log=log, distribution=function, queue=queue)
  if (draw%code == gammad_ok) draw%code = c_evaluate(draw%request, c_loc(out), size(out, kind=c_int64_t))
  call finish(draw, stat)
end subroutine

subroutine evaluate_one(out, function, log, stat)
  real(c_double), intent(out) :: out
  type(gammad_distribution), intent(in) :: function
  logical, intent(in), optional :: log
  integer, intent(out), optional :: stat
  real(c_double) :: one(1)
  call evaluate_many(one, function, log, stat)
  out = one(1)
end subroutine
