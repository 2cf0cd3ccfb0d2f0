"""The reproduction of the two papers, on real bursts."""

from pathlib import Path

import numpy as np
import pytest
from astropy.table import Table

import grbplateau as gp
from grbplateau.batch import Batch
from grbplateau.distances import resolve_distances
from grbplateau.pipeline.reproduce import appendix, load_published_table, relations, trials
from grbplateau.reconstruction import get_model
from grbplateau.relations import Cuts


@pytest.fixture
def small_sample(mirror, monkeypatch):
    platinum_trials = trials.TrialRunner(Batch(), 0).select_platinum()
    short_trials = [trial for trial in platinum_trials if len(trial.curve) <= 200]
    settings = {"bi-mamba": {"expansion": 1, "width": 16, "learning_rate": 1e-2}}
    monkeypatch.setattr(trials.TrialRunner, "real_trials", short_trials[:14])
    monkeypatch.setattr(trials, "get_model", lambda name: get_model(name, settings.get(name)))
    monkeypatch.setattr(appendix, "_BURSTS_PER_GAP_WIDTH", 10)


def test_reproduce_light_curves_writes_tables_and_figures(cli, small_sample):
    line = "reproduce light-curves --models qss,bi-mamba --sample 4 --sigma-cut 1.6 --jobs 1 -o out"
    assert cli(line)[0] == 0
    table2 = Table.read("out/table2.ecsv")
    table3 = Table.read("out/table3.ecsv")
    qss, mamba = table3[table3["sample"] == "all"]
    assert (qss["n"], mamba["n"], qss["published_log_ta_change"]) == (14, 4, -43.5)
    changes = table2["log_ta_change"][table2["model"] == "qss"]
    assert qss["log_ta_change"] == pytest.approx(changes[changes < 100].mean())
    assert qss["log_ta_change"] < -20

    table4 = Table.read("out/table4.ecsv")
    assert table4["n_5_fold"].tolist() == [14, 4]
    assert (table4["mse_5_fold_median"] < 0.2).all()

    shifts = Table.read("out/platinum_shifts.ecsv")
    assert shifts["grid"].tolist() == ["uniform", "gap-aware"]
    assert (shifts["n"] < 14).any(), "the cut drops no burst"
    assert np.abs(shifts["log_ta_shift"]).max() < 0.5
    assert sorted(set(Table.read("out/gap_shifts.ecsv")["gap"])) == [0, 0.25, 0.5, 0.75]
    figure_names = {path.stem for path in Path("out/figures").glob("*.pdf")}
    assert figure_names == {"gap_shifts", *(f"figure{n}" for n in (1, 9, 10, 11, 12, 13, 14))}


def fit_published_row(row):
    """Fit one row of Table 6. The faster Gaussian process replaces the paper's network."""
    catalog = relations.load_published_catalog(row["sample"])
    if row["method"] == "joint":
        return relations.fit_joint_relation(catalog, published=True)
    return gp.fit_relation(
        catalog,
        resolve_distances(str(row["distances"]), method="gp"),
        relation=relations.PUBLISHED_RELATIONS[row["dim"]],
        cuts=Cuts(short=True, z_max=1.96 if row["distances"] == "ohd" else 2.26),
        published=True,
    )


def test_published_conventions_reproduce_table_6(mirror):
    paper = load_published_table("aurpa_table6")
    sample_sizes = set()
    for row in paper[np.isin(paper["method"], ["bnn", "joint"])]:
        fit = fit_published_row(row)
        sample_sizes.add(len(fit.sample))
        for name, estimate in fit.estimates.items():
            sigmas = 1 if name == "sigma_int" or row["method"] == "joint" else 0.5
            assert abs(estimate.value - row[name]) < sigmas * row[f"{name}_err"], (row, name)
    assert sample_sizes == {19, 26, 131, 147, 50}
