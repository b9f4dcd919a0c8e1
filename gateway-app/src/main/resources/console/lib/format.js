// Figures and times as people read them. Times are in UTC, like the gateway's periods.

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const fine = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const UNITS = [
  ["d", 86400],
  ["h", 3600],
  ["min", 60],
  ["s", 1],
];

export const count = (number) => whole.format(number);

/** Such as "1.5K", for an axis. */
export const compact = (number) => short.format(number);

/** Such as "1 key" or "1,200 keys". */
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** Only all is 100%, and only none is 0%. */
export function percent(part, all) {
  const exact = (100 * part) / all;
  return `${fine.format(part > 0 && part < all ? Math.min(Math.max(exact, 0.1), 99.9) : exact)}%`;
}

export function bytes(number) {
  const [unit, size] = number < 2 ** 30 ? ["MiB", 2 ** 20] : ["GiB", 2 ** 30];
  return `${fine.format(number / size)} ${unit}`;
}

/** The largest unit and the next, such as "2 h 5 min". */
export function duration(seconds) {
  const largest = UNITS.findIndex(([, size]) => seconds >= size);
  if (largest < 0) return "0 s";
  const [[unit, size], [nextUnit, nextSize] = ["", 1]] = UNITS.slice(largest);
  const rest = Math.floor((seconds % size) / nextSize);
  return `${Math.floor(seconds / size)} ${unit}${rest ? ` ${rest} ${nextUnit}` : ""}`;
}

function timeFormat(options) {
  const format = new Intl.DateTimeFormat("en", { hourCycle: "h23", timeZone: "UTC", ...options });
  return (time) => format.format(new Date(time));
}

const DAY = { month: "short", day: "numeric" };
const MINUTE = { hour: "2-digit", minute: "2-digit" };
const toSecond = timeFormat({ ...DAY, ...MINUTE, second: "2-digit" });

export const minute = timeFormat(MINUTE);
export const day = timeFormat(DAY);
export const date = timeFormat({ ...DAY, year: "numeric" });
export const month = timeFormat({ month: "long", year: "numeric" });
export const moment = (time) => `${toSecond(time)} UTC`;

export const secondsSince = (time) => Math.max(0, (Date.now() - Date.parse(time)) / 1000);

export const ago = (time) => `${duration(secondsSince(time))} ago`;

/** A cost in the unit of its limit: "120 tokens", or the bare number. */
export const amount = (number, unit) =>
  unit === "tokens" ? counted(number, "token") : count(number);

export const sum = (items, member) => items.reduce((total, item) => total + item[member], 0);
