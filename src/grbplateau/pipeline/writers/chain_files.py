"""Posterior draws and matrices as plain text, in the layout that getdist reads."""

import io
import json
from collections.abc import Mapping

import numpy as np

from grbplateau.core.quantities import get_symbol
from grbplateau.cosmology.models import PRIORS
from grbplateau.io import OutputDirectory
from grbplateau.io.writers.tables import build_metadata
from grbplateau.utils.typing import Floats

_MAX_CHAIN_LENGTH = 3000


def write_chain_files(
    output: OutputDirectory, stem: str, draws: Mapping[str, Floats], log_posterior: Floats
) -> None:
    """Write one file for each chain, so that getdist can compare them.

    Parameters
    ----------
    output
        The destination. The files go into its ``chains`` directory.
    stem
        The root name of the files.
    draws, log_posterior
        Each parameter's draws and their log density, of shape (chain_count, draw_count).
    """
    weights = np.ones_like(log_posterior)
    chains = np.stack([weights, -log_posterior, *draws.values()], axis=-1)
    header = f"weight minus_log_posterior {' '.join(draws)}"
    stride = 1 + chains.shape[1] // _MAX_CHAIN_LENGTH
    for number, chain in enumerate(chains, 1):
        write_matrix(output, f"chains/{stem}_{number}.txt", chain[::stride], header)
    labels = "".join(f"{name} {get_symbol(name)}\n" for name in draws)
    output.write(f"chains/{stem}.paramnames", labels.encode())
    bounds = "".join(
        f"{name} {PRIORS[name].low} {PRIORS[name].high}\n" for name in draws if name in PRIORS
    )
    if bounds:
        output.write(f"chains/{stem}.ranges", bounds.encode())


def write_matrix(output: OutputDirectory, name: str, matrix: Floats, header: str) -> None:
    """Write a 2-D array as text, with the provenance in a comment.

    Parameters
    ----------
    output
        The destination.
    name
        The file's path in it.
    matrix
        The numbers.
    header
        The first comment line.
    """
    buffer = io.BytesIO()
    metadata = json.dumps(build_metadata(output.provenance))
    np.savetxt(buffer, matrix, "%.9g", header=f"{header}\n{metadata}")
    output.write(name, buffer.getvalue())
