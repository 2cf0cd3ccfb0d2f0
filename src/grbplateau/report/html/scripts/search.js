// Searching, filtering and sorting of the bursts.

/**
 * @typedef {object} Filter
 * @property {string} key A key of `numericFields`.
 * @property {string} min The text of its input; empty for no bound.
 * @property {string} max Likewise.
 */

/**
 * @typedef {object} ViewState What the reader sees. It is saved in each entry of the browser's history.
 * @property {string} search
 * @property {Filter[]} filters
 * @property {string} sortKey A key of `sortFields`.
 * @property {boolean} isReversed
 * @property {string|null} selectedName
 */

/**
 * @typedef {object} Field A value by which bursts are sorted or filtered.
 * @property {string} title
 * @property {function(Burst): (number|string|null)} getValue
 * @property {string} [quantityName] The quantity whose column shows it.
 */

const DEFAULT_SORT_KEY = "warnings";

/** @type {Map<string, Field>} Each quantity, and its error. */
const numericFields = new Map();
for (const [quantityName, quantity] of Object.entries(reportData.quantities)) {
  const symbolText = createElement("span", { innerHTML: quantity.symbol }).textContent;
  const title = `${symbolText}: ${quantity.description}`;
  numericFields.set(quantityName, { quantityName, title, getValue: burst => quantity.value[burst.index] });
  if (quantity.error) {
    numericFields.set(`${quantityName}_err`, {
      quantityName,
      title: `error of ${title}`,
      getValue: burst => quantity.error[burst.index],
    });
  }
}

/** @type {Map<string, Field>} */
const sortFields = new Map([
  [DEFAULT_SORT_KEY, { title: "Warnings first", getValue: burst => -burst.warningScore }],
  ["name", { title: "Name", getValue: burst => burst.name }],
  ["status", { title: "Status", getValue: burst => burst.status }],
  ...numericFields,
]);

/** The test for each search keyword that is not a word of a status or a class. */
const TAG_PREDICATES = new Map([
  ["platinum", burst => burst.isPlatinum],
  ["doubtful", burst => burst.hasMajorWarning],
  ["excluded", burst => choiceStore.getChoice(burst.name).exclude],
  ["chosen", burst => choiceStore.hasChoice(burst.name)],
]);

/** Split text into lowercase words at spaces, commas, underscores and plus signs. */
function splitWords(text) {
  return text
    .toLowerCase()
    .split(/[\s,_+]+/)
    .filter(Boolean);
}

/** The words of all statuses and classes. */
const CATEGORY_WORDS = new Set(reportData.categoryNames.flatMap(splitWords));

/** Lowercase a burst's name, and remove its "GRB" prefix and its separators. */
function normalizeName(name) {
  return name.toLowerCase().replace(/^grb|[\s_-]/g, "");
}

/**
 * Test one word of a search. A tag, or a word of a status or a class, is never matched against names.
 * Any other word matches a part of the name.
 * @param {Burst} burst
 * @param {string} word In lowercase.
 * @returns {boolean}
 */
function matchesWord(burst, word) {
  if (TAG_PREDICATES.has(word)) return TAG_PREDICATES.get(word)(burst);
  if (CATEGORY_WORDS.has(word)) return splitWords(`${burst.status} ${burst.morphology}`).includes(word);
  // The first burst of a day is written with or without its A.
  const name = normalizeName(burst.name).replace(/\d{6}$/, "$&a");
  return name.includes(normalizeName(word));
}

/**
 * Test whether a burst has a value within a filter's bounds.
 * @param {Burst} burst
 * @param {Filter} filter
 * @returns {boolean}
 */
function passesFilter(burst, { key, min, max }) {
  const value = numericFields.get(key)?.getValue(burst);
  return value != null && (min === "" || value >= Number(min)) && (max === "" || value <= Number(max));
}

/** Compare two sort values. Missing values come last in either direction. */
function compareValues(first, second, isReversed) {
  if (first == null || second == null) return Number(first == null) - Number(second == null);
  const order = Number(first > second) - Number(first < second);
  return isReversed ? -order : order;
}

/**
 * Find the bursts that match a view's search and filters.
 * @param {ViewState} viewState
 * @returns {Burst[]} In the view's order.
 */
function findBursts({ search, filters, sortKey, isReversed }) {
  const words = splitWords(search.replace(/(\d{6})\s+([a-z])\b/gi, "$1$2")); // "130427 B" is one name.
  const { getValue } = sortFields.get(sortKey) ?? sortFields.get(DEFAULT_SORT_KEY);
  return allBursts
    .filter(burst => words.every(word => matchesWord(burst, word)))
    .filter(burst => filters.every(filter => passesFilter(burst, filter)))
    .sort((first, second) => compareValues(getValue(first), getValue(second), isReversed));
}

/**
 * Create the options of a menu of fields.
 * @param {Map<string, Field>} fields
 * @returns {HTMLOptionElement[]}
 */
function createFieldOptions(fields) {
  return [...fields].map(([value, { title }]) => createElement("option", { value }, title));
}

/**
 * Create the controls of one filter.
 * @param {Filter} filter
 * @param {function(Filter|null): void} onChange Receives the edited filter, or null if it is removed.
 * @returns {HTMLElement}
 */
function createFilterControls(filter, onChange) {
  const keyMenu = createElement("select", { ariaLabel: "Filter by" }, ...createFieldOptions(numericFields));
  keyMenu.value = filter.key;
  const createBoundInput = (label, value) =>
    createElement("input", { type: "number", step: "any", placeholder: label, ariaLabel: label, value });
  const minInput = createBoundInput("from", filter.min);
  const maxInput = createBoundInput("to", filter.max);
  const removeButton = createElement("button", { type: "button", ariaLabel: "Remove the filter" }, "×");
  removeButton.onclick = () => onChange(null);
  const controls = createElement("div", { className: "controls" }, keyMenu, minInput, maxInput, removeButton);
  controls.oninput = () => onChange({ key: keyMenu.value, min: minInput.value, max: maxInput.value });
  return controls;
}
