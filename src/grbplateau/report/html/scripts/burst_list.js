// The table of bursts.

/** Rows are created in batches as they are scrolled to, so that thousands open as fast as hundreds. */
const ROW_BATCH_SIZE = 600;

/** Find the first of some quantities for which any burst has a value. */
function findListedQuantity(...names) {
  return names.find(name => name in reportData.quantities);
}

// If every plateau ends in a drop, the columns are those of the break.
const END_TIME_COLUMN = findListedQuantity("log_ta", "log_tb");
const DEFAULT_COLUMNS = [
  findListedQuantity("redshift"),
  END_TIME_COLUMN,
  findListedQuantity("log_fa", "log_fb"),
  findListedQuantity("alpha", "alpha_decay"),
].filter(Boolean);

const burstList = {
  /** @type {Burst[]} The bursts that match the view, in its order. Not all have a row yet. */
  bursts: [],
  columns: DEFAULT_COLUMNS,
  /** The one quantity that a narrow screen shows. */
  primaryColumn: END_TIME_COLUMN,
  table: getElement("burst-table"),
  body: getElement("burst-table").tBodies[0],

  /**
   * Rebuild the table. A quantity that the view sorts or filters by replaces the last column.
   * @param {ViewState} viewState
   */
  render(viewState) {
    const activeKeys = [viewState.sortKey, ...viewState.filters.map(filter => filter.key)];
    const activeColumn = activeKeys.map(key => numericFields.get(key)?.quantityName).find(Boolean);
    this.primaryColumn = activeColumn ?? END_TIME_COLUMN;
    this.columns = DEFAULT_COLUMNS;
    if (activeColumn && !DEFAULT_COLUMNS.includes(activeColumn)) {
      this.columns = [...DEFAULT_COLUMNS.slice(0, -1), activeColumn];
    }
    this.bursts = findBursts(viewState);
    getElement("match-count").textContent = `${this.bursts.length} of ${allBursts.length}`;
    this.table.tHead.replaceChildren(this.createHeaderRow(viewState));
    this.body.replaceChildren();
    this.appendRows(ROW_BATCH_SIZE);
  },

  /** Create rows until the table has `rowCount` of them, or one for each matching burst. */
  appendRows(rowCount) {
    const bursts = this.bursts.slice(this.body.rows.length, rowCount);
    this.body.append(...bursts.map(burst => this.createRow(burst)));
  },

  /** Build the class attribute of a quantity's cells. */
  getColumnClasses(name) {
    return name === this.primaryColumn ? name : `${name} secondary-column`;
  },

  /** Create the header, whose buttons have their sort keys as values. */
  createHeaderRow({ sortKey, isReversed }) {
    const direction = isReversed ? "descending" : "ascending";
    const createSortCell = (key, innerHTML, className = "", title = "") => {
      const button = createElement("button", { type: "button", value: key, innerHTML, title });
      return createElement("th", { className, ariaSort: key === sortKey ? direction : null }, button);
    };
    const quantityCells = this.columns.map(name => {
      const { symbol, unit, description } = reportData.quantities[name];
      return createSortCell(
        name,
        `${symbol}<small>${unit}</small>`,
        this.getColumnClasses(name),
        description,
      );
    });
    return createElement(
      "tr",
      {},
      createSortCell("name", "Burst"),
      createSortCell("status", "Status"),
      ...quantityCells,
      createElement("th", { className: "morphology" }, "Class"),
    );
  },

  /** Create a burst's row, which holds the burst as its `burst` property. */
  createRow(burst) {
    const nameCell = createElement("td", { title: burst.name }, burst.name);
    if (burst.hasMajorWarning) {
      nameCell.append(
        " ",
        createElement("b", { className: "warning", title: burst.warnings.join("; ") }, "?"),
      );
    }
    const quantityCells = this.columns.map(name => {
      const text = formatQuantity(reportData.quantities[name], burst);
      const cell = createElement("td", { className: this.getColumnClasses(name) }, text);
      cell.classList.toggle("withheld", burst.withheldQuantities.includes(name));
      return cell;
    });
    const row = createElement(
      "tr",
      { burst },
      nameCell,
      createElement("td", {}, burst.status),
      ...quantityCells,
      createElement("td", { className: "morphology" }, burst.morphology),
    );
    this.updateChoiceClasses(row);
    return row;
  },

  /** Style a row by its burst's current choice. */
  updateChoiceClasses(row) {
    row.classList.toggle("excluded", choiceStore.getChoice(row.burst.name).exclude);
    row.classList.toggle("has-choice", choiceStore.hasChoice(row.burst.name));
  },

  /**
   * Highlight a burst's row, and scroll the table's pane to it without scrolling the page.
   * @param {Burst|undefined} burst
   */
  selectRow(burst) {
    this.body.querySelector(".selected")?.classList.remove("selected");
    const index = this.bursts.indexOf(burst);
    if (index < 0) return;
    if (index >= this.body.rows.length) this.appendRows(index + ROW_BATCH_SIZE);
    const row = this.body.rows[index];
    row.classList.add("selected");
    const pane = getElement("burst-table-pane");
    const minScrollTop = row.offsetTop + 2 * row.offsetHeight - pane.clientHeight;
    const maxScrollTop = row.offsetTop - this.table.tHead.offsetHeight;
    pane.scrollTop = clamp(pane.scrollTop, minScrollTop, maxScrollTop);
  },
};
