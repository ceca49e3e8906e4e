from .additive import FormulaClassifier as FormulaClassifier
from .additive import FormulaRegressor as FormulaRegressor
from .boosted import BoostedFormulaClassifier as BoostedFormulaClassifier
from .saved import load_model as load_model
from .spectral import FourierClassifier as FourierClassifier
from .spectral import LowDegreeClassifier as LowDegreeClassifier
from .transformer import CorrelationFeatures as CorrelationFeatures
