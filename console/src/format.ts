const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const tenths = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });

export const count = (value: number) => whole.format(value);
export const compact = (value: number) => short.format(value);
export const counted = (value: number, noun: string) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
export const perSecond = (value: number | null) => (value === null ? "–" : (value < 10 ? tenths : whole).format(value));
export const moment = (at: number) => new Date(at).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });

// Each step is a unit and how many of it make the next.
function inLargestUnit(value: number, steps: [string, number][]): string {
  for (const [unit, size] of steps) {
    if (value < size) return `${(value < 10 ? tenths : whole).format(value)}\u00a0${unit}`;
    value /= size;
  }
  return "";
}

export function duration(millis: number): string {
  return inLargestUnit(millis, [
    ["ms", 1000],
    ["s", 60],
    ["min", 60],
    ["h", 24],
    ["d", Infinity],
  ]);
}

export function size(bytes: number): string {
  return inLargestUnit(bytes, [
    ["B", 1024],
    ["KiB", 1024],
    ["MiB", 1024],
    ["GiB", 1024],
    ["TiB", Infinity],
  ]);
}

export const age = (millis: number) => (millis === 0 ? "–" : duration(millis));
