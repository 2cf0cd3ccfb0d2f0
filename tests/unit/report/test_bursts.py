import io
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image, ImageFilter

import grbplateau as gp
from grbplateau.report.bursts import plot_burst, plot_overlay, render_burst_directly
from grbplateau.report.charts.afterglow import build_burst_charts
from grbplateau.report.renderers.figure_files import encode_figure


def compute_blurred_darkness(figure):
    image = Image.open(io.BytesIO(encode_figure("burst", figure)["burst.png"])).convert("L")
    return 255.0 - np.asarray(image.filter(ImageFilter.GaussianBlur(4))).ravel()


def get_legend_labels(axes):
    return [text.get_text() for text in axes.get_legend().get_texts()]


def get_line(axes, label):
    (line,) = [line for line in axes.lines if line.get_label() == label]
    return line


def test_direct_renderer_matches_axes_renderer(make_curve, decay_curve, decay_fit, reconstruction):
    charts = build_burst_charts(decay_curve, decay_fit, reconstruction)
    direct_image = compute_blurred_darkness(render_burst_directly(charts))
    axes_image = compute_blurred_darkness(plot_burst(decay_curve, decay_fit, reconstruction))
    control_curve = make_curve(error=0.3, seed=1)
    control_image = compute_blurred_darkness(plot_burst(control_curve, decay_fit, reconstruction))
    assert np.corrcoef(direct_image, axes_image)[0, 1] > 0.9
    assert np.corrcoef(direct_image, control_image)[0, 1] < 0.9


def test_plot_burst_draws_seconds_and_flux_on_existing_axes(decay_curve):
    axes = Figure().subplots()
    assert plot_burst(decay_curve, axes=axes) is axes.figure
    assert axes.get_xscale() == "log"
    assert axes.get_yscale() == "log"
    expected = [decay_curve.time, decay_curve.flux]
    np.testing.assert_array_equal(axes.lines[-1].get_xydata().T, expected)


def test_plot_burst_marks_ta_for_a_decay(decay_curve, decay_fit):
    axes = plot_burst(decay_curve, decay_fit).axes[0]
    assert f"log Ta = {decay_fit.log_ta.value:.2f}" in axes.get_title("left")
    expected = [decay_fit.log_ta.value, decay_fit.log_fa.value]
    assert np.log10(get_line(axes, "Ta, Fa").get_xydata()[0]) == pytest.approx(expected)


@pytest.mark.parametrize("status", ["ok", "poor_fit"])
def test_plot_burst_marks_the_break_for_a_drop(drop_curve, drop_fit, status):
    axes = plot_burst(drop_curve, replace(drop_fit, status=status)).axes[0]
    assert "Ta" not in axes.get_title("left")
    assert "Ta, Fa" not in get_legend_labels(axes)
    expected = [drop_fit.log_tb.value, drop_fit.log_fb.value]
    assert np.log10(get_line(axes, "tb, Fb").get_xydata()[0]) == pytest.approx(expected)


def test_plot_burst_draws_a_least_squares_fit(decay_curve):
    fit = gp.fit_plateau(decay_curve, method="least-squares")
    assert get_legend_labels(plot_burst(decay_curve, fit).axes[0]) == ["w07", "Ta, Fa"]


@pytest.mark.parametrize(
    ("unit", "scale", "expected"),
    [
        ("erg/(cm2 s)", 1, "flux (erg cm⁻² s⁻¹)"),
        ("count/s", 1e10, "rate (count s⁻¹)"),
        ("mJy", 1e10, "flux density (mJy)"),
    ],
)
def test_plot_burst_labels_the_flux_by_its_unit(decay_curve, unit, scale, expected):
    flux = scale * decay_curve.flux
    curve = gp.LightCurve("GRB200101A", decay_curve.time, flux, 0.1 * flux, unit=unit)
    assert plot_burst(curve).axes[0].get_ylabel() == expected


@pytest.mark.parametrize("parameter", ["curve", "fit", "filled", "axes"])
def test_plot_burst_rejects_a_file_name(decay_curve, parameter):
    arguments = {"curve": decay_curve, parameter: "burst.ecsv"}
    with pytest.raises(gp.InputError, match=f"^{parameter} must be .*got a str"):
        plot_burst(**arguments)


def test_plot_burst_rejects_a_reconstruction_as_the_fit(decay_curve, reconstruction):
    with pytest.raises(gp.InputError, match="fit must be a PlateauFit, got a Reconstruction"):
        plot_burst(decay_curve, reconstruction)


def test_plot_burst_rejects_a_fit_without_draws(decay_curve, decay_fit):
    with pytest.raises(gp.InputError, match="fit must hold its posterior draws"):
        plot_burst(decay_curve, replace(decay_fit, posterior=None))


def test_plot_overlay_labels_each_model(decay_curve, reconstruction):
    figure = plot_overlay(decay_curve, [reconstruction.band])
    assert get_legend_labels(figure.axes[0]) == [reconstruction.band.meta["model"]]
