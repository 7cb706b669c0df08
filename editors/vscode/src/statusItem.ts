/** The active source's architecture in the status bar, or a sign that the server is down. */

import * as vscode from "vscode";
import { activeSource } from "./documents";
import type { Server } from "./server";

export function showArchitecture(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("architecture", vscode.StatusBarAlignment.Right);
  item.name = "ptxbuild Architecture";
  let newest = 0;

  const update = async () => {
    const turn = ++newest;
    const source = activeSource();
    const answer =
      source && server.isRunning ? await server.architectures(source).catch(() => null) : null;
    if (turn !== newest) {
      return;
    }
    // The title bar of a C++ header gets its button only if the header is GPU code.
    void vscode.commands.executeCommand("setContext", "ptxbuild.isCompiled", !!answer?.current);
    if (answer?.current || answer?.available.length) {
      item.text = `$(chip) ${answer.current ?? "Choose a GPU"}`;
      item.tooltip = "Switch the GPU architecture";
      item.command = "ptxbuild.switchArchitecture";
      item.show();
    } else if (source && server.isWanted && !server.isRunning) {
      item.text = "$(warning) ptxbuild";
      item.tooltip = "The language server is not running. Click to start it.";
      item.command = "ptxbuild.restartServer";
      item.show();
    } else {
      item.hide();
    }
  };

  return vscode.Disposable.from(
    item,
    server.onDidChange(update),
    vscode.window.onDidChangeActiveTextEditor(update),
    // An edit may change the architecture, and diagnostics follow every edit.
    vscode.languages.onDidChangeDiagnostics(({ uris }) => {
      if (uris.map(String).includes(String(activeSource()))) {
        void update();
      }
    }),
  );
}
