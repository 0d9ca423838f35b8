// JSON in which no number is rounded. Node 20 gives a reviver no source text, so those that a double would round pass
// through the built-in parser and writer as marked strings.

const NUMBER = /^-?(0|[1-9]\d*)(?:\.(\d+))?(?:[eE]([+-]?\d+))?$/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/g;
/** A double has every number of up to 15 digits, unless its exponent is extreme. */
const MAY_ROUND = /[\d.]{16}|\d[eE][+-]?\d{3}/;

/** A decimal that a `number` would round. It works as the nearest number in arithmetic, and is sent as its `text`. */
export class ExactNumber {
  readonly text: string;

  constructor(text: string) {
    if (!NUMBER.test(text)) throw new TypeError("An ExactNumber is made from the text of a JSON number.");
    this.text = text;
  }

  valueOf(): number {
    return Number(this.text);
  }

  toString(): string {
    return this.text;
  }

  /** `JSON.stringify` cannot write its digits as a number, so it gets them as text. `stringify` can. */
  toJSON(): string {
    return this.text;
  }
}

/** The same for every spelling of one magnitude. */
function magnitude(text: string): string {
  const [, whole, fraction = "", exponent = "0"] = NUMBER.exec(text) ?? [];
  if (whole === undefined) return text;
  const digits = (whole + fraction).replace(/^0+/, "");
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return end === 0 ? "0" : `${digits.slice(0, end)}e${Number(exponent) - fraction.length + digits.length}`;
}

function isWhole(text: string): boolean {
  return /^-?\d+$/.test(text);
}

function isOrdinary(text: string): boolean {
  if (!MAY_ROUND.test(text)) return true;
  return isWhole(text) ? Number.isSafeInteger(Number(text)) : magnitude(text) === magnitude(String(Number(text)));
}

/** Like `JSON.parse`, but a whole number past 2⁵³ is a `bigint`, and a decimal that would be rounded an `ExactNumber`. */
export function parse(text: string): unknown {
  if (!MAY_ROUND.test(text)) return JSON.parse(text);
  const mark = crypto.randomUUID();
  const marked = text.replace(STRING_OR_NUMBER, (token) =>
    token.startsWith('"') || isOrdinary(token) ? token : `"${mark}${token}"`,
  );
  if (marked.length === text.length) return JSON.parse(text);
  return JSON.parse(marked, (_, value: unknown) => {
    if (typeof value !== "string" || !value.startsWith(mark)) return value;
    const digits = value.slice(mark.length);
    return isWhole(digits) ? BigInt(digits) : new ExactNumber(digits);
  });
}

/** Like `JSON.stringify`, but it writes a `bigint` and an `ExactNumber` as the numbers that they are. */
export function stringify(value: unknown, indent?: number): string {
  const mark = crypto.randomUUID();
  function marking(this: Record<string, unknown>, name: string, converted: unknown): unknown {
    const own = this[name];
    return typeof own === "bigint" || own instanceof ExactNumber ? `${mark}${own.toString()}` : converted;
  }
  return JSON.stringify(value, marking, indent).replace(new RegExp(`"${mark}([^"]*)"`, "g"), "$1");
}
