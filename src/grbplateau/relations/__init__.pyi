from .comparisons import compare_relations
from .cuts import Cuts
from .declarations import Measurement, Relation, Variable
from .fitting import fit_relation
from .result import RelationFit

__all__ = [
    "Cuts",
    "Measurement",
    "Relation",
    "RelationFit",
    "Variable",
    "compare_relations",
    "fit_relation",
]
