// An interactive chart on uPlot's axes. It can be zoomed, and its points link to their bursts.
// Lengths are in CSS pixels.

const PIXELS_PER_POINT = 96 / 72;
const MIN_DRAG_WIDTH = 6;
/** A drag of less height than this selects the whole y range. */
const MIN_DRAG_HEIGHT = 18;
const MAX_PICK_DISTANCE = 14;
const Y_LABEL_WIDTH = 20;
const AXIS_SIZES = { x: 24, unlabeledX: 4, y: 56 };
const MIN_TICK_SPACINGS = { x: 52, y: 22 };
const MIN_LOG_TICK_COUNT = 3;

/** The multiples of each power of ten that may get ticks, from the coarsest set to the finest. */
const LOG_TICK_MANTISSAS = [
  [1],
  [1, 3],
  [1, 2, 5],
  Array.from({ length: 9 }, (_, i) => 1 + i),
  Array.from({ length: 90 }, (_, i) => 1 + i * 0.1),
];

/**
 * Compute the ticks of a logarithmic axis, from the coarsest mantissas that give enough of them.
 * @param {number} logMin
 * @param {number} logMax
 * @param {number} maxTickCount
 * @returns {number[]} log10 of each tick's value.
 */
function computeLogTicks(logMin, logMax, maxTickCount) {
  const listTicks = mantissas => {
    const candidates = [];
    for (let exponent = Math.floor(logMin); exponent <= logMax; exponent++) {
      candidates.push(...mantissas.map(mantissa => exponent + Math.log10(mantissa)));
    }
    return candidates.filter(tick => logMin <= tick && tick <= logMax);
  };
  const tickSets = LOG_TICK_MANTISSAS.values().map(listTicks);
  const ticks = tickSets.find(tickSet => tickSet.length >= MIN_LOG_TICK_COUNT) ?? [logMin, logMax];
  const stride = Math.ceil(ticks.length / maxTickCount);
  return ticks.filter((_, i) => i % stride === 0);
}

/** Format a tick from its log10 value, as in "3×10⁴". */
function formatLogTick(logValue) {
  const [mantissa, exponent] = (10 ** logValue).toExponential(2).split("e").map(Number);
  const power = `10${toSuperscript(exponent)}`;
  return mantissa === 1 ? power : `${mantissa}×${power}`;
}

/** Format a tick of a linear axis, without rounding noise. */
function formatLinearTick(value) {
  return String(Number(value.toFixed(4))).replace("-", "−");
}

/**
 * Build uPlot's options for one axis of a chart.
 * @param {Chart} chart
 * @param {"x"|"y"} dimension
 * @param {number} size The thickness of the axis with its tick labels.
 * @returns {object}
 */
function buildAxisOptions(chart, dimension, size) {
  const axis = chart[dimension];
  const options = {
    size,
    gap: 2,
    font: "12px system-ui, sans-serif",
    stroke: "#222",
    grid: { stroke: "#f0f0f0", width: 1 },
    ticks: { stroke: "#888", width: 1, size: 4 },
    values: (_, ticks) => ticks.map(axis.isLog ? formatLogTick : formatLinearTick),
  };
  if (axis.isLog) {
    options.splits = ({ bbox }, _, logMin, logMax) => {
      const length = (dimension === "x" ? bbox.width : bbox.height) / uPlot.pxRatio;
      const maxTickCount = Math.max(2, Math.floor(length / MIN_TICK_SPACINGS[dimension]));
      return computeLogTicks(logMin, logMax, maxTickCount);
    };
  } else if (axis.ticks.length) {
    options.splits = () => axis.ticks;
  }
  return options;
}

/** Limit a value to the range from `min` to `max`. */
function clamp(value, min, max) {
  return Math.min(Math.max(value, min), max);
}

class Plot {
  #chart;
  #options;
  #container;
  #uplot;
  #yLabel;
  #selectionMarker = createElement("div", { className: "selection-marker", hidden: true });
  #tooltip = createElement("div", { className: "tooltip", hidden: true });
  #zoomResetButton = createElement("button", { className: "zoom-reset", hidden: true }, "Zoom out");
  #zoomLimits = {};
  #selectedName = null;
  #dragStart = null;

  /** @type {Map<string, [number, number]>} The coordinates of each burst's point, by name. */
  burstCoordinates = new Map();

  /**
   * Append a plot to an element.
   * @param {HTMLElement} parent
   * @param {Chart} chart A decoded chart.
   * @param {object} options
   * @param {function(number): number} options.getHeight Gives the height for a width.
   * @param {function(Plot): Layer[]} options.getOverlayLayers Called at each redraw.
   * @param {boolean} [options.showXLabels]
   * @param {function(number, number): boolean} [options.onDrag] Receives the x range of a drag,
   *   and returns true if it has handled it. Otherwise the plot zooms.
   * @param {function(number[]|undefined): void} [options.onZoom] Receives each new x range.
   * @param {function(string): void} [options.onPick] Receives the name of a clicked burst.
   */
  constructor(parent, chart, options) {
    const { showXLabels = true } = options;
    this.#chart = chart;
    this.#options = options;
    for (const layer of chart.layers) {
      layer.burstNames?.forEach((name, i) => this.burstCoordinates.set(name, [layer.x[i], layer.y[i]]));
    }
    this.#container = createElement("div", { className: "plot", role: "img", ariaLabel: chart.title });
    parent.append(this.#container);
    this.#yLabel = createElement("div", { className: "y-label", innerHTML: chart.y.label });
    const xLabel = createElement("div", { className: "x-label", innerHTML: chart.x.label });
    xLabel.hidden = !showXLabels;

    // uPlot draws only the axes. Its one series is invisible, and the draw hook adds the layers.
    const placeholderData = [chart.x.limits, chart.y.limits];
    this.#uplot = new uPlot(this.#buildOptions(showXLabels), placeholderData, this.#container);
    this.#uplot.over.append(this.#selectionMarker, this.#tooltip);
    this.#container.append(this.#yLabel, this.#zoomResetButton, xLabel);
    this.#addListeners();
  }

  /**
   * Resize synchronously, because printing does not wait for the next frame.
   * @param {number} [width] By default, the container's.
   */
  resize(width) {
    this.#uplot.batch(() => this.#uplot.setSize(this.#computeSize(width)));
  }

  /** Draw the layers again, with the current overlay. */
  redraw() {
    this.#uplot.redraw(false);
  }

  /** Release uPlot's listeners. */
  destroy() {
    this.#uplot.destroy();
  }

  /**
   * Set the visible range, without calling `onZoom` or offering to zoom out.
   * @param {{x?: number[], y?: number[]}} limits An omitted range is the chart's own.
   */
  setLimits(limits) {
    this.#zoomLimits = limits;
    this.#zoomResetButton.hidden = true;
    this.#uplot.setData(this.#uplot.data);
  }

  /**
   * Circle one burst's point, if the plot has it.
   * @param {string|null} name
   */
  selectBurst(name) {
    this.#selectedName = name;
    this.#moveToBurst(this.#selectionMarker, name);
  }

  #buildOptions(showXLabels) {
    const chart = this.#chart;
    const buildScale = dimension => ({
      time: false,
      range: () => this.#zoomLimits[dimension] ?? chart[dimension].limits,
    });
    return {
      ...this.#computeSize(),
      padding: [6, 8, 0, 0],
      legend: { show: false },
      cursor: { show: false },
      scales: { x: buildScale("x"), y: buildScale("y") },
      axes: [
        buildAxisOptions(chart, "x", showXLabels ? AXIS_SIZES.x : AXIS_SIZES.unlabeledX),
        buildAxisOptions(chart, "y", AXIS_SIZES.y),
      ],
      series: [{}, { paths: () => null, points: { show: false } }],
      hooks: { draw: [uplot => this.#drawLayers(uplot)] },
    };
  }

  #computeSize(width = this.#container.clientWidth) {
    return { width: width - Y_LABEL_WIDTH, height: this.#options.getHeight(width) };
  }

  #zoom(limits) {
    this.setLimits(limits);
    this.#zoomResetButton.hidden = !limits.x;
    this.#options.onZoom?.(limits.x);
  }

  #drawLayers(uplot) {
    const { left, top, width, height } = uplot.bbox;
    const context = uplot.ctx;
    const viewport = {
      context,
      toPixelX: x => uplot.valToPos(x, "x", true),
      toPixelY: y => uplot.valToPos(y, "y", true),
      toPixelLength: points => points * PIXELS_PER_POINT * uPlot.pxRatio,
    };
    context.save();
    context.beginPath();
    context.rect(left, top, width, height);
    context.clip();
    for (const layer of [...this.#chart.layers, ...this.#options.getOverlayLayers(this)]) {
      drawLayer(viewport, layer);
    }
    context.restore();
    this.#yLabel.style.height = `${(top + height) / uPlot.pxRatio}px`;
    this.selectBurst(this.#selectedName);
  }

  /** Locate a burst's point in the plot area. The position is NaN if the plot has no such point. */
  #getBurstPosition(name) {
    const [x, y] = this.burstCoordinates.get(name) ?? [NaN, NaN];
    return { left: this.#uplot.valToPos(x, "x"), top: this.#uplot.valToPos(y, "y") };
  }

  /** Move an element to a burst's point, or hide it if that point is not in view. */
  #moveToBurst(element, name) {
    const { left, top } = this.#getBurstPosition(name);
    const width = this.#uplot.bbox.width / uPlot.pxRatio;
    const height = this.#uplot.bbox.height / uPlot.pxRatio;
    element.hidden = !(0 <= left && left <= width && 0 <= top && top <= height);
    element.style.left = `${left}px`;
    element.style.top = `${top}px`;
  }

  /** Find the name of the nearest burst within `MAX_PICK_DISTANCE` of a position, or null. */
  #findNearestBurst(position) {
    let nearestName = null;
    let minDistance = MAX_PICK_DISTANCE;
    for (const name of this.burstCoordinates.keys()) {
      const { left, top } = this.#getBurstPosition(name);
      const distance = Math.hypot(left - position.left, top - position.top);
      if (distance < minDistance) {
        nearestName = name;
        minDistance = distance;
      }
    }
    return nearestName;
  }

  /** Locate a pointer event, clamped to the plot area. */
  #getPointerPosition(event) {
    const { left, top, width, height } = this.#uplot.over.getBoundingClientRect();
    return { left: clamp(event.clientX - left, 0, width), top: clamp(event.clientY - top, 0, height) };
  }

  /** Compute the rectangle from the start of the drag to `end`. */
  #computeDragBox(end) {
    const start = this.#dragStart;
    const left = Math.min(start.left, end.left);
    const width = Math.abs(end.left - start.left);
    const height = Math.abs(end.top - start.top);
    if (height < MIN_DRAG_HEIGHT) return { left, width, top: 0, height: this.#uplot.over.clientHeight };
    return { left, width, top: Math.min(start.top, end.top), height };
  }

  #addListeners() {
    const plotArea = this.#uplot.over;
    plotArea.onpointerdown = event => {
      if (event.button !== 0) return;
      this.#dragStart = this.#getPointerPosition(event);
      plotArea.setPointerCapture(event.pointerId);
    };
    plotArea.onpointermove = event => {
      const position = this.#getPointerPosition(event);
      if (this.#dragStart) this.#uplot.setSelect(this.#computeDragBox(position));
      else this.#updateTooltip(position);
    };
    plotArea.onpointerup = event => {
      if (this.#dragStart) this.#finishDrag(this.#getPointerPosition(event));
      this.#resetPointerState();
    };
    plotArea.onpointercancel = () => this.#resetPointerState();
    plotArea.onpointerleave = () => this.#resetPointerState();
    plotArea.ondblclick = () => this.#zoom({});
    this.#zoomResetButton.onclick = () => this.#zoom({});
  }

  #updateTooltip(position) {
    const name = this.#findNearestBurst(position);
    this.#tooltip.textContent = name;
    this.#moveToBurst(this.#tooltip, name);
    this.#uplot.over.style.cursor = this.#tooltip.hidden ? "" : "pointer";
  }

  #resetPointerState() {
    this.#dragStart = null;
    this.#tooltip.hidden = true;
    this.#uplot.setSelect({ width: 0, height: 0 });
  }

  /** Treat a narrow drag as a click. Offer a wider one to `onDrag`, and otherwise zoom to it. */
  #finishDrag(end) {
    const { left, top, width, height } = this.#computeDragBox(end);
    if (width < MIN_DRAG_WIDTH) {
      const name = this.#findNearestBurst(end);
      if (name !== null) this.#options.onPick?.(name);
      return;
    }
    const x = [left, left + width].map(pixel => this.#uplot.posToVal(pixel, "x"));
    const y = [top + height, top].map(pixel => this.#uplot.posToVal(pixel, "y"));
    const isHandled = this.#options.onDrag?.(...x);
    if (!isHandled) this.#zoom({ x, y });
  }
}
