import * as vscode from "vscode";
import type { ClosedFiles } from "./closedFiles";
import { findBuildTool } from "./programs";
import { withArch } from "./settings";

const TYPE = "ptxbuild";
// The options of `build` and `watch` that `check` lacks.
const OUTPUT_FLAG = /^--(cubin|fatbin|(out-dir|exec)(=.*)?)$/s;
const BEFORE_AN_OUTPUT_VALUE = ["--out-dir", "--exec"];

export function registerTasks(closedFiles: ClosedFiles): vscode.Disposable {
  const starts = vscode.tasks.onDidStartTask(({ execution: { task } }) => {
    const folder =
      typeof task.scope === "object" ? task.scope : vscode.workspace.workspaceFolders?.[0];
    if (task.definition.type === TYPE && folder) {
      closedFiles.follow(folder.uri.fsPath, forCheck(task.definition.args ?? []));
    }
  });
  const provider = vscode.tasks.registerTaskProvider(TYPE, {
    provideTasks: () =>
      (vscode.workspace.workspaceFolders ?? []).flatMap((folder) =>
        ["build", "watch"].flatMap((command) => task({ type: TYPE, command }, folder) ?? []),
      ),
    resolveTask: ({ definition, scope }) => task(definition, scope ?? vscode.TaskScope.Workspace),
  });
  return vscode.Disposable.from(starts, provider);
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
