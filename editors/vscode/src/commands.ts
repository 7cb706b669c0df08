import * as path from "node:path";
import * as vscode from "vscode";
import { activeSource, editorsOf, isCppHeader, previewUri } from "./documents";
import type { MatchingLines } from "./matchingLines";
import type { Architectures, Instantiation, Server } from "./server";
import { saveArch, toggleInlayHints } from "./settings";

interface Choice extends vscode.QuickPickItem {
  arch: string | null;
}

export function registerCommands(server: Server, matchingLines: MatchingLines): vscode.Disposable {
  /** A code lens passes a URI as text, a line and a symbol; the title bar a URI and its own data. */
  async function showPtx(from?: string | vscode.Uri, line?: unknown, symbol?: string) {
    const source = from ? vscode.Uri.parse(from.toString()) : requireSource();
    const { current } = await architecturesOf(source);
    if (symbol) {
      await server.showInstantiation(source, symbol);
    }
    const uri = previewUri({ source }, current ?? undefined);
    const cursor = cursorLine(source);
    const editor = await vscode.window.showTextDocument(uri, {
      viewColumn: editorsOf(uri)[0]?.viewColumn ?? vscode.ViewColumn.Beside,
      preserveFocus: true,
      preview: false,
    });
    if (!(symbol && matchingLines.revealFunction(editor, symbol))) {
      matchingLines.revealFrom(editor, typeof line === "number" ? line : cursor);
    }
  }

  async function chooseInstantiation(): Promise<void> {
    const source = requireSource();
    const all = await server.instantiations(source);
    if (!all.length) {
      void vscode.window.showInformationMessage("No function here has several instantiations.");
      return;
    }
    const choices = startingAtTheCursor(all, source).map(({ symbol, name, line, shown }) => ({
      symbol,
      label: name,
      description: `line ${line + 1}${shown ? ", shown" : ""}`,
    }));
    const choice = await pick(choices, "Instantiation to show inline");
    if (choice) {
      await server.showInstantiation(source, choice.symbol);
      for (const editor of editorsOf(previewUri({ source }))) {
        matchingLines.revealFunction(editor, choice.symbol);
      }
    }
  }

  async function architecturesOf(source: vscode.Uri): Promise<Architectures> {
    const answer = await server.architectures(source);
    if (!answer.current && isCppHeader(await vscode.workspace.openTextDocument(source))) {
      throw new Error("No CUDA source is known to include this header.");
    }
    return answer;
  }

  async function switchArchitecture(): Promise<void> {
    const choices = choicesOf(await architecturesOf(requireSource()));
    const automatic = {
      arch: null,
      label: "Automatic",
      description: "as each file and ptxbuild.toml say",
    };
    const choice = await pick([automatic, ...choices], "Architecture for diagnostics and previews");
    if (choice) {
      await saveArch(choice.arch);
    }
  }

  async function compareArchitectures(): Promise<void> {
    const source = requireSource();
    const choices = choicesOf(await architecturesOf(source));
    const left = await pick(choices, "First architecture");
    const others = choices.filter((choice) => choice !== left);
    const right = left && (await pick(others, `Compare ${left.label} with`));
    if (left && right) {
      const uris = [left, right].map(({ label }) => previewUri({ source, arch: label }));
      const title = `${path.basename(source.path)}: ${left.label} ↔ ${right.label}`;
      await vscode.commands.executeCommand("vscode.diff", ...uris, title);
    }
  }

  const commands = {
    showPtx,
    chooseInstantiation,
    switchArchitecture,
    compareArchitectures,
    toggleInlinePtx: toggleInlayHints,
    restartServer: () => server.restart(),
  };
  return vscode.Disposable.from(
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`ptxbuild.${name}`, run),
    ),
  );
}

function requireSource(): vscode.Uri {
  const source = activeSource();
  if (!source) {
    throw new Error("Open an LLVM IR or CUDA file first.");
  }
  return source;
}

function cursorLine(source: vscode.Uri): number {
  return editorsOf(source)[0]?.selection.active.line ?? 0;
}

/** Puts those of the function at the cursor first. */
function startingAtTheCursor(all: Instantiation[], source: vscode.Uri): Instantiation[] {
  const nearest = Math.max(
    ...all.map(({ line }) => line).filter((line) => line <= cursorLine(source)),
  );
  return [...all].sort((a, b) => Number(b.line === nearest) - Number(a.line === nearest));
}

function choicesOf({ current, configured, available }: Architectures): Choice[] {
  const archs = new Set([...(current ? [current] : []), ...configured, ...available]);
  return [...archs].map((arch) => ({
    arch,
    label: arch,
    description: arch === current ? "in use" : configured.includes(arch) ? "configured" : "",
  }));
}

function pick<T extends vscode.QuickPickItem>(choices: T[], placeHolder: string) {
  return vscode.window.showQuickPick(choices, { placeHolder });
}
