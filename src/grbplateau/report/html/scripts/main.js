// The view state, the panels of the whole sample, and the event handlers.

/** In pixels. Two such plots fit on an A4 page. */
const PRINTED_PLOT_WIDTH = 540;
const PANEL_HEIGHT = { aspectRatio: 0.62, min: 280, max: 420 };
const EXCLUDED_POINT_STYLE = { type: "Points", color: "#d55e00", marker: "x", size: 9 };
const SELECTION_OFFSETS_BY_KEY = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 };
/** More rows are created when fewer than this many pane heights remain from the top of the pane. */
const PRELOADED_PANE_HEIGHTS = 3;

/** @type {ViewState} */
let viewState = { search: "", filters: [], sortKey: DEFAULT_SORT_KEY, isReversed: false, selectedName: null };
/** The serialized indices of the bursts that the panels last drew as excluded. */
let drawnExclusions = null;

/** @type {PanelLink[]} */
const panels = [...document.querySelectorAll(".panel-plot")].map(createPanel);

/**
 * Draw one of the report's charts with its legend.
 * @param {HTMLElement} parent
 * @param {number} index Its position in `reportData.charts`.
 * @returns {PanelLink}
 */
function createPanel(parent, index) {
  const chart = decodeChart(reportData.charts[index]);
  const plot = new Plot(parent, chart, {
    getHeight: width => clamp(PANEL_HEIGHT.aspectRatio * width, PANEL_HEIGHT.min, PANEL_HEIGHT.max),
    getOverlayLayers: buildExclusionLayers,
    onPick: navigateToBurst,
  });
  parent.append(createLegend(chart.layers));
  const figure = parent.closest("figure");
  return { title: figure.dataset.title, plot, show: () => navigateToElement(figure) };
}

/** Build the crosses over a plot's points of excluded bursts. */
function buildExclusionLayers(plot) {
  const layer = { ...EXCLUDED_POINT_STYLE, x: [], y: [] };
  for (const [name, [x, y]] of plot.burstCoordinates) {
    if (!choiceStore.getChoice(name).exclude) continue;
    layer.x.push(x);
    layer.y.push(y);
  }
  return [layer];
}

/** Scroll to an element in a new history entry, so that Back returns to the current position. */
function navigateToElement(element) {
  history.pushState(viewState, "");
  element.scrollIntoView();
}

/** Scroll to the list and select a burst. The search and filters are cleared if they hide it. */
function navigateToBurst(name) {
  const isListed = burstList.bursts.includes(burstsByName.get(name));
  navigateToElement(getElement("burst-browser"));
  updateView(isListed ? { selectedName: name } : { selectedName: name, search: "", filters: [] });
  renderControls();
}

/**
 * Change the view state and display it. If the requested burst is not listed, the first is selected.
 * @param {Partial<ViewState>} changes
 */
function updateView(changes) {
  viewState = { ...viewState, ...changes };
  if (Object.keys(changes).some(key => key !== "selectedName")) burstList.render(viewState);
  const requestedBurst = burstsByName.get(viewState.selectedName);
  const burst = burstList.bursts.includes(requestedBurst) ? requestedBurst : burstList.bursts[0];
  viewState.selectedName = burst?.name ?? null;
  burstList.selectRow(burst);
  burstDetails.showBurst(burst, panels);
  for (const { plot } of panels) plot.selectBurst(viewState.selectedName);
  history.replaceState(viewState, "");
}

/** Display the view state of the current history entry. */
function restoreView() {
  updateView({ ...viewState, ...history.state });
  renderControls();
}

/** Set the search, sort and filter controls from the view state. */
function renderControls() {
  getElement("search").value = viewState.search;
  getElement("sort").value = viewState.sortKey;
  const filterControls = viewState.filters.map((filter, index) =>
    createFilterControls(filter, editedFilter => replaceFilter(index, editedFilter)),
  );
  getElement("filters").replaceChildren(...filterControls);
}

/** Add an unbounded filter on the first quantity. */
function addFilter() {
  const [key] = numericFields.keys();
  updateView({ filters: [...viewState.filters, { key, min: "", max: "" }] });
  renderControls();
}

/** Replace the filter at an index, or remove it if `filter` is null. */
function replaceFilter(index, filter) {
  if (filter) {
    updateView({ filters: viewState.filters.with(index, filter) });
  } else {
    updateView({ filters: viewState.filters.toSpliced(index, 1) });
    renderControls();
  }
}

/** Select the burst `offset` rows from the selected one, if there is one. */
function moveSelection(offset) {
  const index = burstList.bursts.indexOf(burstsByName.get(viewState.selectedName));
  const burst = burstList.bursts[index + offset];
  if (burst) updateView({ selectedName: burst.name });
}

/** Sort the list and select its first burst. */
function sortBursts(sortKey, isReversed) {
  updateView({ sortKey, isReversed, selectedName: null });
  getElement("sort").value = sortKey;
}

/** Update everything that displays a choice. The panels are redrawn only if the exclusions changed. */
function refreshChoices() {
  showChoiceCount();
  for (const row of burstList.body.rows) burstList.updateChoiceClasses(row);
  burstDetails.fillForm();
  for (const plot of burstDetails.plots) plot.redraw();
  const excludedBursts = allBursts.filter(({ name }) => choiceStore.getChoice(name).exclude);
  const exclusions = excludedBursts.map(({ index }) => index).join();
  if (exclusions !== drawnExclusions) {
    for (const { plot } of panels) plot.redraw();
    drawnExclusions = exclusions;
  }
}

/** Fit every plot to its container. */
function resizePlots() {
  for (const { plot } of panels) plot.resize();
  for (const plot of burstDetails.plots) plot.resize();
}

/** Sort by a clicked heading, or select a clicked row. */
function handleTableClick({ target }) {
  const sortKey = target.closest("button")?.value;
  const burst = target.closest("tr")?.burst;
  if (sortKey) sortBursts(sortKey, sortKey === viewState.sortKey && !viewState.isReversed);
  if (burst) updateView({ selectedName: burst.name });
}

/** Create the next batch of rows when the pane nears its end. */
function handleTableScroll({ target: pane }) {
  if (pane.scrollTop + PRELOADED_PANE_HEIGHTS * pane.clientHeight > pane.scrollHeight) {
    burstList.appendRows(burstList.body.rows.length + ROW_BATCH_SIZE);
  }
}

/** Test whether a key press is meant for the list: it is in view or focused, and no field takes the key. */
function isListShortcut(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return false;
  const browser = getElement("burst-browser");
  const { top, bottom } = browser.getBoundingClientRect();
  const isInView = top < innerHeight / 2 && bottom > innerHeight / 2;
  const isTyping = event.target.matches("select, input:not([type=checkbox])");
  const isArrowInSearch = event.target.id === "search" && event.key.startsWith("Arrow");
  return (isInView || browser.contains(event.target)) && (!isTyping || isArrowInSearch);
}

/** Move the selection, or toggle the selected burst's exclusion. */
function handleKeyDown(event) {
  if (!isListShortcut(event)) return;
  const name = viewState.selectedName;
  if (event.key in SELECTION_OFFSETS_BY_KEY) {
    moveSelection(SELECTION_OFFSETS_BY_KEY[event.key]);
    event.preventDefault();
  } else if (event.key === "x" && name) {
    choiceStore.updateChoice(name, { exclude: !choiceStore.getChoice(name).exclude });
    event.preventDefault();
  }
}

getElement("sort").append(...createFieldOptions(sortFields));
getElement("sort").onchange = event => sortBursts(event.target.value, false);
getElement("reverse-order").onclick = () => sortBursts(viewState.sortKey, !viewState.isReversed);
getElement("search").oninput = event => updateView({ search: event.target.value });
getElement("search-form").onsubmit = event => event.preventDefault();
getElement("add-filter").disabled = !numericFields.size;
getElement("add-filter").onclick = addFilter;
getElement("burst-table").onclick = handleTableClick;
getElement("burst-table-pane").onscroll = handleTableScroll;
getElement("previous").onclick = () => moveSelection(-1);
getElement("next").onclick = () => moveSelection(1);
getElement("show-reconstruction").onchange = () => burstDetails.drawPlots();
getElement("download-choices").onclick = downloadChoices;
burstDetails.form.onsubmit = event => event.preventDefault();
burstDetails.form.oninput = () => burstDetails.saveForm();
burstDetails.form.onreset = event => {
  event.preventDefault();
  choiceStore.updateChoice(burstDetails.burst.name, EMPTY_CHOICE);
};

addEventListener("keydown", handleKeyDown);
addEventListener("choicechange", refreshChoices);
addEventListener("storage", () => {
  choiceStore.loadEdits();
  refreshChoices();
});
addEventListener("popstate", restoreView);
addEventListener("pageshow", event => {
  if (event.persisted) restoreView();
});
addEventListener("resize", () => {
  if (!matchMedia("print").matches) resizePlots();
});
addEventListener("beforeprint", () => {
  burstList.appendRows(Infinity);
  for (const { plot } of panels) plot.resize(PRINTED_PLOT_WIDTH);
});
addEventListener("afterprint", resizePlots);

choiceStore.loadEdits();
showChoiceCount();
restoreView();
