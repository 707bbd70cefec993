"""Boltzmann machines in scikit-learn's style. The gibbsite C library does all the work."""

from ._bernoulli import BernoulliRBM
from ._call import GibbsiteWarning
from ._files import import_arrays, info, load, read, write
from ._library import library as _c
from ._plots import plot_filters, plot_history, plot_samples
from ._rbm import RBM, RBMImputer

__version__: str = _c.gbs_version().decode()

__all__ = [
    "RBM",
    "BernoulliRBM",
    "GibbsiteWarning",
    "RBMImputer",
    "import_arrays",
    "info",
    "load",
    "plot_filters",
    "plot_history",
    "plot_samples",
    "read",
    "write",
]
