import * as vscode from "vscode";
import { findBuildTool } from "./programs";
import type { Server } from "./server";
import { readSettings, SECTION } from "./settings";

const TYPE = "ptxbuild";
// The options of `build` and `watch` that `check` lacks.
const OUTPUT_FLAG = /^--(cubin|fatbin|(out-dir|exec)(=.*)?)$/s;
const BEFORE_AN_OUTPUT_VALUE = ["--out-dir", "--exec"];

export function registerTasks(server: Server): vscode.Disposable {
  const starts = vscode.tasks.onDidStartTask(({ execution: { task } }) => {
    const folder =
      typeof task.scope === "object" ? task.scope : vscode.workspace.workspaceFolders?.[0];
    if (task.definition.type === TYPE && folder) {
      void server.keepChecking(folder.uri, forCheck(task.definition.args ?? []));
    }
  });
  const provider = vscode.tasks.registerTaskProvider(TYPE, {
    provideTasks: () =>
      (vscode.workspace.workspaceFolders ?? []).flatMap((folder) =>
        ["build", "watch"].flatMap((command) => task({ type: TYPE, command }, folder) ?? []),
      ),
    resolveTask: ({ definition, scope }) => task(definition, scope ?? vscode.TaskScope.Workspace),
  });
  const switches = vscode.workspace.onDidChangeConfiguration((change) => {
    if (change.affectsConfiguration(`${SECTION}.arch`)) {
      vscode.tasks.taskExecutions.forEach(followArchitecture);
    }
  });
  return vscode.Disposable.from(starts, provider, switches);
}

/** Starts a watch task again, unless it names its own architecture. */
function followArchitecture(running: vscode.TaskExecution): void {
  const { definition, scope = vscode.TaskScope.Workspace, name } = running.task;
  const isWatch = definition.type === TYPE && definition.command === "watch";
  if (isWatch && !namesArch(definition.args ?? [])) {
    const ending = vscode.tasks.onDidEndTask(({ execution }) => {
      const again = execution === running && task(definition, scope);
      if (again) {
        ending.dispose();
        void vscode.tasks.executeTask(Object.assign(again, { name }));
      }
    });
    running.terminate();
  }
}

function namesArch(args: string[]): boolean {
  return args.some((each) => /^--arch(=|$)/.test(each));
}

/** The arguments with the status bar's architecture, unless they name their own. */
function withArch(args: string[]): string[] {
  const { arch } = readSettings();
  return arch && !namesArch(args) ? [`--arch=${arch}`, ...args] : args;
}

function forCheck(args: string[]): string[] {
  return args.filter(
    (each, index) =>
      !OUTPUT_FLAG.test(each) && !BEFORE_AN_OUTPUT_VALUE.includes(args[index - 1] ?? ""),
  );
}

function task(
  definition: vscode.TaskDefinition,
  scope: vscode.WorkspaceFolder | vscode.TaskScope,
): vscode.Task | undefined {
  const program = findBuildTool();
  if (!program) {
    return undefined;
  }
  const { command, args = [] } = definition;
  const execution = new vscode.ProcessExecution(program, [command, ...withArch(args)]);
  const made = new vscode.Task(definition, scope, command, TYPE, execution, []);
  made.group = vscode.TaskGroup.Build;
  made.isBackground = command === "watch";
  return made;
}
