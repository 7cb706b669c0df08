/** What makes the extension a good guest in C++ projects, where clangd or cpptools is at home. */

import * as vscode from "vscode";
import type { Middleware } from "vscode-languageclient/node";
import { isCpp, isCppHeader, SERVED } from "./documents";

const NOT_THE_PROJECTS_OWN = "**/{.*,node_modules,site-packages}/**";

/** Calls `start` once, for the first document that may hold GPU code. */
export function whenFirstNeeded(start: () => void): vscode.Disposable {
  let hasStarted = false;
  let gpuSources: Thenable<vscode.Uri[]> | undefined;

  async function needsServer(document: vscode.TextDocument): Promise<boolean> {
    if (!isCppHeader(document)) {
      return vscode.languages.match(SERVED, document) > 0;
    }
    gpuSources ??= vscode.workspace.findFiles("**/*.{cu,hip,cl}", NOT_THE_PROJECTS_OWN, 1);
    return (await gpuSources).length > 0;
  }

  async function consider(document: vscode.TextDocument): Promise<void> {
    if ((await needsServer(document)) && !hasStarted) {
      hasStarted = true;
      start();
    }
  }

  vscode.workspace.textDocuments.forEach(consider);
  return vscode.workspace.onDidOpenTextDocument(consider);
}

function unlessCpp<Rest extends unknown[], Answer>(
  document: vscode.TextDocument,
  ...rest: [...Rest, (document: vscode.TextDocument, ...rest: Rest) => Answer]
): Answer | undefined {
  const askServer = rest.pop() as (document: vscode.TextDocument, ...rest: unknown[]) => Answer;
  return isCpp(document) ? undefined : askServer(document, ...rest);
}

/** For these VS Code takes one provider's answer, even an empty one, and drops its fallbacks. */
export const LEAVE_CPP_TO_OTHERS: Middleware = {
  provideDocumentSemanticTokens: unlessCpp,
  provideDocumentRangeSemanticTokens: unlessCpp,
  provideDocumentHighlights: unlessCpp,
  provideFoldingRanges: unlessCpp,
};
