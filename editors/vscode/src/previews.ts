/** Supplies the text of the read-only PTX documents, and keeps it current. */

import * as vscode from "vscode";
import { isCudaOrHeader, PREVIEW_SCHEME, type Subject, subjectOf } from "./documents";
import type { Instantiation, Preview, Server } from "./server";

const TYPING_PAUSE_MS = 40;

interface Answer extends Preview {
  instantiations: Instantiation[];
}

export class Previews implements vscode.TextDocumentContentProvider {
  private readonly outdated = new vscode.EventEmitter<vscode.Uri>();
  private readonly answered = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.outdated.event;
  readonly onDidAnswer = this.answered.event;
  private readonly answers = new Map<string, Answer>();
  private readonly timers = new Map<string, NodeJS.Timeout>();

  constructor(private readonly server: Server) {}

  register(): vscode.Disposable {
    return vscode.Disposable.from(
      vscode.workspace.registerTextDocumentContentProvider(PREVIEW_SCHEME, this),
      vscode.workspace.onDidChangeTextDocument(({ document }) =>
        // Any C++ file may include this one, or be compiled through it.
        isCudaOrHeader(document) ? this.refresh() : this.refresh([document.uri]),
      ),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.answers.delete(uri.toString())),
      // New diagnostics are the only sign that settings or a linked library have changed.
      vscode.languages.onDidChangeDiagnostics(({ uris }) => this.refresh(uris)),
      this.server.onDidChange(() => this.refresh()),
    );
  }

  get(uri: vscode.Uri): Answer | undefined {
    return this.answers.get(uri.toString());
  }

  async provideTextDocumentContent(uri: vscode.Uri, token: vscode.CancellationToken) {
    const last = this.get(uri);
    const preview = await this.ask(subjectOf(uri)).catch((error) => {
      if (!last) {
        throw error;
      }
      this.server.log.warn(`No preview: ${error}`);
      return { ...last, stale: true };
    });
    if (!token.isCancellationRequested) {
      this.answers.set(uri.toString(), preview);
      this.answered.fire(uri);
    }
    return preview.text;
  }

  private async ask(subject: Subject): Promise<Answer> {
    const [preview, instantiations] = await Promise.all([
      this.server.preview(subject),
      // A comparison does not follow the cursor's instantiation.
      subject.arch ? [] : this.server.instantiations(subject.source).catch(() => []),
    ]);
    return { ...preview, instantiations };
  }

  /** Renews the previews of the given sources, or all of them. */
  private refresh(sources?: readonly vscode.Uri[]): void {
    const names = sources?.map(String);
    for (const { uri } of vscode.workspace.textDocuments) {
      if (uri.scheme === PREVIEW_SCHEME && (names?.includes(`${subjectOf(uri).source}`) ?? true)) {
        clearTimeout(this.timers.get(uri.toString()));
        const timer = setTimeout(() => this.outdated.fire(uri), TYPING_PAUSE_MS);
        this.timers.set(uri.toString(), timer);
      }
    }
  }
}
