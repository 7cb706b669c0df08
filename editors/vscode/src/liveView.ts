/** The newest answer about one view. After an edit, the kernel at the cursor comes first. */

import * as vscode from "vscode";
import type { Preview } from "./answers";
import { cursorLine, isCpp, type Subject } from "./documents";
import type { Instantiation, Server } from "./server";

const TYPING_PAUSE_MS = 40;
const WHOLE_PAUSE_MS = 300;
const NOTHING = { text: "", arch: "", lines: [], functions: [] };

export class LiveView implements vscode.Disposable {
  answer: Preview | undefined;
  instantiations: Instantiation[] = [];
  readonly firstAnswer: Promise<void>;
  private announceFirst = () => {};
  private turn = 0;
  private timer: NodeJS.Timeout | undefined;
  private readonly listeners: vscode.Disposable;

  constructor(
    private readonly server: Server,
    readonly subject: Subject,
    private readonly onAnswer: () => void,
  ) {
    const renew = () => this.askIn(TYPING_PAUSE_MS, true);
    const isOurs = (uri: vscode.Uri) => `${uri}` === `${subject.source}`;
    this.listeners = vscode.Disposable.from(
      // Any C++ file may include this one, or be compiled through it.
      vscode.workspace.onDidChangeTextDocument(
        ({ document }) => (isOurs(document.uri) || isCpp(document)) && renew(),
      ),
      // New diagnostics are the only sign that settings or a linked library have changed.
      vscode.languages.onDidChangeDiagnostics(({ uris }) => uris.some(isOurs) && renew()),
      // A commit made elsewhere may have moved the revision.
      vscode.window.onDidChangeWindowState(() => subject.before?.revision && renew()),
      server.onDidChange(renew),
    );
    this.firstAnswer = new Promise((resolve) => {
      this.announceFirst = resolve;
    });
    this.askIn(0, true);
  }

  /** A stale map speaks of text that has since changed. */
  get lineMap(): (number | null)[] {
    return this.answer && !this.answer.stale ? this.answer.lines : [];
  }

  /** Why the code is missing or old. Empty if it is neither. */
  get notice(): string {
    return this.answer?.stale
      ? `${this.answer.text ? "Stale" : "No code"}: ${this.answer.reason}`
      : "";
  }

  /** The rows from a source line, less those of instantiations that the hints do not show. */
  rowsFrom(line: number, onlyShown = false): number[] {
    const rows = this.lineMap.flatMap((each, row) => (each === line ? [row] : []));
    const hidden = this.instantiations.filter(({ shown }) => !shown).map(({ symbol }) => symbol);
    const kept = onlyShown ? rows.filter((row) => !hidden.includes(this.symbolAt(row) ?? "")) : [];
    return kept.length ? kept : rows;
  }

  /** The first row from a source line, or from the next line that has any. */
  rowNear(line: number): number | undefined {
    const nearest = this.lineMap.reduce<number>(
      (best, each) => (each !== null && each >= line ? Math.min(best, each) : best),
      Number.POSITIVE_INFINITY,
    );
    return this.rowsFrom(nearest, true)[0];
  }

  symbolAt(row: number): string | undefined {
    return this.answer?.functions.find(({ start, end }) => start <= row && row < end)?.symbol;
  }

  dispose(): void {
    this.turn++;
    clearTimeout(this.timer);
    this.listeners.dispose();
    this.announceFirst();
  }

  private askIn(milliseconds: number, startsAtCursor: boolean): void {
    const turn = ++this.turn;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.ask(turn, startsAtCursor), milliseconds);
  }

  private async ask(turn: number, startsAtCursor: boolean): Promise<void> {
    const { source, before } = this.subject;
    const line = startsAtCursor ? cursorLine(source) : undefined;
    const asked = this.server.preview(this.subject, line);
    const listed = before ? [] : this.server.instantiations(source).catch(() => []);
    const answer: Preview = await asked.catch((error) => ({
      ...(this.answer ?? NOTHING),
      stale: true,
      reason: error.message,
    }));
    const instantiations = answer.partial ? this.instantiations : await listed;
    if (turn !== this.turn) {
      return;
    }
    const isAhead = answer.partial && !answer.stale;
    // After a restart or for another architecture, the server has no other functions to keep.
    if (!(isAhead && answer.functions.length < (this.answer?.functions.length ?? 0))) {
      Object.assign(this, { answer, instantiations });
      this.announceFirst();
      this.onAnswer();
    }
    if (isAhead) {
      this.askIn(WHOLE_PAUSE_MS, false);
    }
  }
}
