/** Which documents are sources, and how the URI of a preview names its source. */

import * as vscode from "vscode";

export const PREVIEW_SCHEME = "ptxbuild-preview";

function selector(languages: string[]) {
  return languages.flatMap((language) =>
    ["file", "untitled"].map((scheme) => ({ language, scheme })),
  );
}

const CUDA = selector(["cuda", "cuda-cpp"]);
const CPP_HEADERS = [{ scheme: "file", pattern: "**/*.{h,hpp,hh,hxx,inl,inc,tpp,ipp}" }];
const SOURCES = [...selector(["llvm"]), ...CUDA, ...CPP_HEADERS];

export const SERVED = [
  ...SOURCES,
  ...selector(["ptx"]),
  { language: "ptx", scheme: PREVIEW_SCHEME },
];

export function isSource(document: vscode.TextDocument): boolean {
  return vscode.languages.match(SOURCES, document) > 0;
}

/** Such a file is GPU code only if a CUDA source includes it, which the server knows. */
export function isCppHeader(document: vscode.TextDocument): boolean {
  return vscode.languages.match(CPP_HEADERS, document) > 0;
}

export function isCudaOrHeader(document: vscode.TextDocument): boolean {
  return vscode.languages.match([...CUDA, ...CPP_HEADERS], document) > 0;
}

/** Without an architecture, a preview follows the one in use. */
export interface Subject {
  source: vscode.Uri;
  arch?: string;
}

/** The path is only a title. Its suffix chooses the language, and AMD's assembly is not PTX. */
export function previewUri({ source, arch }: Subject, archInUse = arch): vscode.Uri {
  const suffix = archInUse?.startsWith("gfx") ? "s" : "ptx";
  return vscode.Uri.from({
    scheme: PREVIEW_SCHEME,
    path: [source.path.replace(/^\/*/, "/"), arch, suffix].filter(Boolean).join("."),
    query: JSON.stringify({ source: source.toString(), arch }),
  });
}

export function subjectOf(preview: vscode.Uri): Subject {
  const { source, arch } = JSON.parse(preview.query);
  return { source: vscode.Uri.parse(source), arch };
}

/** The source in the active editor, or the one behind the preview there. */
export function activeSource(): vscode.Uri | undefined {
  const document = vscode.window.activeTextEditor?.document;
  if (document?.uri.scheme === PREVIEW_SCHEME) {
    return subjectOf(document.uri).source;
  }
  return document && isSource(document) ? document.uri : undefined;
}

export function editorsOf(uri: vscode.Uri): vscode.TextEditor[] {
  const wanted = uri.toString();
  return vscode.window.visibleTextEditors.filter((each) => each.document.uri.toString() === wanted);
}
