/** Leads from a line of a view to the source behind it. */

import * as vscode from "vscode";
import { editorsOf, PREVIEW_SCHEME } from "./documents";
import type { Previews } from "./previews";

/** A line up to the end of its opcode, past any rail, address, guard or result. */
const TO_OPCODE = /^[\s│]*(?:\/\*\w+\*\/\s*)?(?:@\S+\s+|%\S+ = )?([a-zA-Z][\w.:]*)/;

/** Puts the cursor there, in the editor that already shows the source if one does. */
export async function goToLine(source: vscode.Uri, line: number): Promise<void> {
  const viewColumn = editorsOf(source)[0]?.viewColumn ?? vscode.ViewColumn.One;
  const selection = new vscode.Range(line, 0, line, 0);
  await vscode.window.showTextDocument(source, { viewColumn, selection });
}

export function registerWayBack(previews: Previews): vscode.Disposable {
  function origin({ uri }: vscode.TextDocument, row: number): vscode.Location | undefined {
    const view = previews.get(uri);
    const line = view?.lineMap[row];
    return view && typeof line === "number"
      ? new vscode.Location(view.subject.source, new vscode.Position(line, 0))
      : undefined;
  }

  return vscode.Disposable.from(
    vscode.languages.registerDefinitionProvider(
      { scheme: PREVIEW_SCHEME },
      {
        provideDefinition(document, { line, character }) {
          const [head = "", opcode = ""] = TO_OPCODE.exec(document.lineAt(line).text) ?? [];
          const isOnIt = head.length - opcode.length <= character && character <= head.length;
          return isOnIt ? origin(document, line) : undefined;
        },
      },
    ),
    vscode.commands.registerCommand("ptxbuild.goToSource", () => {
      const editor = vscode.window.activeTextEditor;
      const place = editor && origin(editor.document, editor.selection.active.line);
      return place && goToLine(place.uri, place.range.start.line);
    }),
  );
}
