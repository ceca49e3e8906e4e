"""Found formulas as things that travel: saved features, added columns, SQL and Python."""

from corrviz.export.features import FeatureSet, load_features

__all__ = ["FeatureSet", "load_features"]
