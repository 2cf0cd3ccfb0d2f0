"""Relations between bursts' quantities: their declarations, one likelihood, and its selection."""

from grbplateau.relations.comparisons import compare_relations
from grbplateau.relations.cuts import Cuts
from grbplateau.relations.declarations import Measurement, Relation, Variable
from grbplateau.relations.fitting import fit_relation
from grbplateau.relations.result import RelationFit

__all__ = [
    "Cuts",
    "Measurement",
    "Relation",
    "RelationFit",
    "Variable",
    "compare_relations",
    "fit_relation",
]
