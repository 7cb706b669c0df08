/** Which documents are sources, and how the URI of a preview names its source. */

import * as vscode from "vscode";

export const PREVIEW_SCHEME = "ptxbuild-preview";

function selector(languages: string[]) {
  return languages.flatMap((language) =>
    ["file", "untitled"].map((scheme) => ({ language, scheme })),
  );
}

const CPP_SOURCES = selector(["cuda", "cuda-cpp", "hip", "opencl"]);
const CPP_HEADERS = [{ scheme: "file", pattern: "**/*.{h,clh,hpp,hh,hxx,inl,inc,tpp,ipp}" }];
const SOURCES = [...selector(["llvm"]), ...CPP_SOURCES, ...CPP_HEADERS];

export const SERVED = [
  ...SOURCES,
  ...selector(["ptx", "amdgcn"]),
  ...["ptx", "amdgcn", "llvm", "nvsass"].map((language) => ({ language, scheme: PREVIEW_SCHEME })),
];

export function isSource(document: vscode.TextDocument): boolean {
  return vscode.languages.match(SOURCES, document) > 0;
}

/** Such a file is GPU code only if a CUDA source includes it, which the server knows. */
export function isCppHeader(document: vscode.TextDocument): boolean {
  return vscode.languages.match(CPP_HEADERS, document) > 0;
}

/** Whether it is in a dialect of C or C++, and so may include other files or be included. */
export function isCpp(document: vscode.TextDocument): boolean {
  return vscode.languages.match([...CPP_SOURCES, ...CPP_HEADERS], document) > 0;
}

export const VIEW_NAMES = { ptx: "PTX", sass: "SASS", ir: "IR", cfg: "Graph" };
export type View = keyof typeof VIEW_NAMES;

/** Without an architecture, a preview follows the one in use. */
export interface Subject {
  source: vscode.Uri;
  view: View;
  arch?: string;
  /** Makes it one side of a comparison: the later, unless `side` says otherwise. */
  before?: { arch?: string; revision?: string };
  side?: "before";
}

export function isAmd(arch?: string | null): boolean {
  return arch?.startsWith("gfx") ?? false;
}

/** Such as `dot.cu (SASS, sm_80)`. package.json chooses a view's language by this. */
export function titleOf({ source, view }: Subject, arch?: string | null, detail = arch): string {
  const name = view === "ptx" && isAmd(arch) ? "Assembly" : VIEW_NAMES[view];
  return `${source.path.split("/").at(-1)} (${[name, detail].filter(Boolean).join(", ")})`;
}

/** The path is only a title. */
export function previewUri(subject: Subject, archInUse?: string | null): vscode.Uri {
  const { source, view, arch, before, side } = subject;
  return vscode.Uri.from({
    scheme: PREVIEW_SCHEME,
    path: `/${titleOf(subject, archInUse)}`,
    query: JSON.stringify({ source: source.toString(), view, arch, before, side }),
  });
}

export function subjectOf(preview: vscode.Uri): Subject {
  const subject = JSON.parse(preview.query);
  return { ...subject, source: vscode.Uri.parse(subject.source) };
}

/** The source in the active editor, or the one behind the preview there. */
export function activeSource(): vscode.Uri | undefined {
  const document = vscode.window.activeTextEditor?.document;
  if (document?.uri.scheme === PREVIEW_SCHEME) {
    return subjectOf(document.uri).source;
  }
  return document && isSource(document) ? document.uri : undefined;
}

/** A file's new place, if it or a folder above it is among those renamed. */
export function afterRenames(
  { path }: vscode.Uri,
  files: vscode.FileRenameEvent["files"],
): vscode.Uri | undefined {
  const moved = files.find(({ oldUri }) => `${path}/`.startsWith(`${oldUri.path}/`));
  return moved?.newUri.with({ path: moved.newUri.path + path.slice(moved.oldUri.path.length) });
}

export function hasTab(uri: vscode.Uri): boolean {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .some(({ input }) => input instanceof vscode.TabInputText && `${input.uri}` === `${uri}`);
}

export function editorsOf(uri: vscode.Uri): vscode.TextEditor[] {
  const wanted = uri.toString();
  return vscode.window.visibleTextEditors.filter((each) => each.document.uri.toString() === wanted);
}

/** The editors that show a view of a source. */
export function previewsOf(source: vscode.Uri): vscode.TextEditor[] {
  return vscode.window.visibleTextEditors.filter(
    ({ document: { uri } }) =>
      uri.scheme === PREVIEW_SCHEME && `${subjectOf(uri).source}` === `${source}`,
  );
}

export function cursorLine(source: vscode.Uri): number | undefined {
  return editorsOf(source)[0]?.selection.active.line;
}
