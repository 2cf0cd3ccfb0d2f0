"""What an afterglow means: its rest frame, its closure relations, a magnetar and a jet."""

from grbplateau.physics.assumptions import Assumptions
from grbplateau.physics.derived_quantities import derive_physics
from grbplateau.physics.result import Physics

__all__ = ["Assumptions", "Physics", "derive_physics"]
