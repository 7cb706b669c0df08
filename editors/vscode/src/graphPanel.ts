/** The tab that draws the control-flow graph of the function at the cursor. */

import * as vscode from "vscode";
import type { GraphChoice, Scene } from "./answers";
import { afterRenames, cursorLine, titleOf } from "./documents";
import { LiveView } from "./liveView";
import type { Server } from "./server";
import { sideColumn } from "./sideViews";
import { goToLine } from "./wayBack";

const TYPE = "ptxbuild.graph";

export class GraphPanel {
  private panel: vscode.WebviewPanel | undefined;
  private view: LiveView | undefined;
  private symbol: string | undefined;

  constructor(
    private readonly server: Server,
    private readonly pages: vscode.Uri,
  ) {}

  get source(): vscode.Uri | undefined {
    return this.view?.subject.source;
  }

  register(): vscode.Disposable {
    return vscode.Disposable.from(
      vscode.window.registerWebviewPanelSerializer(TYPE, {
        deserializeWebviewPanel: async (panel, source: string | undefined) => {
          if (source && !this.panel) {
            this.adopt(panel);
            this.follow(vscode.Uri.parse(source));
          } else {
            panel.dispose();
          }
        },
      }),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
        if (`${textEditor.document.uri}` === `${this.source}`) {
          this.moveToCursor();
          this.draw();
        }
      }),
      vscode.workspace.onDidRenameFiles(({ files }) => {
        const moved = this.source && afterRenames(this.source, files);
        return moved && this.follow(moved);
      }),
    );
  }

  show(source: vscode.Uri): void {
    if (this.panel) {
      this.panel.reveal(undefined, true);
    } else {
      const place = { viewColumn: sideColumn(), preserveFocus: true };
      this.adopt(vscode.window.createWebviewPanel(TYPE, "Graph", place));
    }
    this.follow(source);
  }

  private adopt(panel: vscode.WebviewPanel): void {
    const { webview } = panel;
    const file = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(this.pages, name));
    const own = webview.cspSource;
    this.panel = panel;
    webview.options = { enableScripts: true, localResourceRoots: [this.pages] };
    webview.html = `<!DOCTYPE html>
      <meta http-equiv="Content-Security-Policy"
        content="default-src 'none'; style-src ${own}; script-src ${own}">
      <link rel="stylesheet" href="${file("graph.css")}">
      <body><script src="${file("graph.js")}"></script></body>`;
    webview.onDidReceiveMessage(({ line, symbol }: GraphChoice) => {
      this.symbol = symbol ?? this.symbol;
      return this.source && line !== undefined ? goToLine(this.source, line) : this.draw();
    });
    panel.onDidDispose(() => {
      this.view?.dispose();
      this.panel = this.view = undefined;
    });
  }

  private follow(source: vscode.Uri): void {
    this.view?.dispose();
    this.symbol = undefined;
    this.view = new LiveView(this.server, { source, view: "cfg" }, () => {
      if (!this.view?.answer?.graphs?.some(({ symbol }) => symbol === this.symbol)) {
        this.moveToCursor();
      }
      this.draw();
    });
  }

  /** Stays with the function that is drawn if the line has code there too. */
  private moveToCursor(): void {
    const { view } = this;
    const line = (view && cursorLine(view.subject.source)) ?? 0;
    if (view && !view.rowsFrom(line).some((row) => view.symbolAt(row) === this.symbol)) {
      this.symbol = view.symbolAt(view.rowNear(line) ?? -1) ?? this.symbol;
    }
  }

  private draw(): void {
    const { panel, view } = this;
    if (panel && view?.answer) {
      const { graphs = [], arch, stale } = view.answer;
      const scene: Scene = {
        source: view.subject.source.toString(),
        functions: graphs.map(({ symbol, title }) => ({ symbol, title })),
        graph: graphs.find(({ symbol }) => symbol === this.symbol) ?? graphs[0],
        line: stale ? undefined : cursorLine(view.subject.source),
        notice: view.notice || (graphs.length ? "" : "This file defines no function."),
      };
      panel.title = titleOf(view.subject, arch);
      void panel.webview.postMessage(scene);
    }
  }
}
