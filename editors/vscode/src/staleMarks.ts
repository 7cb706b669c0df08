/** Tints a preview that holds older code, and says why in it and on its tab. */

import * as vscode from "vscode";
import type { Previews } from "./previews";

const STICKY_LINES = 2; // A scrolled editor covers its first lines with the function's header.

export function markStalePreviews(previews: Previews): vscode.Disposable {
  const warning = new vscode.ThemeColor("editorWarning.foreground");
  const tint = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("ptxbuild.staleBackground"),
  });
  const notice = vscode.window.createTextEditorDecorationType({
    after: { color: warning, fontWeight: "bold", margin: "0 0 0 2ch" },
  });

  const draw = () => {
    for (const editor of vscode.window.visibleTextEditors) {
      const view = previews.get(editor.document.uri);
      const isStale = view?.answer?.text && view.notice;
      const top = editor.visibleRanges[0]?.start.line ?? 0;
      const row = Math.min(top && top + STICKY_LINES, editor.document.lineCount - 1);
      const everything = new vscode.Range(0, 0, editor.document.lineCount, 0);
      editor.setDecorations(tint, isStale ? [everything] : []);
      const { range } = editor.document.lineAt(row);
      const mark = { range, renderOptions: { after: { contentText: view?.notice } } };
      editor.setDecorations(notice, isStale ? [mark] : []);
    }
  };

  return vscode.Disposable.from(
    tint,
    notice,
    previews.onDidChange(draw),
    vscode.window.onDidChangeVisibleTextEditors(draw),
    vscode.window.onDidChangeTextEditorVisibleRanges(draw),
    vscode.window.registerFileDecorationProvider({
      onDidChangeFileDecorations: previews.onDidChange,
      provideFileDecoration: (uri) => {
        const reason = previews.get(uri)?.notice;
        return reason ? new vscode.FileDecoration("!", reason, warning) : undefined;
      },
    }),
  );
}
