"""The HTML report, operated in headless Chromium as a reader would."""

import contextlib
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from astropy.table import Table
from playwright.sync_api import expect, sync_playwright
from pypdf import PdfReader

import grbplateau as gp
from grbplateau.cli import execute

BURST_COUNT = 16
RUN_OPTIONS = "--no-plots --jobs 1 -o out"
ROWS = "#burst-table tbody tr"
NAME_CELLS = f"{ROWS} td:first-child"
DECAY_NAME = "GRB200101A"
DROP_NAME = "GRB200202A"
OPTICAL_NAME = "GRB200303A"

expect.set_options(timeout=30_000)  # The browser may share its core with other tests.


@pytest.fixture(scope="module")
def browser():
    chromium_path = shutil.which("chromium")
    if not chromium_path:
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path)


@pytest.fixture(scope="module")
def sample_directory(tmp_path_factory):
    """A simulated sample in sim/, and its run in out/."""
    with contextlib.chdir(tmp_path_factory.mktemp("sample")):
        assert execute(f"simulate --n {BURST_COUNT} --trimmed --classes good -o sim".split()) == 0
        bursts = Table.read("sim/bursts.ecsv")
        # Without peak fluxes, the run skips the slower 3D relation.
        bursts.remove_columns([name for name in bursts.colnames if "peak_flux" in name])
        bursts.write("sim/bursts.ecsv", overwrite=True)
        command = f"run sim/curves --bursts sim/bursts.ecsv --distances Planck18 {RUN_OPTIONS}"
        assert execute(command.split()) == 0
        return Path.cwd()


@pytest.fixture(scope="module")
def mixed_directory(tmp_path_factory, make_curve):
    """A run, in out/, of a decay, a drop and an optical curve."""
    decay = make_curve(DECAY_NAME)
    log_t = np.linspace(2.2, 4.4, 60)
    drop_flux = 10 ** (-10.5 - 0.1 * (log_t - 4) - 6.9 * np.maximum(log_t - 4, 0))
    drop = gp.LightCurve(DROP_NAME, 10**log_t, drop_flux, 0.07 * drop_flux)
    optical = gp.LightCurve(
        OPTICAL_NAME, decay.time, 1e10 * decay.flux, 1e10 * decay.flux_err, unit="mJy", band="R"
    )
    with contextlib.chdir(tmp_path_factory.mktemp("mixed")):
        Path("curves").mkdir()
        for curve in (decay, drop, optical):
            curve.to_table().write(f"curves/{curve.name}.ecsv")
        Path("bursts.csv").write_text(f"name,z,photon_index\n{DECAY_NAME},1,2\n{DROP_NAME},2,1.9\n")
        assert execute(f"run curves --bursts bursts.csv {RUN_OPTIONS}".split()) == 0
        return Path.cwd()


@pytest.fixture
def open_report(browser):
    """Open reports in one browser context. The test fails on a script error or a request."""
    context = browser.new_context(viewport={"width": 1280, "height": 720})
    script_errors = []
    external_urls = []

    def open_path(path):
        report_url = Path(path).resolve().as_uri()

        def record_request(request):
            if not request.url.startswith((report_url, "blob:")):
                external_urls.append(request.url)

        page = context.new_page()
        page.on("pageerror", script_errors.append)
        page.on("request", record_request)
        page.goto(report_url)
        expect(page.locator("#burst-name")).not_to_be_empty()
        return page

    yield open_path
    context.close()
    assert script_errors == []
    assert external_urls == []


@pytest.fixture
def page(open_report, sample_directory):
    return open_report(sample_directory / "out/report.html")


@pytest.fixture
def mixed_page(open_report, mixed_directory):
    return open_report(mixed_directory / "out/report.html")


def select_burst(page, name):
    page.fill("#search", name)
    expect(page.locator("#burst-name")).to_have_text(name)


def drag_across_plot(page, mode, start_fraction, end_fraction):
    """Drag horizontally on the burst's plot, between two fractions of its width."""
    page.select_option("#drag-mode", mode)
    page.locator("#burst-plot").scroll_into_view_if_needed()
    box = page.locator("#burst-plot .u-over").first.bounding_box()
    page.mouse.move(box["x"] + start_fraction * box["width"], box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + end_fraction * box["width"], box["y"] + 50, steps=3)
    page.mouse.up()


def read_log_window(page):
    return np.log10([float(page.input_value(f"[name={name}]")) for name in ("start", "end")])


def read_listed_names(page):
    return page.locator(NAME_CELLS).evaluate_all("cells => cells.map(cell => cell.title)")


def read_text(page, selector):
    """Read an element's text, with every run of whitespace as one space."""
    return " ".join(page.inner_text(selector).split())


def read_quantities(page):
    """Read the selected burst's central values, by the plain text of their symbols."""
    rows = page.locator("#burst-results .quantities tr").evaluate_all(
        "rows => rows.map(row => [row.cells[1].textContent, row.cells[2].firstChild.textContent])"
    )
    return {" ".join(symbol.split()): value.replace("−", "-") for symbol, value in rows}


def read_result_row(directory, table_name, burst_name):
    table = Table.read(directory / "out" / table_name)
    (row,) = table[table["name"] == burst_name]
    return row


def test_downloaded_choices_change_the_next_run(page, open_report, sample_directory, cli):
    shutil.copytree(sample_directory, ".", dirs_exist_ok=True)
    old_relations = Table.read("out/relations.ecsv")
    old_plateaus = Table.read("out/plateaus.ecsv")
    excluded_name, masked_name = Table.read("out/relation_2d_bursts.ecsv")["name"][:2]
    note = '=a "flare"; 300, 400 <b>é'
    select_burst(page, excluded_name)
    page.get_by_label("Exclude").check()
    page.get_by_label("Note").fill(note)
    select_burst(page, masked_name)
    drag_across_plot(page, "mask", 0.6, 0.7)
    drag_across_plot(page, "window", 0.01, 0.9)
    page.reload()
    expect(page.locator("#choice-count")).to_contain_text("2 not yet in these results")
    with page.expect_download() as download:
        page.click("#download-choices")
    download.value.save_as(download.value.suggested_filename)

    exit_status, _, stderr = cli(page.inner_text("#rerun-hint code").removeprefix("grbplateau"))
    assert exit_status == 0
    assert f"{BURST_COUNT - 1} already done" in stderr
    relations = Table.read("out/relations.ecsv")
    plateaus = Table.read("out/plateaus.ecsv")
    assert relations["n"][0] == old_relations["n"][0] - 1
    assert abs(relations["a"][0] - old_relations["a"][0]) > 0
    is_refitted = plateaus["n_points"] != old_plateaus["n_points"]
    assert plateaus["name"][is_refitted].tolist() == [masked_name]
    assert relations.meta["choices"][excluded_name.lower()]["note"] == note
    assert cli("relation out/catalog.ecsv --distances Planck18 -o again")[0] == 0
    assert Table.read("again/relations.ecsv")["n"][0] == relations["n"][0]

    page = open_report("out/report.html")
    select_burst(page, excluded_name)
    expect(page.locator("#choice-count")).to_have_text("2 bursts have a choice.")
    expect(page.locator("#burst-results")).to_contain_text("left out: excluded")
    expect(page.get_by_label("Note")).to_have_value(note)


def test_choices_stored_by_version_0_4_load_and_export(mixed_page, mixed_directory):
    digest = Table.read(mixed_directory / "out/plateaus.ecsv").meta["inputs"]["curves"]
    choice = {"start": 200, "end": None, "masks": [[300, 900]], "exclude": True, "note": "flare"}
    edits = [[DECAY_NAME, {"over": '[null,null,[],false,""]', "choice": choice}]]
    storage_item = [f"grbplateau choices {digest}", json.dumps(edits)]
    mixed_page.evaluate("([key, value]) => localStorage.setItem(key, value)", storage_item)
    mixed_page.reload()
    select_burst(mixed_page, DECAY_NAME)
    expect(mixed_page.get_by_label("Exclude")).to_be_checked()
    with mixed_page.expect_download() as download:
        mixed_page.click("#download-choices")
    assert download.value.path().read_text("utf-8-sig").splitlines() == [
        "name,exclude,start (s),end (s),mask (s),note",
        f'"{DECAY_NAME}",1,200,,300:900,"flare"',
    ]


def test_list_shows_the_values_of_the_table_in_sorted_order(page, sample_directory):
    plateaus = Table.read(sample_directory / "out/plateaus.ecsv")
    plateaus = plateaus[np.argsort(plateaus["log_ta_err"], kind="stable")]
    page.select_option("#sort", "log_ta_err")
    assert read_listed_names(page) == plateaus["name"].tolist()
    cells = page.locator(f"{ROWS} .log_ta").all_inner_texts()
    listed_values = [float(cell.split()[0]) for cell in cells if cell]
    expected_values = plateaus["log_ta"][np.isfinite(plateaus["log_ta"])]
    assert len(listed_values) > BURST_COUNT / 2
    np.testing.assert_allclose(listed_values, expected_values, atol=0.0051)


def test_filter_keeps_the_bursts_within_its_bounds(page, sample_directory):
    errors = Table.read(sample_directory / "out/plateaus.ecsv")["log_ta_err"]
    page.click("#add-filter")
    page.get_by_label("Filter by").select_option("log_ta_err")
    page.get_by_label("to", exact=True).fill("0.1")
    expect(page.locator(ROWS)).to_have_count(int(sum(errors <= 0.1)))
    page.get_by_label("Remove the filter").click()
    expect(page.locator(ROWS)).to_have_count(BURST_COUNT)


def test_summary_gives_the_slope_without_column_names_or_latex(page, sample_directory):
    relation = Table.read(sample_directory / "out/relations.ecsv")[0]
    summary = read_text(page, "#summary")
    assert f"({-relation['a']:.2f} ± {relation['a_err']:.2f}) log T" in summary
    assert re.findall(r"[a-z]+_[a-z]+|\$|\\", summary + read_text(page, "#bursts")) == []


def test_burst_plot_spans_the_curve_and_zooms(page, sample_directory):
    select_burst(page, "SIM00003")
    time = Table.read(sample_directory / "sim/curves/SIM00003.ecsv")["time"]
    drag_across_plot(page, "window", 0.001, 0.999)
    full_range = read_log_window(page)
    margins = np.array([-0.15, 0.2])
    np.testing.assert_allclose(full_range, np.log10(time[[0, -1]]) + margins, atol=0.02)
    drag_across_plot(page, "zoom", 0.5, 0.75)
    drag_across_plot(page, "window", 0.001, 0.999)
    assert read_log_window(page)[0] == pytest.approx(full_range.mean(), abs=0.03)


def test_burst_links_to_its_point_and_back(page, sample_directory):
    name = Table.read(sample_directory / "out/relation_2d_bursts.ecsv")["name"][4]
    select_burst(page, name)
    page.locator("#burst-results a").first.click()
    marker = page.locator("#relations .selection-marker").first
    expect(marker).to_be_in_viewport()
    box = marker.bounding_box()
    # Typing into the search would scroll the point out of view.
    page.locator("#search").evaluate(
        "input => { input.value = 'none'; input.dispatchEvent(new Event('input')); }"
    )
    expect(page.locator("#burst-name")).to_have_text("No burst matches")
    expect(page.locator("#burst-plot canvas")).to_have_count(0)
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(page.locator("#burst-name")).to_have_text(name)
    expect(page.locator(f"{ROWS}.selected")).to_be_in_viewport()
    page.keyboard.press("ArrowDown")
    expect(page.locator("#burst-name")).not_to_have_text(name)


def test_search_and_list_are_restored_after_back(page, sample_directory):
    select_burst(page, "SIM00007")
    page.goto((sample_directory / "out/report.html").as_uri() + "?elsewhere")
    page.go_back()
    expect(page.locator("#search")).to_have_value("SIM00007")
    expect(page.locator(ROWS)).to_have_count(1)


@pytest.mark.parametrize("width", [360, 1280])
def test_content_fits_the_viewport(page, width):
    page.set_viewport_size({"width": width, "height": 740})
    page.wait_for_function(f"document.documentElement.scrollWidth <= {width}")
    overflow_count = page.locator(f"#burst-table-pane, {ROWS} td").evaluate_all(
        "elements => elements.filter(element => element.scrollWidth > element.clientWidth).length"
    )
    assert overflow_count == 0
    page.locator("#burst-browser").evaluate("element => element.scrollIntoView()")
    expect(page.locator(f"{ROWS}.selected")).to_be_in_viewport()
    expect(page.locator("#burst-plot")).to_be_in_viewport(ratio=0.99)


def test_printed_report_has_every_burst_and_the_references(page, tmp_path):
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    text = "".join(pdf_page.extract_text() for pdf_page in PdfReader(tmp_path / "report.pdf").pages)
    assert len(set(re.findall(r"SIM\d{5}", text))) == BURST_COUNT
    assert "Willingale, R" in text


def test_drop_details_give_the_break_and_no_w07_quantity(mixed_page, mixed_directory):
    plateau = read_result_row(mixed_directory, "plateaus.ecsv", DROP_NAME)
    physics = read_result_row(mixed_directory, "physics.ecsv", DROP_NAME)
    w07_symbols = {"log Ta", "log Fa", "α", "log Ta*", "log La"}
    select_burst(mixed_page, DECAY_NAME)
    assert w07_symbols <= read_quantities(mixed_page).keys()

    select_burst(mixed_page, DROP_NAME)
    quantities = read_quantities(mixed_page)
    assert w07_symbols.isdisjoint(quantities)
    expected_values = {
        "log tb": plateau["log_tb"],
        "log Fb": plateau["log_fb"],
        "log tb*": physics["log_tb_rest"],
        "log Lb": physics["log_lb"],
    }
    for symbol, expected in expected_values.items():
        assert float(quantities[symbol]) == pytest.approx(expected, abs=0.0051)
    legend = read_text(mixed_page, "#burst-plot .legend")
    assert "tb, Fb" in legend
    assert "Ta" not in legend


def test_drop_has_no_ta_to_list_sort_or_filter_by(mixed_page):
    expect(mixed_page.locator(ROWS, has_text=DROP_NAME).locator(".log_ta")).to_be_empty()
    mixed_page.select_option("#sort", "log_ta")
    assert read_listed_names(mixed_page)[-1] == DROP_NAME
    mixed_page.click("#reverse-order")
    assert read_listed_names(mixed_page)[-1] == DROP_NAME
    mixed_page.click("#add-filter")
    mixed_page.get_by_label("Filter by").select_option("log_la")
    assert read_listed_names(mixed_page) == [DECAY_NAME]


def test_summary_gives_the_break_luminosity_of_a_drop(mixed_page, mixed_directory):
    physics = read_result_row(mixed_directory, "physics.ecsv", DROP_NAME)
    summary = read_text(mixed_page, f"#summary li:has-text('{DROP_NAME}')")
    luminosity = float(re.search(r"log Lb = (\S+)", summary)[1])
    assert luminosity == pytest.approx(physics["log_lb"], abs=0.0051)
    assert "La" not in summary
    assert "Ta" not in summary


def test_optical_burst_shows_its_band(mixed_page):
    select_burst(mixed_page, OPTICAL_NAME)
    expect(mixed_page.locator("#burst-results")).to_contain_text("Its band is R (optical).")


def test_report_shows_failed_bursts_and_escapes_names(open_report, cli, make_curve):
    markup_name = '"></script><img src=x>$a$'
    make_curve("GRB130427B").to_table().write("good.ecsv")
    make_curve(markup_name).to_table().write("markup.ecsv")
    Path("broken.csv").write_text("look, no curve\n")
    Path("windows.csv").write_text("name,start,end\n130427B,5000,100\n")
    assert cli(f"run good.ecsv markup.ecsv broken.csv --windows windows.csv {RUN_OPTIONS}")[0] == 1

    page = open_report("out/report.html")
    expect(page.locator("#relations")).to_have_count(0)
    assert "Dainotti, M" not in page.content()
    expect(page.locator("#burst-name")).to_have_text("GRB130427B")  # Its window is empty.
    expect(page.locator("#burst-plot .u-over")).to_have_count(1)
    select_burst(page, "broken")
    expect(page.locator("#burst-results")).to_contain_text("no rows")
    names_by_search = {"ok": [markup_name], "130427A": [], "grb 130427 b": ["GRB130427B"]}
    for search, expected_names in names_by_search.items():
        page.fill("#search", search)
        assert read_listed_names(page) == expected_names
