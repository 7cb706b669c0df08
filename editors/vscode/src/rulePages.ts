/** Makes a diagnostic's link show its rule's page rendered, and not as a file to edit. */

import * as vscode from "vscode";

const COMMAND = "ptxbuild.showRule";
const RULE_PAGE = /^file:.*\/rules\/[\w-]+\.md$/;

export function withRulePagesRendered(uri: string): vscode.Uri {
  return RULE_PAGE.test(uri)
    ? vscode.Uri.from({ scheme: "command", path: COMMAND, query: JSON.stringify([uri]) })
    : vscode.Uri.parse(uri);
}

export function registerRulePages(): vscode.Disposable {
  return vscode.commands.registerCommand(COMMAND, (page: string) =>
    vscode.commands.executeCommand("markdown.showPreview", vscode.Uri.parse(page)),
  );
}
