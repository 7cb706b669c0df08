/** Lisp has `.cl` files too, so the extension claims one only by its text. */

import * as vscode from "vscode";

const STARTS_AS_C = /^\s*(?:\/|#?\s*\w)/;

export function recogniseOpenCl(): vscode.Disposable {
  function consider(document: vscode.TextDocument): void {
    const isUnclaimed = document.languageId === "plaintext" && document.uri.path.endsWith(".cl");
    if (isUnclaimed && STARTS_AS_C.test(document.getText())) {
      void vscode.languages.setTextDocumentLanguage(document, "opencl");
    }
  }

  vscode.workspace.textDocuments.forEach(consider);
  return vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument(consider),
    vscode.workspace.onDidSaveTextDocument(consider),
  );
}
