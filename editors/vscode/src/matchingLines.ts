/** Highlights a source line and the code that it became, from a cursor on either side. */

import * as vscode from "vscode";
import { editorsOf, isSource, previewsOf, subjectOf } from "./documents";
import type { Previews } from "./previews";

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
      this.previews.onDidChange(redraw),
      vscode.workspace.onDidChangeTextDocument(redraw),
      vscode.window.onDidChangeVisibleTextEditors(redraw),
      vscode.window.onDidChangeActiveTextEditor(redraw),
      vscode.window.onDidChangeTextEditorSelection(redraw),
    );
  }

  /** Scrolls a preview to the code of a source line, or of the next line that has any. */
  revealFrom(editor: vscode.TextEditor, line: number): void {
    const row = this.previews.get(editor.document.uri)?.rowNear(line);
    if (row !== undefined) {
      const range = new vscode.Range(row, 0, row, 0);
      editor.revealRange(range, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    }
  }

  /** Scrolls a preview to a function's header, and says whether there is one. */
  revealFunction(editor: vscode.TextEditor, symbol: string): boolean {
    const functions = this.previews.get(editor.document.uri)?.answer?.functions;
    const row = functions?.find((each) => each.symbol === symbol)?.start ?? -1;
    if (row >= 0) {
      editor.selection = new vscode.Selection(row, 0, row, 0);
      editor.revealRange(editor.selection, vscode.TextEditorRevealType.AtTop);
    }
    return row >= 0;
  }

  /** Marks a source line and its code, and scrolls the editors that `reveals` picks to them. */
  private mark(
    source: vscode.Uri,
    line: number,
    reveals: (editor: vscode.TextEditor) => boolean,
  ): void {
    const previews = previewsOf(source);
    for (const editor of previews) {
      const view = this.previews.get(editor.document.uri);
      // The later side of a diff scrolls the earlier.
      const scrolls = reveals(editor) && !view?.subject.side;
      this.paint(editor, view?.rowsFrom(line) ?? [], (scrolls && view?.rowsFrom(line, true)) || []);
    }
    for (const editor of previews.length ? editorsOf(source) : []) {
      this.paint(editor, [line], reveals(editor) ? [line] : []);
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
    const sourceLine = this.previews.get(uri)?.lineMap[row];
    if (isSource(active.document)) {
      this.mark(uri, row, reveals);
    } else if (typeof sourceLine === "number") {
      this.mark(subjectOf(uri).source, sourceLine, reveals);
    }
  }

  private paint(editor: vscode.TextEditor, rows: number[], revealed: number[]): void {
    const rangeOf = (row: number) => new vscode.Range(row, 0, row, 0);
    editor.setDecorations(this.style, rows.map(rangeOf));
    const ranges = revealed.map(rangeOf);
    const isInView = (range: vscode.Range) => editor.visibleRanges.some((v) => v.contains(range));
    if (ranges[0] && !ranges.some(isInView)) {
      editor.revealRange(ranges[0], vscode.TextEditorRevealType.InCenter);
    }
  }
}
