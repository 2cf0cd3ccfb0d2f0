import numpy as np

from grbplateau.io.datasets.flux_factors import infer_flux_factors, load_tabulated_factors
from grbplateau.io.datasets.xrt_catalog import parse_entries


def test_factors_from_before_2016_predict_later_ones(mirror):
    factors = load_tabulated_factors()
    spectra = {
        key: entry.average_spectrum
        for key, entry in parse_entries().items()
        if entry.average_spectrum and key in factors
    }
    training_factors = {key: factor for key, factor in factors.items() if key < "16"}
    inferred_factors = infer_flux_factors(spectra, training_factors)
    ratios = [factor / factors[key] for key, factor in inferred_factors.items()]
    errors_dex = np.abs(np.log10(ratios))
    assert len(errors_dex) > 300
    assert np.quantile(errors_dex, 0.68) < 0.03
    assert np.quantile(errors_dex, 0.95) < 0.08
