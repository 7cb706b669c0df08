/** Supplies the text of the read-only documents that hold views, and keeps it current. */

import * as vscode from "vscode";
import { isAmd, PREVIEW_SCHEME, subjectOf } from "./documents";
import { LiveView } from "./liveView";
import type { Server } from "./server";

const NOTICE_LINE = /(.{1,60})(?:\s+|$)|(\S+)\s*/g;

export class Previews implements vscode.TextDocumentContentProvider {
  private readonly answered = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.answered.event;
  private readonly views = new Map<string, LiveView>();

  constructor(private readonly server: Server) {}

  register(): vscode.Disposable {
    return vscode.Disposable.from(
      vscode.workspace.registerTextDocumentContentProvider(PREVIEW_SCHEME, this),
      // A document outlives its tab by minutes, and a view that nobody sees must cost nothing.
      vscode.window.onDidChangeVisibleTextEditors((editors) => {
        const uris = editors.map(({ document }) => document.uri);
        for (const [name, view] of this.views) {
          if (view.answer && !uris.map(String).includes(name)) {
            view.dispose();
            this.views.delete(name);
          }
        }
        for (const uri of uris.filter(({ scheme }) => scheme === PREVIEW_SCHEME)) {
          this.follow(uri);
        }
      }),
    );
  }

  get(uri: vscode.Uri): LiveView | undefined {
    return this.views.get(uri.toString());
  }

  follow(uri: vscode.Uri): LiveView {
    const view =
      this.get(uri) ?? new LiveView(this.server, subjectOf(uri), () => this.answered.fire(uri));
    this.views.set(uri.toString(), view);
    return view;
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    const view = this.follow(uri);
    await view.firstAnswer;
    return textOf(view);
  }
}

/** The code, or else the reason for having none, as a comment. */
export function textOf(view: LiveView): string {
  const comment = view.subject.view === "ir" || isAmd(view.answer?.arch) ? ";" : "//";
  return view.answer?.text || view.notice.replace(NOTICE_LINE, `${comment} $1$2\n`);
}
