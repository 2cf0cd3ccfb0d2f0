// Decoding of a chart, and drawing of its layers on a canvas.

/**
 * @typedef {object} Layer A layer of charts/marks.py, with the keys of `_encode_layer` in encoding.py.
 * Its coordinates are log10 values on a logarithmic axis.
 * @property {"Line"|"Points"|"ShadedArea"|"TextLabels"} type
 */

/**
 * @typedef {object} Chart From `encode_chart` in encoding.py.
 * @property {string} title
 * @property {object} x The x axis.
 * @property {object} y The y axis.
 * @property {Layer[]} layers
 */

/**
 * @typedef {object} Viewport A canvas context, with conversions to its pixels.
 * @property {CanvasRenderingContext2D} context
 * @property {function(number): number} toPixelX From an x coordinate.
 * @property {function(number): number} toPixelY From a y coordinate.
 * @property {function(number): number} toPixelLength From a length in points.
 */

/** Dash and gap lengths in line widths, by matplotlib's line style. */
const DASH_PATTERNS = { "-": [], "--": [3.7, 1.6], ":": [1, 1.65] };

/** The vertices of each filled marker in units of its radius, by matplotlib's code. */
// prettier-ignore
const MARKER_POLYGONS = {
  s: [[-0.8, -0.8], [0.8, -0.8], [0.8, 0.8], [-0.8, 0.8]],
  D: [[0, -1.3], [1.3, 0], [0, 1.3], [-1.3, 0]],
  v: [[-1, -1], [1, -1], [0, 1]],
  "^": [[-1, 1], [1, 1], [0, -1]],
};

/** The line segments of each unfilled marker, as [x0, y0, x1, y1] in units of its radius. */
// prettier-ignore
const MARKER_SEGMENTS = {
  x: [[-1, -1, 1, 1], [-1, 1, 1, -1]],
  P: [[-1.2, 0, 1.2, 0], [0, -1.2, 0, 1.2]],
  "*": [[-1, -0.6, 1, 0.6], [-1, 0.6, 1, -0.6], [0, -1.2, 0, 1.2]],
};

const ERROR_BAR_WIDTH_POINTS = 0.6;
const ERROR_BAR_OPACITY = 0.45;
const LABEL_FONT_POINTS = 9;
const LEGEND_KEY_PIXELS = { width: 40, height: 24, perPoint: 2.7 };

/**
 * Decode delta-encoded coordinates.
 * @param {(number|null)[]|undefined} deltas In steps. Null interrupts a line.
 * @param {{stepsPerUnit: number}} axis
 * @returns {number[]|undefined} The coordinates, with NaN for null.
 */
function decodeCoordinates(deltas, { stepsPerUnit }) {
  let steps = 0;
  return deltas?.map(delta => {
    if (delta === null) return NaN;
    steps += delta;
    return steps / stepsPerUnit;
  });
}

/**
 * Decode the lengths of the lower and upper error bars.
 * @param {number[][]|undefined} errors In steps.
 * @param {{stepsPerUnit: number}} axis
 * @returns {number[][]|undefined}
 */
function decodeErrors(errors, { stepsPerUnit }) {
  return errors?.map(lengths => lengths.map(length => length / stepsPerUnit));
}

/**
 * Decode the coordinates of all a chart's layers.
 * @param {Chart} chart As Python encoded it.
 * @returns {Chart}
 */
function decodeChart(chart) {
  const layers = chart.layers.map(layer => ({
    ...layer,
    x: decodeCoordinates(layer.x, chart.x),
    y: decodeCoordinates(layer.y, chart.y),
    yLow: decodeCoordinates(layer.yLow, chart.y),
    yHigh: decodeCoordinates(layer.yHigh, chart.y),
    xErrors: decodeErrors(layer.xErrors, chart.x),
    yErrors: decodeErrors(layer.yErrors, chart.y),
  }));
  return { ...chart, layers };
}

/** Add a line segment, in pixels, to the context's path. */
function addSegment(context, x0, y0, x1, y1) {
  context.moveTo(x0, y0);
  context.lineTo(x1, y1);
}

/** Draw one marker, by its matplotlib code. The centre and the radius are in pixels. */
function drawMarker(context, marker, x, y, radius) {
  context.beginPath();
  if (marker in MARKER_SEGMENTS) {
    for (const [x0, y0, x1, y1] of MARKER_SEGMENTS[marker]) {
      addSegment(context, x + x0 * radius, y + y0 * radius, x + x1 * radius, y + y1 * radius);
    }
    context.stroke();
    return;
  }
  if (marker in MARKER_POLYGONS) {
    for (const [dx, dy] of MARKER_POLYGONS[marker]) context.lineTo(x + dx * radius, y + dy * radius);
  } else {
    context.arc(x, y, radius, 0, 2 * Math.PI);
  }
  context.fill();
}

/** Draw a polyline, which a NaN vertex interrupts. */
function drawLine({ context, toPixelX, toPixelY, toPixelLength }, layer) {
  context.lineWidth = toPixelLength(layer.width);
  context.setLineDash(DASH_PATTERNS[layer.lineStyle].map(length => toPixelLength(length * layer.width)));
  const isFiniteVertex = i => Number.isFinite(layer.x[i] + layer.y[i]);
  for (const [i, x] of layer.x.entries()) {
    if (!isFiniteVertex(i)) continue;
    if (isFiniteVertex(i - 1)) context.lineTo(toPixelX(x), toPixelY(layer.y[i]));
    else context.moveTo(toPixelX(x), toPixelY(layer.y[i]));
  }
  context.stroke();
}

/** Fill the area between a layer's lower and upper curves. */
function drawShadedArea({ context, toPixelX, toPixelY }, { x, yLow, yHigh }) {
  for (let i = 0; i < x.length; i++) context.lineTo(toPixelX(x[i]), toPixelY(yLow[i]));
  for (let i = x.length - 1; i >= 0; i--) context.lineTo(toPixelX(x[i]), toPixelY(yHigh[i]));
  context.fill();
}

/** Draw each of a layer's texts, centred at the layer's offset from its coordinates. */
function drawTextLabels({ context, toPixelX, toPixelY, toPixelLength }, layer) {
  context.font = `${toPixelLength(LABEL_FONT_POINTS)}px system-ui, sans-serif`;
  context.textAlign = "center";
  context.textBaseline = "middle";
  const [offsetX, offsetY] = layer.offset.map(toPixelLength);
  for (const [i, text] of layer.texts.entries()) {
    context.fillText(text, toPixelX(layer.x[i]) + offsetX, toPixelY(layer.y[i]) - offsetY);
  }
}

/** Draw the error bars of a layer of points. */
function drawErrorBars({ context, toPixelX, toPixelY, toPixelLength }, layer) {
  const { xErrors, yErrors } = layer;
  context.lineWidth = toPixelLength(ERROR_BAR_WIDTH_POINTS);
  context.globalAlpha = ERROR_BAR_OPACITY;
  for (const [i, x] of layer.x.entries()) {
    const y = layer.y[i];
    context.beginPath(); // One path for each point rasterizes much faster than one for all.
    if (xErrors) {
      addSegment(context, toPixelX(x - xErrors[0][i]), toPixelY(y), toPixelX(x + xErrors[1][i]), toPixelY(y));
    }
    if (yErrors) {
      addSegment(context, toPixelX(x), toPixelY(y - yErrors[0][i]), toPixelX(x), toPixelY(y + yErrors[1][i]));
    }
    context.stroke();
  }
}

/** Draw a layer's markers over its error bars. */
function drawPoints(viewport, layer) {
  const { context, toPixelX, toPixelY, toPixelLength } = viewport;
  drawErrorBars(viewport, layer);
  context.lineWidth = toPixelLength(1);
  context.globalAlpha = 1;
  const radius = toPixelLength(layer.size / 2 + 0.15);
  for (const [i, x] of layer.x.entries()) {
    drawMarker(context, layer.marker, toPixelX(x), toPixelY(layer.y[i]), radius);
  }
}

const LAYER_RENDERERS = {
  Line: drawLine,
  Points: drawPoints,
  ShadedArea: drawShadedArea,
  TextLabels: drawTextLabels,
};

/**
 * Draw one decoded layer, and leave the context's state unchanged.
 * @param {Viewport} viewport
 * @param {Layer} layer
 */
function drawLayer(viewport, layer) {
  const { context } = viewport;
  context.save();
  context.fillStyle = layer.color;
  context.strokeStyle = layer.color;
  context.globalAlpha = layer.opacity ?? 1;
  context.beginPath();
  LAYER_RENDERERS[layer.type](viewport, layer);
  context.restore();
}

/**
 * Create a layer's legend entry: a sample of its style, and its label.
 * @param {Layer} layer
 * @returns {HTMLElement}
 */
function createLegendEntry(layer) {
  const { width, height, perPoint } = LEGEND_KEY_PIXELS;
  const canvas = createElement("canvas", { width, height });
  const viewport = {
    context: canvas.getContext("2d"),
    toPixelX: fraction => width * fraction,
    toPixelY: fraction => height * fraction,
    toPixelLength: points => perPoint * points,
  };
  drawLayer(viewport, {
    ...layer,
    x: layer.type === "Points" ? [0.5] : [0, 1],
    y: [0.5, 0.5],
    yLow: [0.1, 0.1],
    yHigh: [0.9, 0.9],
    xErrors: null,
    yErrors: null,
  });
  return createElement("span", {}, canvas, createElement("span", { innerHTML: layer.label }));
}

/**
 * Create the legend of the layers that have a label.
 * @param {Layer[]} layers
 * @returns {HTMLElement}
 */
function createLegend(layers) {
  const entries = layers.filter(layer => layer.label).map(createLegendEntry);
  return createElement("div", { className: "legend" }, ...entries);
}
