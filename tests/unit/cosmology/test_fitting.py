import pickle
from dataclasses import replace

import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM

import grbplateau as gp
from grbplateau.cosmology.joint_fit import JointFit
from grbplateau.distances import Distances
from grbplateau.relations.declarations import DAINOTTI_2D
from grbplateau.simulation import Plane, Survey, simulate_catalog

TIGHT_RELATION = Plane(a=-1.1, b=0, c0=51.2, sigma_int=0.1)
COMPLETE_SURVEY = Survey(plateau_limit=None, outlier_share=0)
MINIMAL_MODEL = {"dim": 2, "flux_limit": None, "evolution": "none", "outliers": False}
CATALOG = simulate_catalog(300, TIGHT_RELATION, COMPLETE_SURVEY)
CALIBRATOR = Distances.from_cosmology(FlatLambdaCDM(70, 0.3), z_max=1.5)
DEGENERATE_CATALOG = simulate_catalog(50, Plane(b=1, c0=-1.3))


def fit_minimal_model(catalog=CATALOG, **options):
    return gp.fit_cosmology(catalog, **{"ess": 100, **MINIMAL_MODEL, **options})


@pytest.fixture(scope="module")
def calibrated_fit():
    return fit_minimal_model(calibrate=CALIBRATOR, ess=1500)


@pytest.fixture
def diagram_calls(monkeypatch):
    """Record the relation of each Hubble diagram that is computed."""
    calls = []
    compute_hubble_diagram = JointFit.compute_hubble_diagram

    def record_call(joint_fit):
        calls.append(joint_fit.relation.name)
        return compute_hubble_diagram(joint_fit)

    monkeypatch.setattr(JointFit, "compute_hubble_diagram", record_call)
    return calls


def test_calibrated_fit_recovers_omega_m(calibrated_fit):
    omega_m = calibrated_fit.estimates["omega_m"]
    assert abs(omega_m.value - 0.3) < 3 * omega_m.err


def test_calibrated_diagram_omits_the_calibrating_bursts(calibrated_fit):
    distant_count = np.sum(CATALOG.redshift > 1.5)
    assert len(calibrated_fit.hubble_diagram().modulus) == distant_count
    assert calibrated_fit.n_calibrating == len(CATALOG) - distant_count


def test_calibrator_cannot_also_be_a_probe():
    with pytest.raises(gp.InputError, match="count twice"):
        gp.fit_cosmology(CATALOG, calibrate=gp.fit_distances("ohd", method="gp"), probe="ohd")


def test_probes_that_share_supernovae_are_rejected(mirror):
    with pytest.raises(gp.InputError, match="share supernovae"):
        gp.fit_cosmology(None, probe=["desi-dr2", "union3", "pantheon+"])


def test_requested_3d_relation_has_no_diagram_if_b_reaches_one(diagram_calls):
    fit = gp.fit_cosmology(DEGENERATE_CATALOG, dim=3, ess=400)
    for _ in range(2):
        with pytest.raises(gp.InputError, match="b reaches 1"):
            fit.hubble_diagram()
    assert diagram_calls == ["3D"]


def test_default_3d_relation_falls_back_to_the_2d_diagram_once(diagram_calls):
    fit = gp.fit_cosmology(DEGENERATE_CATALOG, ess=400)
    assert fit.relation.dim == 3
    assert fit.hubble_diagram().sample.relation is DAINOTTI_2D
    assert fit.hubble_diagram() is fit.hubble_diagram()
    assert diagram_calls == ["3D", "2D"]


@pytest.mark.parametrize(
    ("model", "evolution"), [("curved-lcdm", "efron-petrosian"), ("wCDM", "free")]
)
def test_extended_model_with_a_probe_recovers_the_truth(model, evolution):
    catalog = simulate_catalog(100, replace(TIGHT_RELATION, sigma_int=0.5))
    fit = gp.fit_cosmology(catalog, dim=2, model=model, probe="ohd", evolution=evolution, ess=400)
    assert fit.estimates["omega_m"].lo95 < 0.3 < fit.estimates["omega_m"].hi95
    assert np.median(fit.draws["h0"]) == pytest.approx(68, abs=8)


def test_reweighted_burst_effect_matches_separate_chains():
    catalog = simulate_catalog(150, replace(TIGHT_RELATION, omega_m=0.36), COMPLETE_SURVEY)
    fit = fit_minimal_model(catalog, probe="ohd", ess=8000)
    joint_draws = fit.draws["omega_m"]
    probe_draws = fit.without_bursts.draws["omega_m"]
    shift = (joint_draws.mean() - probe_draws.mean()) / probe_draws.std()
    ratio = joint_draws.std() / probe_draws.std()
    assert ratio < 0.9
    assert fit.burst_effects["omega_m"] == pytest.approx((shift, ratio), abs=0.1)
    assert "without the bursts" in fit.describe_burst_effect()


def test_fit_without_bursts_has_no_diagram():
    with pytest.raises(gp.InputError, match="no bursts were fitted"):
        gp.fit_cosmology(None, probe="ohd", ess=100).hubble_diagram()


@pytest.mark.parametrize(
    "options",
    [{}, {"calibrate": CALIBRATOR}, {"probe": "ohd", "evolution": "efron-petrosian"}],
    ids=["joint", "calibrated", "probe_and_evolution_prior"],
)
def test_unpickled_fit_gives_the_same_diagram(options):
    fit = fit_minimal_model(**options)
    restored = pickle.loads(pickle.dumps(fit))
    assert restored.relation.relation is DAINOTTI_2D
    assert restored.statement() == fit.statement()
    assert restored.hubble_diagram().modulus == pytest.approx(fit.hubble_diagram().modulus)


def test_pickled_fit_keeps_its_computed_diagram(diagram_calls):
    fit = fit_minimal_model()
    fit.hubble_diagram()
    pickle.loads(pickle.dumps(fit)).hubble_diagram()
    assert diagram_calls == ["2D"]


def test_diagram_can_be_pickled(calibrated_fit):
    diagram = calibrated_fit.hubble_diagram()
    restored = pickle.loads(pickle.dumps(diagram))
    assert np.array_equal(restored.covariance(), diagram.covariance())


def test_equal_generators_give_equal_diagrams():
    fits = [
        fit_minimal_model(calibrate=CALIBRATOR, seed=np.random.default_rng(1)) for _ in range(2)
    ]
    assert np.array_equal(fits[0].hubble_diagram().modulus, fits[1].hubble_diagram().modulus)


def test_seed_none_gives_different_fits():
    means = [fit_minimal_model(seed=None).draws["omega_m"].mean() for _ in range(2)]
    assert abs(means[0] - means[1]) > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "lcdm"}, "`model` must be one of flat-lcdm"),
        ({"model": None}, "`model` must be a str"),
        ({"cuts": {"z_min": 1}, "dim": None}, "cuts must be a Cuts, got a dict"),
        ({"dim": "3"}, "`dim` must be one of 2, 3"),
        ({"ess": -1}, "ess must be at least 1, got -1"),
        ({"flux_limit": "sharp"}, "`flux_limit` must be"),
        ({"calibrate": "Planck18"}, "contains 300 of 300 bursts; `calibrate` needs at least 8"),
        ({"catalog": None}, "without a catalogue needs a `probe`"),
        ({"catalog": None, "probe": "ohd", "calibrate": CALIBRATOR}, "`calibrate` needs a cat"),
    ],
)
def test_fit_cosmology_rejects_an_invalid_argument(options, message):
    with pytest.raises(gp.InputError, match=message):
        fit_minimal_model(**options)
