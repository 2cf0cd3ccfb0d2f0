from .api import fit_plateaus, run_pipeline
from .config import ExecutionOptions, FillOptions, FitOptions, PipelineConfig, RelationOptions
from .result import PipelineResult
from .run import execute_pipeline

__all__ = [
    "ExecutionOptions",
    "FillOptions",
    "FitOptions",
    "PipelineConfig",
    "PipelineResult",
    "RelationOptions",
    "execute_pipeline",
    "fit_plateaus",
    "run_pipeline",
]
