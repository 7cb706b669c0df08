/** What the server answers about a view. The graph's page shares these types. */

export interface Preview {
  text: string;
  arch: string;
  /** For each line of the text, the source line behind it. */
  lines: (number | null)[];
  functions: { symbol: string; start: number; end: number }[];
  graphs?: Graph[];
  stale: boolean;
  /** Why it is stale. */
  reason: string | null;
  /** Only the kernels at the cursor are new. */
  partial?: boolean;
}

export interface Graph {
  symbol: string;
  title: string;
  nodes: Block[];
  edges: Edge[];
}

export interface Block {
  name: string;
  code: string[];
  lines: (number | null)[];
  loopDepth: number;
  isLoopHeader: boolean;
}

export interface Edge {
  start: number;
  end: number;
  condition: string;
  leadsBack: boolean;
}

/** What the extension tells the graph's page to show. */
export interface Scene {
  source: string;
  functions: { symbol: string; title: string }[];
  graph?: Graph;
  /** The source line whose code is highlighted. */
  line?: number;
  notice: string;
}

/** What the user chose on the graph's page. It is empty when the page has loaded. */
export interface GraphChoice {
  line?: number;
  symbol?: string;
}
