/** The changes on disk. The server tells which of them matter. */

import * as vscode from "vscode";
import { FileChangeType, type FileEvent } from "vscode-languageclient/node";

const PAUSE_MS = 100;

/** Calls back once for a burst of them. */
export function onDiskChange(listener: (changes: FileEvent[]) => void): vscode.Disposable {
  const files = vscode.workspace.createFileSystemWatcher("**");
  const burst: FileEvent[] = [];
  const note = (type: FileChangeType) => (uri: vscode.Uri) => {
    if (burst.length === 0) {
      setTimeout(() => listener(burst.splice(0)), PAUSE_MS);
    }
    burst.push({ uri: `${uri}`, type });
  };
  return vscode.Disposable.from(
    files,
    files.onDidChange(note(FileChangeType.Changed)),
    files.onDidCreate(note(FileChangeType.Created)),
    files.onDidDelete(note(FileChangeType.Deleted)),
  );
}
