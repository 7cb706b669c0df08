import * as path from "node:path";
import * as vscode from "vscode";
import { findBuildTool } from "./programs";
import type { Server } from "./server";
import { namesArch, SECTION, withArch } from "./settings";

const TYPE = "ptxbuild";
const COMMANDS = ["build", "watch"];
const VARIABLE = /\$\{(.*?)\}/g;

/** The tasks that have been told to end, and will start again. */
const restarting = new WeakSet<vscode.TaskExecution>();

export function registerTasks(server: Server): vscode.Disposable {
  const starts = vscode.tasks.onDidStartTask(({ execution: { task } }) => {
    const folder = folderOf(task);
    const args = folder && argumentsToFollow(task, folder);
    if (folder && args) {
      void server.keepChecking(folder.uri, args);
    }
  });
  const provider = vscode.tasks.registerTaskProvider(TYPE, {
    provideTasks: () =>
      (vscode.workspace.workspaceFolders ?? []).flatMap((folder) =>
        COMMANDS.flatMap((command) => task({ type: TYPE, command }, folder) ?? []),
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

function folderOf({ scope }: vscode.Task): vscode.WorkspaceFolder | undefined {
  return typeof scope === "object" ? scope : vscode.workspace.workspaceFolders?.[0];
}

/** The arguments of a build, if they would mean the same to a check in the folder. */
function argumentsToFollow(
  { definition, execution }: vscode.Task,
  { uri: { fsPath: root } }: vscode.WorkspaceFolder,
): string[] | undefined {
  if (definition.type !== TYPE || !COMMANDS.includes(definition.command)) {
    return undefined;
  }
  const cwd = (execution as vscode.ProcessExecution | undefined)?.options?.cwd ?? root;
  const args = ((definition.args ?? []) as string[]).map((each) => expanded(each, root));
  const isInRoot = path.resolve(root, expanded(cwd, root)) === root;
  return isInRoot && !args.some((each) => each.match(VARIABLE)) ? args : undefined;
}

/** VS Code does not tell what it made of a task's variables. Most hold for only one run. */
function expanded(text: string, root: string): string {
  return text.replace(VARIABLE, (variable, name) => (name === "workspaceFolder" ? root : variable));
}

/** Starts a watch task again, unless it names its own architecture. */
function followArchitecture(running: vscode.TaskExecution): void {
  const { definition } = running.task;
  const isWatch = definition.type === TYPE && definition.command === "watch";
  if (isWatch && !namesArch(definition.args ?? []) && !restarting.has(running)) {
    restarting.add(running);
    const ending = vscode.tasks.onDidEndTask(({ execution }) => {
      if (execution === running) {
        ending.dispose();
        restarting.delete(running);
        void runAgain(running.task);
      }
    });
    running.terminate();
  }
}

/** Takes the task from VS Code's list, where it has all that `tasks.json` adds to ours. */
async function runAgain(ended: vscode.Task): Promise<void> {
  const identity = (each: vscode.Task) =>
    JSON.stringify([each.name, folderOf(each)?.index, each.definition.args ?? []]);
  const listed = await vscode.tasks.fetchTasks({ type: TYPE });
  const again = listed.find((each) => identity(each) === identity(ended));
  if (again) {
    await vscode.tasks.executeTask(again);
  }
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
