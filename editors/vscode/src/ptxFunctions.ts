/** Finds the functions in the text of a preview. */

const HEADER = /^[.\w\s]*\.(?:entry|func)\s+(?:\([^)]*\)\s*)?([^\s(]+)/;

function symbolsDeclared(text: string): (string | undefined)[] {
  return text.split("\n").map((line) => HEADER.exec(line)?.[1]);
}

/** The row on which a function's definition starts, which follows any declaration; or -1. */
export function definitionRow(text: string, symbol: string): number {
  return symbolsDeclared(text).lastIndexOf(symbol);
}

/** For each row, the function that it lies in. */
export function owners(text: string): (string | undefined)[] {
  let owner: string | undefined;
  return symbolsDeclared(text).map((symbol) => {
    owner = symbol ?? owner;
    return owner;
  });
}
