// The selected burst: its plots, the form for the reader's choice, and its results.

const encodedBurstDetails = getElement("encoded-burst-details").textContent.split("\n");
const DRAGGED_TIME_SIGNIFICANT_DIGITS = 4;
/** These stand for the open ends of a time interval on a logarithmic axis. */
const MIN_TIME_SECONDS = 1e-12;
const MAX_TIME_SECONDS = 1e12;
/** The style of a time interval that is not fitted. It is taller than any plot. */
const IGNORED_INTERVAL_STYLE = {
  type: "ShadedArea",
  color: "#d55e00",
  opacity: 0.14,
  yLow: [-200, -200],
  yHigh: [200, 200],
};
/** The heights of the fit and its residuals, as fractions of their total. */
const FIT_HEIGHT_FRACTIONS = [0.73, 0.27];
const MIN_BURST_PLOT_HEIGHT = 270;

/**
 * Decode the output of `encode_burst_details` in burst_details.py.
 * @param {Burst} burst
 * @returns {Promise<{fit?: Chart, residuals?: Chart, reconstruction?: Chart, tables: object}>}
 */
async function decodeBurstDetails(burst) {
  const base64 = encodedBurstDetails[burst.index];
  if (!base64) return { tables: {} };
  const bytes = Uint8Array.from(atob(base64), character => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

/** Compute the total height of a burst's plots from their width, in pixels. */
function computeBurstPlotHeight(width) {
  return Math.max(MIN_BURST_PLOT_HEIGHT, Math.min(0.85 * width, 0.5 * innerHeight));
}

/** Parse a time input: null if it is empty, and NaN if it is not a number. */
function parseTimeInput({ value }) {
  return value.trim() ? Number(value) : null;
}

const burstDetails = {
  /** @type {Burst|undefined} The burst on display. */
  burst: undefined,
  /** @type {Burst|undefined} The last argument of `showBurst`, which may still be decoding. */
  requestedBurst: undefined,
  content: undefined,
  /** @type {Plot[]} */
  plots: [],
  form: getElement("choice-form"),
  /** True while the form's input is stored. The form must not be rewritten as the reader types. */
  isSavingForm: false,

  /**
   * Decode and display a burst, unless another is requested in the meantime.
   * @param {Burst|undefined} burst Undefined if no burst matches the search.
   * @param {PanelLink[]} panels
   */
  async showBurst(burst, panels) {
    this.requestedBurst = burst;
    const content = burst && (await decodeBurstDetails(burst));
    if (this.requestedBurst !== burst) return;
    this.burst = burst;
    this.content = content;
    getElement("burst-name").textContent = burst?.name ?? "No burst matches";
    getElement("reconstruction-label").hidden = !(content?.fit && content.reconstruction);
    this.form.hidden = !burst;
    const results = burst ? renderBurstResults(burst, content.tables, panels) : [];
    getElement("burst-results").replaceChildren(...results);
    this.drawPlots();
    this.fillForm();
  },

  /** Select the fit with its residuals, or the reconstruction if it is requested or there is no fit. */
  selectCharts() {
    const { fit, residuals, reconstruction } = this.content ?? {};
    if (reconstruction && (!fit || getElement("show-reconstruction").checked)) return [reconstruction];
    return fit ? [fit, residuals] : [];
  },

  /** Replace the plots. The fit and its residuals share their x range. */
  drawPlots() {
    const parent = getElement("burst-plot");
    for (const plot of this.plots) plot.destroy();
    parent.replaceChildren();
    const charts = this.selectCharts().map(decodeChart);
    const heightFractions = charts.length > 1 ? FIT_HEIGHT_FRACTIONS : [1];
    this.plots = charts.map(
      (chart, index) =>
        new Plot(parent, chart, {
          getHeight: width => heightFractions[index] * computeBurstPlotHeight(width),
          showXLabels: index === charts.length - 1,
          getOverlayLayers: () => this.buildIgnoredIntervalLayers(),
          onDrag: (logStart, logEnd) => this.handleDrag(logStart, logEnd),
          onZoom: x => this.plots[1 - index]?.setLimits({ x }),
        }),
    );
    if (charts.length) parent.append(createLegend(charts[0].layers));
  },

  /** Build the shading of the times that the burst's choice leaves out of the fit. */
  buildIgnoredIntervalLayers() {
    if (!this.burst) return [];
    const { start, end, masks } = choiceStore.getChoice(this.burst.name);
    const intervals = [[0, start ?? 0], [end ?? MAX_TIME_SECONDS, MAX_TIME_SECONDS], ...masks];
    const toLogTime = time => Math.log10(Math.max(time, MIN_TIME_SECONDS));
    return intervals.map(interval => ({ ...IGNORED_INTERVAL_STYLE, x: interval.map(toLogTime) }));
  },

  /**
   * Set the fit window or add a mask, as the drag mode says.
   * @param {number} logStart log10 of the earlier time, in seconds.
   * @param {number} logEnd log10 of the later time.
   * @returns {boolean} False if the plot should zoom instead.
   */
  handleDrag(logStart, logEnd) {
    const mode = getElement("drag-mode").value;
    if (mode === "zoom") return false;
    const toTime = logTime => Number((10 ** logTime).toPrecision(DRAGGED_TIME_SIGNIFICANT_DIGITS));
    const start = toTime(logStart);
    const end = toTime(logEnd);
    if (start < end) {
      const { name } = this.burst;
      const masks = [...choiceStore.getChoice(name).masks, [start, end]];
      choiceStore.updateChoice(name, mode === "window" ? { start, end } : { masks });
    }
    return true;
  },

  /** Write the burst's current choice into the form. */
  fillForm() {
    if (!this.burst || this.isSavingForm) return;
    const { exclude, note, start, end, masks } = choiceStore.getChoice(this.burst.name);
    const inputs = this.form.elements;
    inputs.exclude.checked = exclude;
    for (const [name, value] of Object.entries({ note, start, end, masks: formatMasks(masks) })) {
      inputs[name].value = value ?? "";
      inputs[name].setCustomValidity("");
    }
  },

  /** Store the form as the burst's choice. An invalid window or mask is flagged, and not stored. */
  saveForm() {
    const inputs = this.form.elements;
    const changes = { exclude: inputs.exclude.checked, note: inputs.note.value };

    const start = parseTimeInput(inputs.start);
    const end = parseTimeInput(inputs.end);
    const isWindowValid = (start ?? 0) >= 0 && (start ?? 0) < (end ?? Infinity) && end !== Infinity;
    const windowMessage = isWindowValid ? "" : "Enter times in seconds, with the start before the end";
    inputs.start.setCustomValidity(windowMessage);
    inputs.end.setCustomValidity(windowMessage);
    if (isWindowValid) Object.assign(changes, { start, end });

    const masks = parseMasks(inputs.masks.value);
    inputs.masks.setCustomValidity(masks ? "" : "Enter START:END in seconds, as in 300:900");
    if (masks) changes.masks = masks;

    this.isSavingForm = true;
    choiceStore.updateChoice(this.burst.name, changes);
    this.isSavingForm = false;
  },
};
