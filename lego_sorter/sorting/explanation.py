"""Words for what decided a grouping."""

from collections.abc import Mapping, Sequence
from typing import Literal

# linkage: each kind has a bin. nearest: so had each until a later one found none free.
Decider = Literal["", "linkage", "nearest", "k-means", "ward"]

DOUBTFUL = "This grouping is doubtful: another would fit nearly as well."
SLIGHT = 0.02  # a feature with less than this share of the weight is not said to have decided
DECIDERS = {
    "linkage": "linkage, since the kinds fit the bins; they differ in ",
    "nearest": "linkage, and by the nearest group once no bin was free; the kinds differ in ",
    "k-means": "K-means, which weighed ",
    "ward": "Ward's clustering of what the model saw; the objects differ in ",
}


def deciding_features(features: Sequence[str], weights: Sequence[float]) -> str:
    """Such as "length 55%, green-red 41%", the heaviest first."""
    ranked = sorted(zip(features, weights, strict=True), key=lambda pair: -pair[1])
    return ", ".join(f"{name} {weight:.0%}" for name, weight in ranked if weight >= SLIGHT)


def explanation(decided_by: Decider, weights: Mapping[str, float]) -> str:
    """What decided a grouping, to follow "by". Empty if there was nothing to decide."""
    if not decided_by:
        return ""
    return DECIDERS[decided_by] + deciding_features(list(weights), list(weights.values()))
