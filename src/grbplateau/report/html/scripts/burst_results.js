// The text and tables of the selected burst's results.

/**
 * @typedef {object} PanelLink A chart of the whole sample, to which a burst's results may link.
 * @property {string} title
 * @property {Plot} plot
 * @property {function(): void} show Scrolls to it.
 */

/** Create a table cell. */
function createCell(...children) {
  return createElement("td", {}, ...children);
}

/**
 * Create a heading and a table.
 * @param {string} title
 * @param {HTMLElement[][]} rows The cells of each row.
 * @param {string} [className]
 * @returns {HTMLElement[]} Empty if there are no rows.
 */
function createTitledTable(title, rows, className = "") {
  if (!rows.length) return [];
  const rowElements = rows.map(cells => createElement("tr", {}, ...cells));
  return [createElement("h4", {}, title), createElement("table", { className }, ...rowElements)];
}

/** Format the HTML of a unit to follow a label; empty for a dimensionless quantity. */
function formatUnitSuffix(unit) {
  return unit ? ` (${unit})` : "";
}

/** Create the paragraph with a burst's status, class, warnings and remarks. */
function createStatusParagraph(burst) {
  const clauses = [`status: ${burst.status}`];
  if (burst.morphology) clauses.push(`class: ${burst.morphology}`);
  if (burst.isPlatinum) clauses.push("passes the Platinum cuts");
  const paragraph = createElement("p", {}, createElement("b", {}, toSentence(clauses.join("; "))));
  if (burst.warnings.length) {
    paragraph.append(
      " ",
      createElement("span", { className: "warning" }, toSentence(burst.warnings.join("; "))),
    );
  }
  for (const remark of burst.remarks) paragraph.append(` ${toSentence(remark)}`);
  return paragraph;
}

/** Create the cell with a burst's residual in a relation fit, or the reason why the fit omits it. */
function createMembershipCell({ residuals, outliers, exclusions }, name) {
  if (Object.hasOwn(residuals, name)) {
    const text = `used; residual ${formatEstimate(residuals[name])} dex`;
    return createCell(outliers.includes(name) ? `${text}, a probable outlier` : text);
  }
  const reason = Object.keys(exclusions).find(key => exclusions[key].includes(name));
  return createElement("td", { innerHTML: `left out: ${reason ?? "not in the catalogue"}` });
}

/** Create the link to a panel. */
function createPanelLink(panel) {
  const link = createElement("a", { href: "#" }, panel.title);
  link.onclick = event => {
    event.preventDefault();
    panel.show();
  };
  return link;
}

/** Create the table of every relation fit, and of each other panel that has the burst's point. */
function createFitTable({ name }, panels) {
  const rows = [];
  for (const panel of panels) {
    const fit = reportData.fits[panel.title];
    const isPlotted = panel.plot.burstCoordinates.has(name);
    if (!fit && !isPlotted) continue;
    rows.push([
      createCell(isPlotted ? createPanelLink(panel) : panel.title),
      fit ? createMembershipCell(fit, name) : createCell("plotted"),
    ]);
  }
  return createTitledTable("Fits", rows);
}

/** Create a table for each group of the quantities that a burst has. */
function createQuantityTables(burst) {
  const quantities = Object.values(reportData.quantities).filter(({ value }) => value[burst.index] != null);
  const createCells = quantity => [
    createCell(quantity.description, createElement("span", { innerHTML: formatUnitSuffix(quantity.unit) })),
    createElement("td", { innerHTML: quantity.symbol }),
    createCell(...renderInterval(quantity, burst)),
  ];
  const elements = [];
  for (const [group, members] of Map.groupBy(quantities, quantity => quantity.group)) {
    elements.push(...createTitledTable(group, members.map(createCells), "quantities"));
  }
  return elements;
}

/**
 * Create the table of a burst's segments, flares or closure relations, and define its symbols.
 * @param {string} key A key of `reportData.detailHeaders`.
 * @param {(string|number[])[][]} rows Each cell is text, or a value with any error.
 * @returns {HTMLElement[]} Empty if there are no rows.
 */
function createDetailTable(key, rows) {
  if (!rows.length) return [];
  const { title, columns } = reportData.detailHeaders[key];
  const headerCells = columns.map(({ symbol, unit }) =>
    createElement("th", { innerHTML: symbol + formatUnitSuffix(unit) }),
  );
  const createValueCell = cell => createCell(Array.isArray(cell) ? formatEstimate(...cell) : cell);
  const bodyRows = rows.map(row => row.map(createValueCell));
  const definitions = createElement("p", { className: "definitions" });
  for (const { symbol, description } of columns) {
    if (description) definitions.append(createElement("span", { innerHTML: symbol }), `, ${description}. `);
  }
  return [...createTitledTable(title, [headerCells, ...bodyRows]), definitions];
}

/**
 * Render all of a burst's results.
 * @param {Burst} burst
 * @param {object} tables The rows of its detail tables, by key.
 * @param {PanelLink[]} panels
 * @returns {HTMLElement[]}
 */
function renderBurstResults(burst, tables, panels) {
  return [
    createStatusParagraph(burst),
    ...createFitTable(burst, panels),
    ...createQuantityTables(burst),
    ...Object.entries(tables).flatMap(([key, rows]) => createDetailTable(key, rows)),
  ];
}
