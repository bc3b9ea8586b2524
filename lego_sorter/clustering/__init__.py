"""Scikit-learn estimators for gap-ratio weighted K-means and D-IMPACT. See docs/clustering.md."""

from lego_sorter.clustering.d_impact import DImpact
from lego_sorter.clustering.weighted_kmeans import WeightedKMeans

__all__ = ["DImpact", "WeightedKMeans"]
