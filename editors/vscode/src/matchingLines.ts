/** Highlights a source line and the PTX that it became, from a cursor on either side. */

import * as vscode from "vscode";
import { editorsOf, isSource, PREVIEW_SCHEME, subjectOf } from "./documents";
import type { Previews } from "./previews";
import { definitionRow, owners } from "./ptxFunctions";

export class MatchingLines {
  private readonly style = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("ptxbuild.matchingLineBackground"),
    overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.rangeHighlightForeground"),
  });
  private cursorPlace = "";

  constructor(private readonly previews: Previews) {}

  register(): vscode.Disposable {
    const redraw = () => this.follow();
    return vscode.Disposable.from(
      this.style,
      this.previews.onDidAnswer(redraw),
      vscode.workspace.onDidChangeTextDocument(redraw),
      vscode.window.onDidChangeVisibleTextEditors(redraw),
      vscode.window.onDidChangeActiveTextEditor(redraw),
      vscode.window.onDidChangeTextEditorSelection(redraw),
    );
  }

  /** Scrolls a preview to the PTX of a source line, or of the next line that has any. */
  revealFrom(editor: vscode.TextEditor, line: number): void {
    const lines = this.lineMap(editor);
    const nearest = lines.reduce<number>(
      (best, each) => (each !== null && each >= line ? Math.min(best, each) : best),
      Number.POSITIVE_INFINITY,
    );
    const [row] = this.inShownInstantiations(editor, this.rowsFrom(editor, nearest));
    if (row !== undefined) {
      const range = new vscode.Range(row, 0, row, 0);
      editor.revealRange(range, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    }
  }

  /** Scrolls a preview to a function's header, and says whether there is one. */
  revealFunction(editor: vscode.TextEditor, symbol: string): boolean {
    const row = definitionRow(editor.document.getText(), symbol);
    if (row >= 0) {
      editor.selection = new vscode.Selection(row, 0, row, 0);
      editor.revealRange(editor.selection, vscode.TextEditorRevealType.AtTop);
    }
    return row >= 0;
  }

  /** Marks a source line and its PTX, and scrolls the editors that `reveals` picks to them. */
  private mark(
    source: vscode.Uri,
    line: number,
    reveals: (editor: vscode.TextEditor) => boolean,
  ): void {
    const previews = vscode.window.visibleTextEditors.filter(
      ({ document: { uri } }) =>
        uri.scheme === PREVIEW_SCHEME && subjectOf(uri).source.toString() === source.toString(),
    );
    for (const editor of previews) {
      this.paint(editor, this.rowsFrom(editor, line), reveals(editor));
    }
    for (const editor of previews.length ? editorsOf(source) : []) {
      this.paint(editor, [line], reveals(editor));
    }
  }

  private follow(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      editor.setDecorations(this.style, []);
    }
    const active = vscode.window.activeTextEditor;
    if (!active) {
      return;
    }
    const { uri } = active.document;
    const row = active.selection.active.line;
    // Only a move to another line scrolls, so typing leaves the other side where the user put it.
    const hasMoved = this.cursorPlace !== `${row} ${uri}`;
    this.cursorPlace = `${row} ${uri}`;
    const reveals = (editor: vscode.TextEditor) => hasMoved && editor !== active;
    const sourceLine = this.lineMap(active)[row];
    if (isSource(active.document)) {
      this.mark(uri, row, reveals);
    } else if (typeof sourceLine === "number") {
      this.mark(subjectOf(uri).source, sourceLine, reveals);
    }
  }

  /** A stale map speaks of text that has since changed. */
  private lineMap(editor: vscode.TextEditor): (number | null)[] {
    const preview = this.previews.get(editor.document.uri);
    return preview && !preview.stale ? preview.lines : [];
  }

  private rowsFrom(editor: vscode.TextEditor, line: number): number[] {
    return this.lineMap(editor).flatMap((each, row) => (each === line ? [row] : []));
  }

  /** Leaves out the rows of instantiations that the hints do not show, unless that is all. */
  private inShownInstantiations(editor: vscode.TextEditor, rows: number[]): number[] {
    const { text = "", instantiations = [] } = this.previews.get(editor.document.uri) ?? {};
    const hidden = instantiations.filter(({ shown }) => !shown).map(({ symbol }) => symbol);
    const symbols = hidden.length ? owners(text) : [];
    const kept = rows.filter((row) => !hidden.includes(symbols[row] ?? ""));
    return kept.length ? kept : rows;
  }

  private paint(editor: vscode.TextEditor, rows: number[], reveals: boolean): void {
    const rangeOf = (row: number) => new vscode.Range(row, 0, row, 0);
    editor.setDecorations(this.style, rows.map(rangeOf));
    const ranges = reveals ? this.inShownInstantiations(editor, rows).map(rangeOf) : [];
    const isInView = (range: vscode.Range) => editor.visibleRanges.some((v) => v.contains(range));
    if (ranges[0] && !ranges.some(isInView)) {
      editor.revealRange(ranges[0], vscode.TextEditorRevealType.InCenter);
    }
  }
}
