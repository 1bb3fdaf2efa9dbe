"""Makes our classes Pyro's too, in a process that has imported Pyro.

To be callable is not enough: a plate broadcasts only a subclass of Pyro's own, and
passes over anything else in silence. gammad never imports Pyro, which changes PyTorch
as it loads and works with only some of its versions.
"""

import sys

from torch.compiler import is_compiling


def join_pyro(ours: type) -> None:
    """Puts Pyro's class of the same name between ours and PyTorch's."""
    if is_compiling():
        return
    theirs = getattr(sys.modules.get("pyro.distributions"), ours.__name__, None)
    if theirs is not None and ours.__bases__ != (theirs,):
        ours.__bases__ = (theirs,)
