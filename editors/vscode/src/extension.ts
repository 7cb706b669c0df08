import * as vscode from "vscode";
import { registerCommands } from "./commands";
import { whenFirstNeeded } from "./cppProjects";
import { onDiskChange } from "./diskChanges";
import { GraphPanel } from "./graphPanel";
import { MatchingLines } from "./matchingLines";
import { recogniseOpenCl } from "./opencl";
import { Previews } from "./previews";
import { registerRulePages } from "./rulePages";
import { Server } from "./server";
import { SECTION } from "./settings";
import { SideViews } from "./sideViews";
import { markStalePreviews } from "./staleMarks";
import { showArchitecture } from "./statusItem";
import { registerTasks } from "./tasks";
import { registerWayBack } from "./wayBack";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = new Server();
  const previews = new Previews(server);
  const matchingLines = new MatchingLines(previews);
  const sideViews = new SideViews(server, previews, matchingLines, context.workspaceState);
  const graph = new GraphPanel(server, vscode.Uri.joinPath(context.extensionUri, "dist"));
  context.subscriptions.push(
    previews.register(),
    matchingLines.register(),
    sideViews.register(),
    graph.register(),
    registerWayBack(previews),
    markStalePreviews(previews),
    showArchitecture(server),
    registerCommands(server, matchingLines, sideViews, graph),
    onDiskChange((changes) => server.noteDiskChanges(changes)),
    registerTasks(server),
    registerRulePages(),
    recogniseOpenCl(),
    whenFirstNeeded(() => server.startOnce()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.restartIfWanted()),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration(`${SECTION}.serverPath`)) {
        await server.restartIfWanted();
      } else if (change.affectsConfiguration(SECTION)) {
        await server.sendSettings();
      }
    }),
  );
  running = server;
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
