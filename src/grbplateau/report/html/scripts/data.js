// The data that Python embeds in the page, and helpers for the DOM.

/**
 * @typedef {object} Burst One row of the list, from `_encode_burst` in burst_list.py.
 * @property {number} index Its position in the arrays of each `Quantity`.
 * @property {string} name
 * @property {string} status
 * @property {string} morphology Its class, and "drop" if its plateau ends in one.
 * @property {boolean} isPlatinum
 * @property {string[]} warnings The reasons to review it, the most severe first.
 * @property {number} warningScore The sum of their severities.
 * @property {boolean} hasMajorWarning
 * @property {string[]} withheldQuantities The quantities that may not be quoted for it.
 * @property {string[]} remarks
 */

/**
 * @typedef {object} Quantity One listed column, from `_encode_column` in burst_list.py.
 * @property {string} symbol HTML.
 * @property {string} unit HTML.
 * @property {string} description Plain text.
 * @property {string} group Its heading in a burst's details.
 * @property {(number|null)[]} value By `Burst.index`, as are the other arrays.
 * @property {(number|null)[]} [error]
 * @property {(number|null)[]} [lo68]
 * @property {(number|null)[]} [hi68]
 * @property {string[]} [limitSign] "<" or ">" for a limit, otherwise empty.
 */

/**
 * Look up an element of the template.
 * @param {string} id
 * @returns {HTMLElement}
 */
function getElement(id) {
  return document.getElementById(id);
}

/**
 * Create an element. String children are inserted as text. Only the `innerHTML` property takes
 * markup, and it must come from Python, which has escaped it.
 * @param {string} tag
 * @param {object} [properties] Assigned to the element.
 * @param {...(Node|string)} children
 * @returns {HTMLElement}
 */
function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** From `_encode_page_data` in rendering.py. */
const reportData = JSON.parse(getElement("report-data").textContent);

/** @type {Burst[]} */
const allBursts = reportData.bursts.map((burst, index) => ({ ...burst, index }));
const burstsByName = new Map(allBursts.map(burst => [burst.name, burst]));
