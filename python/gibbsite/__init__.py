"""Boltzmann machines in scikit-learn's style. The gibbsite C library does all the work."""

from . import _threads  # noqa: F401
from ._bernoulli import BernoulliRBM
from ._classifiers import DBNClassifier, RBMClassifier
from ._conditional import ConditionalRBM
from ._energy import EnergyModel
from ._files import import_arrays, info, load, read, write
from ._library import library as _c
from ._machines import DBM, DBN, Autoencoder, BoltzmannMachine, ConvolutionalRBM, SparseCoding
from ._messages import GibbsiteWarning
from ._outliers import RBMOutlierDetector
from ._patches import PatchModel
from ._plots import plot_filters, plot_history, plot_samples
from ._ratings import RatingsRBM
from ._rbm import RBM, RBMImputer
from ._regressor import RBMRegressor
from ._topics import TopicRBM
from ._words import WordRBM

__version__: str = _c.gbs_version().decode()

__all__ = [
    "DBM",
    "DBN",
    "RBM",
    "Autoencoder",
    "BernoulliRBM",
    "BoltzmannMachine",
    "ConditionalRBM",
    "ConvolutionalRBM",
    "DBNClassifier",
    "EnergyModel",
    "GibbsiteWarning",
    "PatchModel",
    "RBMClassifier",
    "RBMImputer",
    "RBMOutlierDetector",
    "RBMRegressor",
    "RatingsRBM",
    "SparseCoding",
    "TopicRBM",
    "WordRBM",
    "import_arrays",
    "info",
    "load",
    "plot_filters",
    "plot_history",
    "plot_samples",
    "read",
    "write",
]
