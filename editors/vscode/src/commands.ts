import * as vscode from "vscode";
import {
  activeSource,
  cursorLine,
  isCppHeader,
  previewsOf,
  subjectOf,
  VIEW_NAMES,
  type View,
} from "./documents";
import type { GraphPanel } from "./graphPanel";
import type { MatchingLines } from "./matchingLines";
import type { Architectures, Instantiation, Server } from "./server";
import { saveArch, toggleInlayHints } from "./settings";
import { isGraph, type SideViews, type Start, sideGroup, viewIn } from "./sideViews";

interface Choice extends vscode.QuickPickItem {
  arch: string | null;
}

const VIEW_DETAILS: Record<View, string> = {
  ptx: "or AMD's assembly, with blocks and loops marked",
  sass: "the machine code, with its live registers",
  ir: "what LLVM's back end receives",
  cfg: "the control flow",
};

export function registerCommands(
  server: Server,
  matchingLines: MatchingLines,
  sideViews: SideViews,
  graph: GraphPanel,
): vscode.Disposable {
  function requireSource(): vscode.Uri {
    const { activeTab } = vscode.window.tabGroups.activeTabGroup;
    const source = activeTab && isGraph(activeTab) ? graph.source : activeSource();
    if (!source) {
      throw new Error("Open an LLVM IR, CUDA, HIP or OpenCL file first.");
    }
    return source;
  }

  async function show(view: View, source = requireSource(), start: Start = {}): Promise<void> {
    await architecturesOf(source);
    return view === "cfg" ? graph.show(source) : sideViews.show({ source, view }, start);
  }

  /** A code lens passes a URI as text, a line and a symbol; the title bar a URI and its own data. */
  async function showPtx(from?: string | vscode.Uri, line?: unknown, symbol?: string) {
    const source = from ? vscode.Uri.parse(from.toString()) : requireSource();
    if (symbol) {
      await server.showInstantiation(source, symbol);
    }
    await show("ptx", source, { line: typeof line === "number" ? line : undefined, symbol });
  }

  async function chooseView(): Promise<void> {
    const source = requireSource();
    const choices = (Object.keys(VIEW_NAMES) as View[]).map((view) => ({
      view,
      label: VIEW_NAMES[view],
      description: VIEW_DETAILS[view],
    }));
    const choice = await pick(choices, "View to show");
    if (choice) {
      await show(choice.view, source);
    }
  }

  async function compareWithHead(): Promise<void> {
    const source = requireSource();
    await architecturesOf(source);
    await sideViews.compare({ source, view: viewInFront(), before: { revision: "HEAD" } });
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
      for (const editor of previewsOf(source)) {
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
      const before = { arch: left.label };
      await sideViews.compare({ source, view: viewInFront(), arch: right.label, before });
    }
  }

  async function check(): Promise<void> {
    for (const { uri } of vscode.workspace.workspaceFolders ?? []) {
      await server.keepChecking(uri, []);
    }
    await vscode.commands.executeCommand("workbench.actions.view.problems");
  }

  const commands = {
    check,
    showPtx,
    showSass: () => show("sass"),
    showIr: () => show("ir"),
    showGraph: () => show("cfg"),
    chooseView,
    compareWithHead,
    chooseInstantiation,
    switchArchitecture,
    dropArchitecture: () => saveArch(null),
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

/** The kind of view that a comparison takes. */
function viewInFront(): View {
  const tab = sideGroup()?.activeTab;
  const uri = tab && viewIn(tab);
  return uri ? subjectOf(uri).view : tab ? "cfg" : "ptx";
}

/** Puts those of the function at the cursor first. */
function startingAtTheCursor(all: Instantiation[], source: vscode.Uri): Instantiation[] {
  const nearest = Math.max(
    ...all.map(({ line }) => line).filter((line) => line <= (cursorLine(source) ?? 0)),
  );
  return [...all].sort((a, b) => Number(b.line === nearest) - Number(a.line === nearest));
}

function choicesOf({ current, configured, available, gpus }: Architectures): Choice[] {
  const archs = new Set([...(current ? [current] : []), ...configured, ...available]);
  const roleOf = (arch: string) =>
    arch === current ? "in use" : configured.includes(arch) && "configured";
  return [...archs].map((arch) => ({
    arch,
    label: arch,
    description: [gpus[arch], roleOf(arch)].filter(Boolean).join(" · "),
  }));
}

function pick<T extends vscode.QuickPickItem>(choices: T[], placeHolder: string) {
  return vscode.window.showQuickPick(choices, { placeHolder, matchOnDescription: true });
}
