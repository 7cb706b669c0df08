/** The language server's process, and the requests that it adds to the protocol. */

import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  DidChangeWatchedFilesNotification,
  ExecuteCommandRequest,
  type FileEvent,
  LanguageClient,
  State,
  type StaticFeature,
} from "vscode-languageclient/node";
import type { Preview } from "./answers";
import { LEAVE_CPP_TO_OTHERS } from "./cppProjects";
import { hasTab, SERVED, type Subject } from "./documents";
import { findServer, whyNoServer } from "./programs";
import { withRulePagesRendered } from "./rulePages";
import { readSettings, SECTION, withArch } from "./settings";

export interface Architectures {
  current: string | null;
  configured: string[];
  available: string[];
  /** Well-known GPUs, by architecture. */
  gpus: Record<string, string>;
}

export interface Instantiation {
  symbol: string;
  name: string;
  /** The line of the template or macro that it comes from. */
  line: number;
  /** Whether it is the one whose code the hints show. */
  shown: boolean;
}

/** VS Code would pull them only for a document with a tab, and one without would have none. */
const PUSHED_DIAGNOSTICS: StaticFeature = {
  fillClientCapabilities: ({ textDocument }) => delete textDocument?.diagnostic,
  initialize() {},
  clear() {},
  getState: () => ({ kind: "static" }),
};

export class Server {
  readonly log = vscode.window.createOutputChannel("ptxbuild", { log: true });
  private readonly changed = new vscode.EventEmitter<void>();
  /** Fires when earlier answers may no longer hold. */
  readonly onDidChange = this.changed.event;
  /** The folders that the user has asked to have checked, with the arguments of their tasks. */
  private readonly foldersToCheck = new Map<string, string[]>();
  private client: LanguageClient | undefined;
  private restarted: Promise<void> | undefined;

  get isRunning(): boolean {
    return this.client?.state === State.Running;
  }

  /** False until a document needs the server, which none may ever do in a C++ project. */
  get isWanted(): boolean {
    return this.restarted !== undefined;
  }

  /** Restarts take turns, or two at once would leave a process behind. */
  restart(): Promise<void> {
    this.restarted = Promise.resolve(this.restarted)
      .then(() => this.stop())
      .then(() => this.start())
      .catch((error) => this.log.error(error));
    return this.restarted;
  }

  startOnce(): Promise<void> {
    return this.restarted ?? this.restart();
  }

  async restartIfWanted(): Promise<void> {
    if (this.isWanted) {
      await this.restart();
    }
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    // The client kills a server that will not stop, and then rejects.
    await client?.dispose().catch((error) => this.log.warn(String(error)));
  }

  async sendSettings(): Promise<void> {
    if (this.isRunning) {
      const settings = this.settings();
      await this.client?.sendNotification(DidChangeConfigurationNotification.type, { settings });
      this.changed.fire();
    }
  }

  /** Has a folder's closed files checked from now on, however many they are. */
  async keepChecking(folder: vscode.Uri, args: string[]): Promise<void> {
    this.foldersToCheck.set(`${folder}`, args);
    await this.startOnce();
    await this.sendSettings();
    await this.noteDiskChanges([]);
  }

  /** An empty list has the server look for itself. */
  async noteDiskChanges(changes: FileEvent[]): Promise<void> {
    if (this.isRunning) {
      await this.client?.sendNotification(DidChangeWatchedFilesNotification.type, { changes });
    }
  }

  /** With a line, only its kernels may be new. */
  async preview({ source, ...rest }: Subject, line?: number): Promise<Preview> {
    const client = await this.clientFor(source);
    const textDocument = { uri: source.toString() };
    return client.sendRequest("ptxbuild/preview", {
      textDocument,
      ...rest,
      line,
      keepOthers: true,
    });
  }

  /** Without a current one, the server does not compile the file. */
  async architectures(source: vscode.Uri): Promise<Architectures> {
    const none = { current: null, configured: [], available: [], gpus: {} };
    return (await this.execute<Architectures>("architectures", source)) ?? none;
  }

  /** Those of each function that has several. */
  async instantiations(source: vscode.Uri): Promise<Instantiation[]> {
    return (await this.execute<Instantiation[]>("instantiations", source)) ?? [];
  }

  async showInstantiation(source: vscode.Uri, symbol: string): Promise<void> {
    await this.execute("showInstantiation", source, symbol);
    this.changed.fire();
  }

  private settings() {
    const { arch, inlayHints, ptxas, closedFiles } = readSettings();
    const foldersToCheck = [...this.foldersToCheck].map(([uri, args]) => ({
      uri,
      arguments: args.length > 0 ? withArch(args) : [],
    }));
    return { [SECTION]: { arch: arch || null, inlayHints, ptxas, closedFiles, foldersToCheck } };
  }

  private async execute<T>(name: string, source: vscode.Uri, ...rest: string[]): Promise<T | null> {
    const client = await this.clientFor(source);
    const request = { command: `ptxbuild.${name}`, arguments: [source.toString(), ...rest] };
    return client.sendRequest(ExecuteCommandRequest.type, request);
  }

  private async clientFor(source: vscode.Uri): Promise<LanguageClient> {
    await this.startOnce();
    if (!this.client) {
      throw new Error(whyNoServer());
    }
    // Opening it would make a new, empty one.
    if (source.scheme === "untitled" && !hasTab(source)) {
      throw new Error(`${source.path} has been closed, or saved under another name`);
    }
    // A preview can outlive its source's tab, and the server knows only open documents.
    await vscode.workspace.openTextDocument(source).then(undefined, () => {
      throw new Error(`${source.fsPath} cannot be opened; it may have been renamed or deleted`);
    });
    return this.client;
  }

  private async start(): Promise<void> {
    const command = findServer();
    if (!command) {
      this.changed.fire();
      void explainAbsence();
      return;
    }
    this.log.info(`Starting ${command}`);
    const options = {
      documentSelector: SERVED,
      // By default it would be the problem matchers' owner, whose problems a task clears.
      diagnosticCollectionName: "ptxbuild-lsp",
      initializationOptions: () => this.settings(),
      middleware: LEAVE_CPP_TO_OTHERS,
      outputChannel: this.log,
      uriConverters: { code2Protocol: String, protocol2Code: withRulePagesRendered },
    };
    this.client = new LanguageClient(SECTION, "ptxbuild", { command }, options);
    this.client.registerFeature(PUSHED_DIAGNOSTICS);
    this.client.onDidChangeState(() => this.changed.fire());
    await this.client.start();
  }
}

async function explainAbsence(): Promise<void> {
  if (await vscode.window.showWarningMessage(whyNoServer(), "Set the Server's Path")) {
    // A remote window keeps the paths of programs in the remote machine's settings.
    const page = vscode.env.remoteName ? "openRemoteSettings" : "openSettings";
    const query = `${SECTION}.serverPath`;
    await vscode.commands.executeCommand(`workbench.action.${page}`, { query });
  }
}
