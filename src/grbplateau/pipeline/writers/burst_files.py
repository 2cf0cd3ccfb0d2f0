"""The files of one burst, encoded in a worker: filled curve, draws, luminosities and figure."""

from dataclasses import asdict

from grbplateau.core.burst_names import to_file_stem
from grbplateau.core.lightcurve import LightCurve
from grbplateau.io.writers.tables import encode_table
from grbplateau.physics import Physics
from grbplateau.pipeline.burst_settings import FigureStyle, FileSettings
from grbplateau.plateau import PlateauFit
from grbplateau.reconstruction import Reconstruction
from grbplateau.report.charts.afterglow import build_burst_charts
from grbplateau.report.html.burst_details import encode_burst_details
from grbplateau.utils.digests import compute_content_digest


def encode_burst_files(
    settings: FileSettings,
    seed: int,
    curve: LightCurve,
    fit: PlateauFit | None,
    reconstruction: Reconstruction | None,
    physics: Physics | None,
) -> tuple[dict[str, bytes], str]:
    """Encode every requested file of one burst.

    Parameters
    ----------
    settings
        The files to encode.
    seed
        The run's seed, for their provenance.
    curve
        The burst's light curve.
    fit, reconstruction, physics
        Its results; None for a step that was skipped.

    Returns
    -------
    files : dict
        The content of each file, by its path in the output directory.
    report_details : str
        Its data for the HTML report; empty unless requested.
    """
    stem = settings.prefix + to_file_stem(curve.name)
    files: dict[str, bytes] = {}
    if reconstruction:
        files |= _encode_reconstruction(stem, seed, curve, reconstruction)
    if settings.draws and fit and fit.posterior:
        provenance = {"seed": seed, "inputs": {"curve": compute_content_digest(curve)}}
        files[f"{stem}.nc"] = fit.to_netcdf(provenance=provenance)
    if physics and physics.luminosity is not None:
        provenance = {"redshift": physics.redshift, "distances": physics.distances, "seed": seed}
        files[f"luminosities/{to_file_stem(curve.name)}.ecsv"] = encode_table(
            physics.luminosity, provenance=provenance
        )

    charts = None
    if settings.report_details or settings.figure_style is FigureStyle.DIRECT:
        charts = build_burst_charts(curve, fit, reconstruction)
    if settings.figure_style is not FigureStyle.NONE:
        from grbplateau.report.bursts import (
            plot_burst,
            render_burst_directly,
        )  # Imports matplotlib.
        from grbplateau.report.renderers.figure_files import encode_figure

        if charts and settings.figure_style is FigureStyle.DIRECT:
            files |= encode_figure(stem, render_burst_directly(charts))
        else:
            files |= encode_figure(stem, plot_burst(curve, fit, reconstruction))

    report_details = ""
    if charts and fit and settings.report_details:
        rows_by_table = {
            "segments": fit.to_segment_rows(),
            "flares": fit.to_flare_rows(),
            "closure": physics.to_closure_rows() if physics else [],
        }
        report_details = encode_burst_details(charts, rows_by_table)
    return files, report_details


def encode_report_details(curve: LightCurve) -> str:
    """Encode the report's data for a burst that gave no result.

    Parameters
    ----------
    curve
        Its light curve.

    Returns
    -------
    str
        A chart of the data alone.
    """
    return encode_burst_details(build_burst_charts(curve, None, None), {})


def _encode_reconstruction(
    stem: str, seed: int, curve: LightCurve, reconstruction: Reconstruction
) -> dict[str, bytes]:
    hyperparameters = asdict(reconstruction.model)
    hyperparameters.pop("weights", None)  # The model's digest identifies them.
    provenance = {
        "settings": {"grid": reconstruction.grid, **hyperparameters},
        "seed": seed,
        "inputs": {
            "curve": compute_content_digest(curve),
            "model": compute_content_digest(reconstruction.model),
        },
    }
    return {
        f"{stem}.ecsv": encode_table(reconstruction.to_table(), provenance=provenance),
        f"{stem}.band.ecsv": encode_table(reconstruction.band, provenance=provenance),
    }
