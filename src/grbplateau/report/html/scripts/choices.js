// The reader's choices for each burst: stored in the browser, and exported as the table that `run` reads.
//
// Saved choices must load in every version. So do not change STORAGE_KEY, the keys of an Edit, or
// the keys of a Choice and their order.

/**
 * @typedef {object} Choice
 * @property {number|null} start The start of the fit window, in seconds.
 * @property {number|null} end Its end.
 * @property {number[][]} masks Time intervals to ignore, each [start, end] in seconds.
 * @property {boolean} exclude Whether to leave the burst out of relations and cosmology.
 * @property {string} note
 */

/**
 * @typedef {object} Edit
 * @property {Choice} choice
 * @property {string} over The serialized choice that the run had applied when the edit was made.
 *   The edit is stale in the report of a run that applied a different one.
 */

/** @type {Choice} */
const EMPTY_CHOICE = { start: null, end: null, masks: [], exclude: false, note: "" };
const STORAGE_KEY = `grbplateau choices ${reportData.curvesDigest}`;
const CHOICES_HEADER = "name,exclude,start (s),end (s),mask (s),note";
const BYTE_ORDER_MARK = "\ufeff";

const appliedChoices = new Map(Object.entries(reportData.appliedChoices));

/**
 * Look up the choice with which the run fitted a burst.
 * @param {string} name
 * @returns {Choice}
 */
function getAppliedChoice(name) {
  return appliedChoices.get(name) ?? EMPTY_CHOICE;
}

/** Serialize a choice so that equal choices give equal strings. */
function serializeChoice(choice) {
  return JSON.stringify(Object.keys(EMPTY_CHOICE).map(key => choice[key]));
}

/** Test whether two choices have the same values. */
function areChoicesEqual(first, second) {
  return first === second || serializeChoice(first) === serializeChoice(second);
}

/** The applied choices with the reader's edits. It dispatches "choicechange" on the window. */
const choiceStore = {
  /** @type {Map<string, Edit>} By burst name. */
  edits: new Map(),
  isStorageAvailable: true,

  /** Read the edits from localStorage, unless it has failed. */
  loadEdits() {
    if (!this.isStorageAvailable) return;
    try {
      this.edits = new Map(JSON.parse(localStorage.getItem(STORAGE_KEY)));
    } catch {
      this.isStorageAvailable = false;
    }
  },

  /**
   * Look up a burst's current choice.
   * @param {string} name
   * @returns {Choice} Its edit, or the applied choice if it has none or the edit is stale.
   */
  getChoice(name) {
    const edit = this.edits.get(name);
    const appliedChoice = getAppliedChoice(name);
    return edit && edit.over === serializeChoice(appliedChoice) ? edit.choice : appliedChoice;
  },

  /** Test whether a burst's current choice is not empty. */
  hasChoice(name) {
    return !areChoicesEqual(this.getChoice(name), EMPTY_CHOICE);
  },

  /** Test whether a burst's current choice differs from the one that the run applied. */
  isPending(name) {
    return !areChoicesEqual(this.getChoice(name), getAppliedChoice(name));
  },

  /**
   * Change a burst's choice and store it.
   * @param {string} name
   * @param {Partial<Choice>} changes
   */
  updateChoice(name, changes) {
    this.loadEdits(); // Another tab may have stored more.
    const choice = { ...this.getChoice(name), ...changes };
    this.edits.set(name, { over: serializeChoice(getAppliedChoice(name)), choice });
    try {
      localStorage.setItem(STORAGE_KEY, JSON.stringify([...this.edits]));
    } catch {
      this.isStorageAvailable = false;
    }
    dispatchEvent(new Event("choicechange"));
  },
};

/** Format time intervals as in "300:900 5000:6000". */
function formatMasks(masks) {
  return masks.map(mask => mask.join(":")).join(" ");
}

/**
 * Parse time intervals that are separated by spaces, commas or semicolons.
 * @param {string} text
 * @returns {number[][]|null} Null unless each is START:END, finite, with 0 <= START < END.
 */
function parseMasks(text) {
  const fields = text.split(/[\s,;]+/).filter(Boolean);
  const masks = fields.map(field => field.split(":").map(Number));
  const isValid = mask => mask.length === 2 && 0 <= mask[0] && mask[0] < mask[1] && mask[1] < Infinity;
  return masks.every(isValid) ? masks : null;
}

/** Quote a CSV cell. A leading apostrophe stops a spreadsheet from evaluating it as a formula. */
function quoteCsvCell(text) {
  const guardedText = text.replace(/^(?=['=+@-])/, "'");
  return `"${guardedText.replaceAll('"', '""')}"`;
}

/**
 * Format the table of choices. It includes those that the run applied, so that it replaces the last one.
 * @returns {string}
 */
function formatChoicesCsv() {
  const lines = [CHOICES_HEADER];
  for (const { name } of allBursts) {
    if (!choiceStore.hasChoice(name) && !choiceStore.isPending(name)) continue;
    const { exclude, start, end, masks, note } = choiceStore.getChoice(name);
    const times = [start ?? "", end ?? "", formatMasks(masks)];
    lines.push([quoteCsvCell(name), Number(exclude), ...times, quoteCsvCell(note)].join(","));
  }
  return `${lines.join("\n")}\n`;
}

/** Save the table of choices as a file. */
function downloadChoices() {
  const file = new Blob([BYTE_ORDER_MARK, formatChoicesCsv()], { type: "text/csv" });
  createElement("a", { href: URL.createObjectURL(file), download: reportData.choicesFileName }).click();
}

/** Show how many bursts have a choice, and the rerun command if any choice is pending. */
function showChoiceCount() {
  const choiceCount = allBursts.filter(({ name }) => choiceStore.hasChoice(name)).length;
  const pendingCount = allBursts.filter(({ name }) => choiceStore.isPending(name)).length;
  let message = choiceCount === 1 ? "1 burst has a choice" : `${choiceCount || "No"} bursts have a choice`;
  message += pendingCount ? `; ${pendingCount} not yet in these results.` : ".";
  if (!choiceStore.isStorageAvailable) {
    message += " This browser cannot store them: download them before you close the page.";
  }
  getElement("choice-count").textContent = message;
  getElement("download-choices").disabled = !choiceCount && !pendingCount;
  getElement("rerun-hint").hidden = !pendingCount;
}
