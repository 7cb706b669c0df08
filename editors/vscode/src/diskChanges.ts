/** The changes on disk that may bear on some file's diagnostics. */

import * as vscode from "vscode";

const PAUSE_MS = 100;
const SOURCE = /\.(ll|llir|bc|ptx|amdgcn|cuh?|hip|clh?|c|cc|[chit]pp|[ch]xx|hh?|in[cl])$/;
const SETTINGS = /\/(ptxbuild\.toml|pyproject\.toml|compile_commands\.json|\.gitignore)$/;
// A folder that is moved has no events for its files.
const LIKE_A_FOLDER = /^(?!.*\/\.git\/).*\/[^./]+$/;
const NOT_GITS = /^(?!.*\/\.git(\/|$))/;

/** Calls back once for a burst of them. */
export function onDiskChange(listener: () => void): vscode.Disposable {
  const files = vscode.workspace.createFileSystemWatcher("**");
  let timer: NodeJS.Timeout | undefined;
  const onFile = (...names: RegExp[]) => {
    return (uri: vscode.Uri) => {
      if (names.some((name) => name.test(uri.path))) {
        clearTimeout(timer);
        timer = setTimeout(listener, PAUSE_MS);
      }
    };
  };
  return vscode.Disposable.from(
    files,
    files.onDidChange(onFile(SOURCE, SETTINGS)),
    files.onDidCreate(onFile(SOURCE, SETTINGS, LIKE_A_FOLDER)),
    files.onDidDelete(onFile(NOT_GITS)),
  );
}
