// Figures as people read them.

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const fine = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const UNITS = [
  ["d", 86400],
  ["h", 3600],
  ["min", 60],
  ["s", 1],
];

export const count = (number) => whole.format(number);

export const rate = (number) => (number < 10 ? fine : whole).format(number);

/** Only all is 100%, and only none is 0%. */
export function percent(part, all) {
  const exact = (100 * part) / all;
  return `${fine.format(part > 0 && part < all ? Math.min(Math.max(exact, 0.1), 99.9) : exact)}%`;
}

export function bytes(number) {
  return number < 2 ** 30 ? `${rate(number / 2 ** 20)} MiB` : `${rate(number / 2 ** 30)} GiB`;
}

/** The largest unit and the next, such as "2 h 5 min". */
export function duration(seconds) {
  const largest = UNITS.findIndex(([, size]) => seconds >= size);
  if (largest < 0) return "0 s";
  const [[unit, size], [nextUnit, nextSize] = ["", 1]] = UNITS.slice(largest);
  const rest = Math.floor((seconds % size) / nextSize);
  return `${Math.floor(seconds / size)} ${unit}${rest ? ` ${rest} ${nextUnit}` : ""}`;
}
