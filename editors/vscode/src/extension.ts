import * as vscode from "vscode";
import { registerCommands } from "./commands";
import { whenFirstNeeded } from "./cppProjects";
import { MatchingLines } from "./matchingLines";
import { Previews } from "./previews";
import { Server } from "./server";
import { SECTION } from "./settings";
import { markStalePreviews } from "./staleMarks";
import { showArchitecture } from "./statusItem";
import { registerTasks } from "./tasks";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = new Server();
  const previews = new Previews(server);
  const matchingLines = new MatchingLines(previews);
  context.subscriptions.push(
    previews.register(),
    matchingLines.register(),
    markStalePreviews(previews),
    showArchitecture(server),
    registerCommands(server, matchingLines),
    registerTasks(),
    whenFirstNeeded(() => server.restart()),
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
