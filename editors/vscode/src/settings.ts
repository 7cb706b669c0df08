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

/** Whether a task's arguments have `--arch`, which the command also takes by its start. */
export function namesArch(args: string[]): boolean {
  return args.some((each) => /^--a(r|rc|rch)?(=|$)/.test(each));
}

/** A task's arguments with the status bar's architecture, unless they name their own. */
export function withArch(args: string[]): string[] {
  const { arch } = readSettings();
  return arch && !namesArch(args) ? [`--arch=${arch}`, ...args] : args;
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
