"""Every command and Python block of the manual runs, on reduced inputs.

Each page runs in its own directory, which has a small stand-in for each input file that it names.
"""

import re
import shutil
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pytest
from astropy.table import Table

import grbplateau as gp
from grbplateau.core.burst_names import get_burst_key
from grbplateau.distances import fitting, read_probe, resolve
from grbplateau.io.datasets import curve_sets
from grbplateau.io.datasets.curve_sets import CURVE_SETS, load_published_plateaus
from grbplateau.pipeline.reproduce import appendix, light_curves, relations, trials
from grbplateau.pipeline.workflows import demo, training
from grbplateau.pipeline.writers import directory as output_directory
from grbplateau.reconstruction.networks import base as network_base
from grbplateau.reconstruction.population import training as population_training

from ..docs_examples import (
    DOCS_DIRECTORY,
    PAGES,
    TUTORIAL,
    read_blocks,
    read_commands,
    run_command,
    run_examples,
)

REDUCED_OPTIONS = {
    ("compare",): {"--gaps": 1, "--simulations": 2},
    ("forecast",): {"--curves": 3},
    ("learn-priors",): {"--rounds": 1},
    ("reproduce", "light-curves"): {"--sample": 4},
    ("train",): {"--steps": 10},
    ("tune",): {"--trials": 1},
}
"""For each slow command, the options that replace those of an example."""
CURVE_SET_SIZE = 20
TRIAL_COUNT = 8
EPOCH_COUNT = 2
QDP_BURST_KEY = get_burst_key("GRB100418A")
NAMED_BURST_KEYS = {get_burst_key("GRB060729"), get_burst_key("GRB061121"), QDP_BURST_KEY}
"""The bursts that remain in each reduced data set, because examples select them."""

QDP_HEADER = """\
! Swift/XRT lightcurve of trigger: 419797, name: GRB 100418A
! Data covers 0.3-10 keV
READ TERR 1 2
! PC data
!Time T_+ve T_-ve Flux Fluxpos Fluxneg"""


def run_reduced_command(arguments):
    arguments = list(arguments)
    for command, options in REDUCED_OPTIONS.items():
        if tuple(arguments[: len(command)]) != command:
            continue
        for flag, value in options.items():
            if flag in arguments:
                arguments[arguments.index(flag) + 1] = str(value)
            else:
                arguments += [flag, str(value)]
    run_command(arguments)


@pytest.fixture(scope="module")
def small_curve_sets(mirror):
    """Each data set's light curves by burst key: the shortest Platinum ones, and the named ones."""
    archive_columns = curve_sets._read_archive_columns()
    row_counts = {get_burst_key(name): len(rows["Time"]) for name, rows in archive_columns.items()}
    platinum_keys = row_counts.keys() & map(get_burst_key, gp.read_catalog("platinum").name)
    shortest_keys = sorted(platinum_keys, key=lambda key: (row_counts[key], key))
    keys = NAMED_BURST_KEYS.union(shortest_keys[:CURVE_SET_SIZE])
    selected_columns = {
        name: columns for name, columns in archive_columns.items() if get_burst_key(name) in keys
    }
    curves_by_set = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(curve_sets, "_read_archive_columns", selected_columns.copy)
        for name, load_curves in CURVE_SETS.items():
            curves_by_key = {get_burst_key(curve.name): curve for curve in load_curves()}
            curves_by_set[name] = {
                key: curves_by_key[key] for key in sorted(keys & set(curves_by_key))
            }
    return curves_by_set


@pytest.fixture(scope="module", autouse=True)
def _render_each_figure_once():
    """Reuse the first figure of each kind, since rendering would take half of the run time."""
    render_figure = output_directory._render_figure
    files_by_kind = {}

    def render_or_reuse_figure(stem, plot):
        kind = (plot.func.__name__, re.sub(r".*[23]d(_all)?", "", stem))
        if kind not in files_by_kind:
            files_by_kind[kind] = render_figure(stem, plot)
        return {stem + Path(name).suffix: content for name, content in files_by_kind[kind].items()}

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(output_directory, "_render_figure", render_or_reuse_figure)
        yield


@pytest.fixture(scope="module")
def module_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("docs")


@pytest.fixture
def reduced_data_sets(small_curve_sets, monkeypatch):
    """Substitute the small data sets, and serve bursts by name from the archive."""
    archive = small_curve_sets["swift-archive"]
    for name, curves_by_key in small_curve_sets.items():
        monkeypatch.setitem(CURVE_SETS, name, list(curves_by_key.values()).copy)
    load_archive = CURVE_SETS["swift-archive"]
    monkeypatch.setattr(training, "load_swift_archive", load_archive)
    monkeypatch.setattr(training, "load_corpus", lambda split: {"swift-archive": load_archive()})

    trial_curves = sorted(CURVE_SETS["swift-545"](), key=len)[:TRIAL_COUNT]
    published_plateaus = load_published_plateaus()
    published_keys = list(map(get_burst_key, published_plateaus["name"]))
    indices = [published_keys.index(get_burst_key(curve.name)) for curve in trial_curves]
    monkeypatch.setattr(trials, "load_swift_545", trial_curves.copy)
    monkeypatch.setattr(trials, "load_published_plateaus", lambda: published_plateaus[indices])

    def read_archived_burst(name, *, refresh=False):
        return archive[get_burst_key(name)].replace(source=name)

    monkeypatch.setattr("grbplateau.io.inputs.fetch_burst_lightcurve", read_archived_burst)
    monkeypatch.setattr(
        "grbplateau.pipeline.workflows.fetch.fetch_burst_lightcurve", read_archived_burst
    )


def replace_distance_network(monkeypatch, cache_directory):
    """Replace the slow sampler of the distance network by the Gaussian process.

    The posteriors are cached in `cache_directory`, so that no other test loads them as a network's.
    """

    def sample_gaussian_process(probe, compressed, grid, rng, *, width, prior_sigma, draws):
        curves = fitting._sample_independent_curves("gp", compressed, grid, rng, width, draws)
        curves = curves[fitting._select_physical_draws(probe, curves)]
        return curves, np.zeros(curves.shape[:2], dtype=bool), {}

    monkeypatch.setattr(fitting, "_sample_until_converged", sample_gaussian_process)
    monkeypatch.setattr(resolve, "get_cache_path", lambda name: cache_directory / Path(name).name)


@pytest.fixture
def reduced_models(module_directory, monkeypatch):
    """Reduce the numbers of models, epochs, draws and simulations that no option controls."""
    replace_distance_network(monkeypatch, module_directory)
    monkeypatch.setattr("grbplateau.distances.ann._ADAM_STEP_COUNT", 30)
    train_networks = network_base.train_networks

    def train_networks_briefly(networks, encodings, config, rngs):
        return train_networks(networks, encodings, replace(config, epochs=EPOCH_COUNT), rngs)

    monkeypatch.setattr(network_base, "train_networks", train_networks_briefly)
    train_single_network = partial(population_training.train_population, member_count=1)
    monkeypatch.setattr(population_training, "train_population", train_single_network)
    monkeypatch.setattr(training, "_TUNING_BURSTS_PER_CLASS", 1)
    monkeypatch.setattr(light_curves, "_PAPER_MODELS", ("qss", "w07-10", "gp"))
    monkeypatch.setattr(appendix, "_BURSTS_PER_GAP_WIDTH", 4)
    monkeypatch.setattr(relations, "_TARGET_ESS", 400)
    monkeypatch.setattr(demo, "_BURST_COUNT", 16)


@pytest.fixture
def local_scheduler(monkeypatch):
    """Connect every Dask client to a cluster in this process, whichever address it is given."""
    import distributed

    connect = distributed.Client
    with ExitStack() as stack:

        @cache
        def start_cluster():
            cluster = distributed.LocalCluster(
                n_workers=1,
                threads_per_worker=1,
                processes=False,
                protocol="tcp",
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
            )
            return stack.enter_context(cluster)

        def connect_locally(address, **options):
            return connect(start_cluster().scheduler_address, **options)

        monkeypatch.setattr(distributed, "Client", connect_locally)
        yield


def write_ukssdc_curve(path, curve):
    """Write the detections of `curve` in the format of the UKSSDC's observed-flux download."""
    curve = curve.select(curve.detected)
    time_errors = [curve.time_hi - curve.time, curve.time_lo - curve.time]
    columns = [curve.time, *time_errors, curve.flux, curve.flux_err, -curve.flux_err]
    np.savetxt(path, np.column_stack(columns), header=QDP_HEADER, comments="")


def write_hubble_table(directory):
    probe = read_probe("ohd")
    table = Table({"z": probe.redshift, "H": probe.values})
    table["H_err"] = np.sqrt(np.diag(probe.covariance))
    table.write(directory / "my-hz.csv")
    np.savetxt(directory / "my-hz.cov", probe.covariance)


def write_amati_table(path, burst_count=40):
    """Write a catalogue whose isotropic energy is proportional to the peak energy squared."""
    from astropy.cosmology import Planck18

    rng = np.random.default_rng(0)
    redshift = rng.uniform(0.3, 2.2, burst_count)
    log_peak_energy = rng.normal(2.6, 0.3, burst_count)
    log_energy = 53 + 2 * (log_peak_energy - 2.6) + rng.normal(0, 0.3, burst_count)
    area = 4 * np.pi * Planck18.luminosity_distance(redshift).to_value("cm") ** 2
    table = Table({"name": [f"SIM{index:05d}" for index in range(burst_count)], "z": redshift})
    table["Ep"] = 10**log_peak_energy
    table["Sbolo"] = 10**log_energy * (1 + redshift) / area / 1e-5
    table.write(path)


@pytest.fixture(scope="module")
def stand_in_directory(module_directory, small_curve_sets):
    """A directory with every input that an example names but does not create."""
    directory = module_directory / "inputs"
    simulated = module_directory / "simulated"
    directory.mkdir()
    run_command(["simulate", "--n", "20", "--classes", "good", "-o", str(simulated)])
    shutil.copytree(simulated / "curves", directory / "curves")
    shutil.copytree(simulated / "curves", directory / "my-curves")
    Table.read(simulated / "bursts.ecsv").write(directory / "redshifts.csv")
    fits_path = module_directory / "plateaus.ecsv"
    run_command(["fit", str(simulated / "curves"), "-o", str(fits_path)])
    shutil.copy(fits_path, directory)
    (directory / "choices.csv").write_text("name,exclude,mask\nSIM00000,1,\nSIM00001,,300:900\n")
    (directory / "my-redshifts.csv").write_text("name,redshift\nGRB060729,0.54\n")
    write_ukssdc_curve(directory / "flux.qdp", small_curve_sets["swift-archive"][QDP_BURST_KEY])
    write_hubble_table(directory)
    write_amati_table(directory / "mine.csv")
    return directory


def copy_stand_ins(page, stand_in_directory):
    """Copy the inputs that `page` names and does not write into the working directory."""
    code = "\n".join(block.code for block in read_blocks(page))
    for path in stand_in_directory.iterdir():
        if path.name not in code or f"-o {path.name}" in code:
            continue
        if path.is_dir():
            shutil.copytree(path, path.name)
        else:
            shutil.copy(path, path.name)
    if "mine/curves" in code:
        run_command(read_commands(TUTORIAL)[0])


@pytest.mark.usefixtures("cli", "reduced_models")
def test_tutorial_examples_run_without_data_sets():
    run_examples(TUTORIAL)
    assert Path("relation/relations.tex").exists()
    assert Path("relation/figures/relation_3d.pdf").exists()


EXAMPLE_PAGES = [
    page
    for page in PAGES
    if page != TUTORIAL and (read_commands(page) or read_blocks(page, "python"))
]


@pytest.mark.usefixtures("cli", "reduced_data_sets", "reduced_models", "local_scheduler")
@pytest.mark.parametrize("page", EXAMPLE_PAGES, ids=lambda page: page.name)
def test_page_examples_run(page, stand_in_directory):
    copy_stand_ins(page, stand_in_directory)
    run_examples(page, run_reduced_command)


@pytest.mark.usefixtures("cli", "reduced_data_sets")
def test_one_burst_example_gives_luminosity_of_ukssdc_file(stand_in_directory):
    page = DOCS_DIRECTORY / "one-burst.md"
    (block,) = read_blocks(page, "csv")
    Path(block.label).write_text(block.code)
    assert Table.read(block.label).colnames == ["name", "redshift", "photon_index"]
    shutil.copy(stand_in_directory / "flux.qdp", ".")
    (arguments,) = [arguments for arguments in read_commands(page) if block.label in arguments]
    run_command(arguments)
    (row,) = Table.read(Path(arguments[arguments.index("-o") + 1]) / "physics.ecsv")
    assert 44 < row["log_la"] < 46
