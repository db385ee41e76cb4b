// Reads a list of entrants. A list that qeep would refuse has no plan, so most of qeep's reasons
// for refusing one show here only as a hash that differs.
import {need} from './bytes.mjs';

/** @typedef {{entrant: string, weight: number}} Entrant */

/** @param {string} text */
function trimBlanks(text) {
  let start = 0, end = text.length;
  while (start < end && ' \t'.includes(text[start])) start++;
  while (start < end && ' \t'.includes(text[end - 1])) end--;
  return text.slice(start, end);
}

/** @type {(a: string, b: string) => boolean} Only ASCII letters match in either case. */
const sameHeading = (a, b) => {
  const [x, y] = [a, b].map((text) => text.replace(/[A-Z]/g, (letter) => letter.toLowerCase()));
  return x === y;
};

/**
 * The row that starts at `at`, and where the next one starts. Null if its quotes are wrong.
 * @param {string} text Ends with a line feed.
 * @param {number} at
 * @param {string} separator
 */
function readRow(text, at, separator) {
  const cells = [];
  do {
    while (text[at] === ' ') at++;
    let quoted = null;
    if (text[at] === '"') {
      let close = text.indexOf('"', at + 1);
      while (close >= 0 && text[close + 1] === '"') close = text.indexOf('"', close + 2);
      if (close < 0) return null;
      quoted = text.slice(at + 1, close).replace(/""/g, '"');
      at = close + 1;
    }
    const start = at;
    while (text[at] !== separator && text[at] !== '\n') at++;
    const bare = trimBlanks(text.slice(start, at));
    if (quoted !== null && bare) return null;
    cells.push(quoted === null ? bare : trimBlanks(quoted));
  } while (text[at++] !== '\n');
  return {cells, next: at};
}

/**
 * @param {string} text
 * @param {string[]} headings
 */
function findHeader(text, headings) {
  for (let line = 0, at = 0; line < 100 && at < text.length; line++) {
    for (const separator of ',;\t|\n') {
      const row = readRow(text, at, separator);
      if (!row || (row.cells.length === 1 && separator !== '\n')) continue;
      const columns = headings.map((name) => row.cells.findIndex((c) => sameHeading(c, name)));
      if (!columns.includes(-1)) return {...row, separator, columns, line};
    }
    at = text.indexOf('\n', at) + 1;
  }
  throw new Error(`no row has the heading "${headings.join('" beside "')}"`);
}

/**
 * @param {string} text
 * @param {string[]} headings
 */
function readTable(text, headings) {
  const header = findHeader(text, headings);
  /** @type {Entrant[]} */
  const list = [];
  for (let at = header.next, number = header.line + 2; at < text.length; number++) {
    const row = readRow(text, at, header.separator);
    need(row, `row ${number}: a quote is out of place`);
    at = row.next;
    if (!row.cells.some(Boolean)) continue;
    need(!row.cells.slice(header.cells.length).some(Boolean),
         `row ${number}: the row has too many cells`);
    const [entrant, weight = '1'] = header.columns.map((column) => row.cells[column] || '');
    need(entrant, `row ${number}: the name is empty`);
    need(/^0*[1-9]\d{0,15}([.,]00?)?$/.test(weight),
         `row ${number}: the weight is not a whole number`);
    list.push({entrant, weight: parseInt(weight, 10)});
  }
  return list;
}

/**
 * @param {Uint8Array} bytes
 * @param {{column: string, weight_column: string}} plan
 * @returns {Entrant[]}
 */
export function readList(bytes, plan) {
  const decoded = new TextDecoder('utf-8', {fatal: true}).decode(bytes);
  const text = `${decoded.replace(/\r\n?/g, '\n')}\n`;
  const list = plan.column ?
    readTable(text, [plan.column, plan.weight_column].filter(Boolean)) :
    text.split('\n').map(trimBlanks).filter(Boolean).map((entrant) => ({entrant, weight: 1}));
  need(new Set(list.map((each) => each.entrant)).size === list.length,
       'a name is in the list twice');
  return list;
}
