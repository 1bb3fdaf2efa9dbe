// All of gammad's C++ library.
#include "gammad/family.h"
#include "gammad/generator.h"
#include "gammad/model.h"
#include "gammad/rng.h"
#include "gammad/sampler.h"
#include "gammad/sequence.h"
#include "gammad/special.h"
