/** Opens the tabs of views, keeps their titles true, and brings them back after a reload. */

import * as vscode from "vscode";
import {
  afterRenames,
  cursorLine,
  editorsOf,
  PREVIEW_SCHEME,
  previewUri,
  type Subject,
  subjectOf,
  titleOf,
} from "./documents";
import type { MatchingLines } from "./matchingLines";
import { type Previews, textOf } from "./previews";
import type { Server } from "./server";

const SAVED = "sideViews";

interface OpenView {
  tab: vscode.Tab;
  uri: vscode.Uri;
}

/** Where a view scrolls to when it opens. */
export interface Start {
  line?: number;
  symbol?: string;
  /** The view's own row that comes first. */
  top?: number;
}

export class SideViews {
  private readonly replacing = new Set<string>();

  constructor(
    private readonly server: Server,
    private readonly previews: Previews,
    private readonly matchingLines: MatchingLines,
    private readonly memory: vscode.Memento,
  ) {}

  register(): vscode.Disposable {
    void this.restore();
    return vscode.Disposable.from(
      vscode.window.tabGroups.onDidChangeTabs(() => this.save()),
      this.previews.onDidChange((uri) => this.retitle(uri)),
      vscode.workspace.onDidRenameFiles(({ files }) => this.followRenames(files)),
    );
  }

  async show(subject: Subject, start: Start = {}, column = sideColumn()): Promise<void> {
    const { current } = await this.server.architectures(subject.source);
    await this.open(previewUri(subject, current), start, column);
  }

  /** Opens a subject that has a `before` as a diff. */
  async compare(subject: Subject): Promise<void> {
    const [active, column] = [vscode.window.activeTextEditor, sideColumn()];
    await this.openDiff(subject, column);
    // A diff makes its group the active one, whatever `preserveFocus` says.
    if (active?.viewColumn && active.viewColumn !== column) {
      await vscode.window.showTextDocument(active.document, active.viewColumn);
    }
  }

  private async openDiff(subject: Subject, column: vscode.ViewColumn): Promise<void> {
    const { before, source } = subject;
    const arch = subject.arch ?? (await this.server.architectures(source)).current;
    const sides = [previewUri({ ...subject, side: "before" }, arch), previewUri(subject, arch)];
    const detail = `${before?.arch ?? before?.revision} ↔ ${subject.arch ?? "now"}`;
    const title = titleOf(subject, arch, detail);
    const options = { viewColumn: column, preview: false, preserveFocus: true };
    await vscode.commands.executeCommand("vscode.diff", ...sides, title, options);
  }

  private async open(uri: vscode.Uri, start: Start, viewColumn: vscode.ViewColumn): Promise<void> {
    const view = this.previews.follow(uri);
    const line = start.line ?? cursorLine(view.subject.source) ?? 0;
    await view.firstAnswer;
    const options = { viewColumn, preserveFocus: true, preview: false };
    const editor = await vscode.window.showTextDocument(uri, options);
    await closeOutdatedTitles(uri, editor.viewColumn);
    const reveal = () => {
      if (start.top !== undefined) {
        const range = new vscode.Range(start.top, 0, start.top, 0);
        editor.revealRange(range, vscode.TextEditorRevealType.AtTop);
      } else if (!(start.symbol && this.matchingLines.revealFunction(editor, start.symbol))) {
        this.matchingLines.revealFrom(editor, line);
      }
    };
    // The first text may be one kernel alone, or what an earlier tab left.
    const isSettled = () => {
      const now = this.previews.get(uri);
      return !now || (!now.answer?.partial && editor.document.getText() === textOf(now));
    };
    reveal();
    if (!isSettled()) {
      const waiting = vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document === editor.document) {
          reveal();
        }
        if (isSettled()) {
          waiting.dispose();
        }
      });
    }
  }

  /** A tab's title is its URI, so another architecture takes another tab. */
  private async retitle(uri: vscode.Uri): Promise<void> {
    const view = this.previews.get(uri);
    if (view?.answer?.arch && !view.subject.before) {
      const titled = previewUri(view.subject, view.answer.arch);
      if (`${titled}` !== `${uri}`) {
        const top = editorsOf(uri)[0]?.visibleRanges[0]?.start.line;
        await this.replace(uri, (column) => this.open(titled, { top }, column));
      }
    }
  }

  private async followRenames(files: vscode.FileRenameEvent["files"]): Promise<void> {
    for (const { uri } of openViews()) {
      const subject = subjectOf(uri);
      const source = afterRenames(subject.source, files);
      if (source) {
        await this.replace(uri, (column) => this.reopen({ ...subject, source }, column));
      }
    }
  }

  private async replace(uri: vscode.Uri, open: (column: number) => Promise<void>): Promise<void> {
    // Opening one tab can make the objects for the others invalid.
    const tabs = () => openViews().flatMap((each) => (`${each.uri}` === `${uri}` ? each.tab : []));
    if (!this.replacing.has(`${uri}`)) {
      this.replacing.add(`${uri}`);
      try {
        for (const column of tabs().map(({ group }) => group.viewColumn)) {
          await open(column);
        }
        await vscode.window.tabGroups.close(tabs(), true);
      } finally {
        this.replacing.delete(`${uri}`);
      }
    }
  }

  private reopen(subject: Subject, column: vscode.ViewColumn): Promise<void> {
    return subject.before ? this.openDiff(subject, column) : this.show(subject, {}, column);
  }

  /** VS Code restores no tab whose text an extension supplies. */
  private save(): void {
    const inFrontLast = openViews().sort((a, b) => Number(a.tab.isActive) - Number(b.tab.isActive));
    const saved = inFrontLast.map(({ tab, uri }) => [uri.toString(), tab.group.viewColumn]);
    void this.memory.update(SAVED, saved);
  }

  private async restore(): Promise<void> {
    for (const [uri, column] of this.memory.get<[string, number][]>(SAVED, [])) {
      await this.reopen(subjectOf(vscode.Uri.parse(uri)), column).catch((error) =>
        this.server.log.warn(`A view cannot be restored: ${error}`),
      );
    }
  }
}

/** The view in a tab. For a diff, that is its later side. */
export function viewIn({ input }: vscode.Tab): vscode.Uri | undefined {
  const uri =
    input instanceof vscode.TabInputTextDiff
      ? input.modified
      : input instanceof vscode.TabInputText
        ? input.uri
        : undefined;
  return uri?.scheme === PREVIEW_SCHEME ? uri : undefined;
}

function openViews(): OpenView[] {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .flatMap((tab) => {
      const uri = viewIn(tab);
      return uri ? [{ tab, uri }] : [];
    });
}

/** A tab that was hidden while the architecture changed is for the same view. */
async function closeOutdatedTitles(uri: vscode.Uri, column?: vscode.ViewColumn): Promise<void> {
  const outdated = openViews().flatMap(({ tab, uri: other }) =>
    other.query === uri.query && other.path !== uri.path && tab.group.viewColumn === column
      ? tab
      : [],
  );
  await vscode.window.tabGroups.close(outdated, true);
}

export function isGraph({ input }: vscode.Tab): boolean {
  return input instanceof vscode.TabInputWebview && input.viewType.endsWith("ptxbuild.graph");
}

/** The group that has a view in front, the active one first. */
export function sideGroup(): vscode.TabGroup | undefined {
  const { activeTabGroup, all } = vscode.window.tabGroups;
  return [activeTabGroup, ...all].find(
    ({ activeTab }) => activeTab && (viewIn(activeTab) || isGraph(activeTab)),
  );
}

export function sideColumn(): vscode.ViewColumn {
  return sideGroup()?.viewColumn ?? vscode.ViewColumn.Beside;
}
