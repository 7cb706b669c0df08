import * as vscode from "vscode";

export const SECTION = "ptxbuild";

/** The settings in package.json, which also holds their defaults. */
interface Settings {
  arch: string | null;
  inlayHints: boolean;
  ptxas: boolean;
  closedFiles: string;
  serverPath: string;
}

export function readSettings(): Settings {
  return vscode.workspace.getConfiguration().get(SECTION) as Settings;
}

/** An architecture belongs to a project, so it is kept with the workspace where there is one. */
export async function saveArch(arch: string | null): Promise<void> {
  const configuration = vscode.workspace.getConfiguration(SECTION);
  if (!vscode.workspace.workspaceFolders) {
    return configuration.update("arch", arch ?? undefined, vscode.ConfigurationTarget.Global);
  }
  const isInherited = arch === (configuration.inspect("arch")?.globalValue ?? null);
  const value = isInherited ? undefined : arch;
  return configuration.update("arch", value, vscode.ConfigurationTarget.Workspace);
}

/** Writes where the present value comes from, or the change would be hidden. */
export async function toggleInlayHints(): Promise<void> {
  const configuration = vscode.workspace.getConfiguration(SECTION);
  const isGlobal = configuration.inspect("inlayHints")?.workspaceValue === undefined;
  await configuration.update("inlayHints", !readSettings().inlayHints, isGlobal);
}
