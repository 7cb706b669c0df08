/** The changes on disk that may bear on some file's diagnostics. */

import * as vscode from "vscode";

const PAUSE_MS = 100;
const SOURCE = /\.(ll|llir|bc|ptx|amdgcn|cuh?|hip|clh?|c|cc|[chit]pp|[ch]xx|hh?|in[cl])$/;
const SETTINGS = /\/(ptxbuild\.toml|pyproject\.toml|compile_commands\.json|\.gitignore)$/;
// A folder that is moved has no events for its files. Not any name will do, since a check itself
// makes and removes files in the cache, which may lie in the workspace.
const LIKE_A_FOLDER = /^(?!.*\/\.git\/).*\/[^./]+(\.\d+)*$/;

/** Calls back once for a burst of them. */
export function onDiskChange(listener: () => void): vscode.Disposable {
  const files = vscode.workspace.createFileSystemWatcher("**");
  let isDue = false;
  const onFile = (...names: RegExp[]) => {
    return (uri: vscode.Uri) => {
      if (!isDue && names.some((name) => name.test(uri.path))) {
        isDue = true;
        setTimeout(() => {
          isDue = false;
          listener();
        }, PAUSE_MS);
      }
    };
  };
  return vscode.Disposable.from(
    files,
    files.onDidChange(onFile(SOURCE, SETTINGS)),
    files.onDidCreate(onFile(SOURCE, SETTINGS, LIKE_A_FOLDER)),
    files.onDidDelete(onFile(SOURCE, SETTINGS, LIKE_A_FOLDER)),
  );
}
