import pytest


@pytest.fixture(scope="module", autouse=True)
def _skip_figure_encoding():
    """Build each figure of a sample, but write it as empty files.

    Encoding takes a third of a small run's time. The unit and calibration tiers test it.
    """

    def build_figure(stem, plot):
        assert plot().axes
        return {f"{stem}.png": b"", f"{stem}.pdf": b""}

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("grbplateau.pipeline.writers.directory._render_figure", build_figure)
        yield
