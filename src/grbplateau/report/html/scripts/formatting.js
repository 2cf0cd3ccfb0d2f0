// Formatting of numbers and their errors.

/** Magnitudes in this range are written without a power of ten. */
const FIXED_NOTATION_RANGE = { min: 1e-4, max: 1e5 };

/**
 * Write an integer in Unicode superscripts.
 * @param {number} exponent
 * @returns {string}
 */
function toSuperscript(exponent) {
  return String(exponent).replace(/./g, character => "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"["-0123456789".indexOf(character)]);
}

/**
 * Choose the number of decimals that shows at most two significant digits of an error.
 * @param {number} error Zero if there is none.
 * @returns {number}
 */
function chooseDecimalCount(error) {
  if (error >= 10) return 0;
  if (error >= 1) return 1;
  return error > 0 && error < 0.02 ? 3 : 2;
}

/**
 * Choose the power of ten and the precision that a value shares with its errors.
 * @param {number} value
 * @param {number|null} [error]
 * @returns {{formatMantissa: function(number): string, powerSuffix: string}}
 */
function chooseNotation(value, error) {
  const magnitude = Math.abs(value);
  const isFixed =
    magnitude === 0 || (FIXED_NOTATION_RANGE.min <= magnitude && magnitude < FIXED_NOTATION_RANGE.max);
  const exponent = isFixed ? 0 : Math.floor(Math.log10(magnitude));
  const isExactInteger = isFixed && !error && Number.isInteger(value);
  const decimalCount = isExactInteger ? 0 : chooseDecimalCount((error ?? 0) / 10 ** exponent);
  return {
    formatMantissa: number => (number / 10 ** exponent).toFixed(decimalCount).replace("-", "−"),
    powerSuffix: isFixed ? "" : `×10${toSuperscript(exponent)}`,
  };
}

/**
 * Format a value with any symmetric error.
 * @param {number|null} value
 * @param {number|null} [error]
 * @returns {string} Such as "3.70 ± 0.05" or "(1.20 ± 0.30)×10¹⁵"; empty for a missing value.
 */
function formatEstimate(value, error) {
  if (value == null) return "";
  const { formatMantissa, powerSuffix } = chooseNotation(value, error);
  if (!error) return formatMantissa(value) + powerSuffix;
  const mantissas = `${formatMantissa(value)} ± ${formatMantissa(error)}`;
  return powerSuffix ? `(${mantissas})${powerSuffix}` : mantissas;
}

/**
 * Format a burst's value of a quantity. A limit has its sign and no error.
 * @param {Quantity} quantity
 * @param {Burst} burst
 * @returns {string}
 */
function formatQuantity(quantity, { index }) {
  const limitSign = quantity.limitSign?.[index];
  if (limitSign) return `${limitSign} ${formatEstimate(quantity.value[index])}`;
  return formatEstimate(quantity.value[index], quantity.error?.[index]);
}

/**
 * Render a burst's value of a quantity, with asymmetric 68% errors if it has an interval.
 * @param {Quantity} quantity
 * @param {Burst} burst
 * @returns {(Node|string)[]}
 */
function renderInterval(quantity, burst) {
  const { index } = burst;
  const value = quantity.value[index];
  const lo68 = quantity.lo68?.[index];
  const hi68 = quantity.hi68?.[index];
  if (lo68 == null || hi68 == null || quantity.limitSign?.[index]) return [formatQuantity(quantity, burst)];
  const { formatMantissa, powerSuffix } = chooseNotation(value, quantity.error[index]);
  const errors = createElement(
    "span",
    { className: "interval" },
    createElement("span", {}, `+${formatMantissa(hi68 - value)}`),
    createElement("span", {}, `−${formatMantissa(value - lo68)}`),
  );
  return [formatMantissa(value), errors, powerSuffix];
}

/**
 * Capitalize a clause and end it with a full stop.
 * @param {string} clause Not empty.
 * @returns {string}
 */
function toSentence(clause) {
  return `${clause[0].toUpperCase()}${clause.slice(1)}.`;
}
