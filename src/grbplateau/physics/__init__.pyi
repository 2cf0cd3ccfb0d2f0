from .assumptions import Assumptions
from .derived_quantities import derive_physics
from .result import Physics

__all__ = ["Assumptions", "Physics", "derive_physics"]
