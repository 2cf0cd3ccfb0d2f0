"""Map a task over bursts: on local cores or a Dask cluster, with checkpoints and progress.

Every worker process imports this package as it starts, so it loads NumPy and astropy only on use.
"""

from grbplateau.batch.code_versions import compute_code_digest
from grbplateau.batch.runner import Batch, Failure

__all__ = ["Batch", "Failure", "compute_code_digest"]
