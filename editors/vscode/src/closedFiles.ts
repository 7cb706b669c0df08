/**
 * Keeps the Problems panel equal to `ptxbuild check` for the files that the server is not shown.
 * A task's own output cannot do that, since it speaks only of what was just rebuilt.
 */

import { execFile } from "node:child_process";
import * as path from "node:path";
import * as vscode from "vscode";
import { isCppHeader, SERVED } from "./documents";
import { findBuildTool } from "./programs";
import type { Server } from "./server";
import { readSettings, SECTION, withArch } from "./settings";

const PAUSE_MS = 500;
const SOURCE = /\.(ll|llir|bc|ptx|amdgcn|cuh?|hip|clh?|c|cc|[chit]pp|[ch]xx|hh?|in[cl])$/;
const SETTINGS = /\/(ptxbuild\.toml|pyproject\.toml|compile_commands\.json|\.gitignore)$/;
const LIKE_A_FOLDER = /^(?!.*\/\.git\/).*\/[^./]+$/;

const { Error: ERROR, Warning, Hint } = vscode.DiagnosticSeverity;
const SEVERITIES = { error: ERROR, warning: Warning, hint: Hint };

/** A diagnostic in the JSON of `check`. */
interface Finding {
  path: string;
  line: number;
  column: number;
  end_line: number;
  end_column: number;
  severity: keyof typeof SEVERITIES;
  rule: string;
  message: string;
}

/** Diagnostics, by their file's path. */
type Report = Map<string, vscode.Diagnostic[]>;

export class ClosedFiles {
  private readonly shown = vscode.languages.createDiagnosticCollection("ptxbuild check");
  /** The arguments for `check` in each folder that is followed. */
  private readonly folders = new Map<string, string[]>();
  private readonly stop = new AbortController();
  private report: Report = new Map();
  private timer: NodeJS.Timeout | undefined;
  private checking = Promise.resolve();
  private isQueued = false;
  private turn = 0;

  constructor(private readonly server: Server) {}

  register(): vscode.Disposable {
    const files = vscode.workspace.createFileSystemWatcher("**");
    const onFile = (...names: RegExp[]) => {
      return (uri: vscode.Uri) => names.some((name) => name.test(uri.path)) && this.checkSoon();
    };
    const ending = new vscode.Disposable(() => {
      clearTimeout(this.timer);
      this.stop.abort();
    });
    return vscode.Disposable.from(
      ending,
      this.shown,
      files,
      files.onDidChange(onFile(SOURCE, SETTINGS)),
      files.onDidCreate(onFile(SOURCE, SETTINGS, LIKE_A_FOLDER)),
      files.onDidDelete(onFile(SOURCE, SETTINGS, LIKE_A_FOLDER)),
      vscode.workspace.onDidChangeConfiguration(
        (change) => change.affectsConfiguration(SECTION) && this.checkSoon(),
      ),
      vscode.workspace.onDidOpenTextDocument(() => this.show()),
      vscode.window.tabGroups.onDidChangeTabs(() => this.show()),
    );
  }

  follow(folder: string, args: string[]): void {
    this.folders.set(folder, args);
    this.checkSoon();
  }

  /** One check runs at a time, and at most one waits. */
  private checkSoon(): void {
    if (this.folders.size && !this.isQueued) {
      this.isQueued = true;
      this.timer = setTimeout(() => {
        this.checking = this.checking
          .then(() => this.checkAll())
          .catch((error) => this.server.log.error(error));
      }, PAUSE_MS);
    }
  }

  private async checkAll(): Promise<void> {
    this.isQueued = false;
    const reports = [];
    for (const [folder, args] of this.folders) {
      reports.push(...(await check(folder, args, this.stop.signal)));
    }
    this.report = new Map(reports);
    await this.show();
  }

  private async show(): Promise<void> {
    const turn = ++this.turn;
    const closed: [vscode.Uri, vscode.Diagnostic[]][] = [];
    for (const [file, diagnostics] of this.report) {
      const uri = vscode.Uri.file(file);
      if (!(await this.isServed(uri))) {
        closed.push([uri, diagnostics]);
      }
    }
    if (turn === this.turn && !this.stop.signal.aborted) {
      this.shown.clear();
      this.shown.set(closed);
    }
  }

  /** The server's diagnostics show only while a file has a tab, which its document outlives. */
  private async isServed(uri: vscode.Uri): Promise<boolean> {
    const document = vscode.workspace.textDocuments.find((each) => `${each.uri}` === `${uri}`);
    if (!document || !hasTab(uri) || !vscode.languages.match(SERVED, document)) {
      return false;
    }
    return !isCppHeader(document) || !!(await this.server.architectures(uri)).current;
  }
}

function hasTab(uri: vscode.Uri): boolean {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .map(({ input }) => input as Partial<vscode.TabInputText & vscode.TabInputTextDiff> | undefined)
    .some((input) => `${input?.uri ?? input?.modified}` === `${uri}`);
}

async function check(folder: string, args: string[], signal: AbortSignal): Promise<Report> {
  const program = findBuildTool();
  if (!program) {
    return failure(folder, "ptxbuild was not found");
  }
  const ptxas = readSettings().ptxas ? [] : ["--no-ptxas"];
  const words = ["check", "--output-format", "json", ...ptxas, ...withArch(args)];
  const options = { cwd: folder, maxBuffer: Number.POSITIVE_INFINITY, signal };
  return new Promise((resolve) => {
    execFile(program, words, options, (error, output, complaint) => {
      try {
        resolve(reportOf(folder, JSON.parse(output)));
      } catch {
        resolve(failure(folder, complaint.trim() || String(error)));
      }
    });
  });
}

function reportOf(folder: string, findings: Finding[]): Report {
  const report: Report = new Map();
  for (const { line, column, end_line, end_column, ...each } of findings) {
    const range = new vscode.Range(line - 1, column - 1, end_line - 1, end_column - 1);
    const diagnostic = new vscode.Diagnostic(range, each.message, SEVERITIES[each.severity]);
    Object.assign(diagnostic, { source: SECTION, code: each.rule });
    const file = path.resolve(folder, each.path);
    report.set(file, [...(report.get(file) ?? []), diagnostic]);
  }
  return report;
}

/** An empty panel would pass for a project without faults. */
function failure(folder: string, reason: string): Report {
  const message = `Closed files were not checked: ${reason}`;
  return new Map([[folder, [new vscode.Diagnostic(new vscode.Range(0, 0, 0, 0), message)]]]);
}
