/** The page that draws a graph. Users' text enters it only as `textContent`. */

import type { Block, Graph, GraphChoice, Scene } from "../src/answers";
import { layOut } from "./layout";

declare function acquireVsCodeApi(): {
  postMessage(choice: GraphChoice): void;
  setState(source: string): void;
};

const SVG = "http://www.w3.org/2000/svg";
const ZOOM_STEP = 1.2;
const SMALLEST_FIT = 0.7; // Below that, scrolling is easier than reading.

const editor = acquireVsCodeApi();
const bar = add(document.body, "header");
const functions = add(bar, "select");
const notice = add(document.body, "p", "notice");
const scroller = add(document.body, "main");
const canvas = add(scroller, "div", "canvas");
let shown: Scene | undefined;
let zoom = 1;

function add<Tag extends keyof HTMLElementTagNameMap>(
  parent: Element,
  tag: Tag,
  className = "",
  textContent = "",
) {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent }));
}

function addShape(parent: Element, tag: string, attributes: Record<string, string | number>) {
  const shape = parent.appendChild(document.createElementNS(SVG, tag));
  for (const [name, value] of Object.entries(attributes)) {
    shape.setAttribute(name, String(value));
  }
  return shape;
}

function setZoom(factor: number): void {
  zoom = Math.min(Math.max(factor, 0.05), 3);
  canvas.style.setProperty("zoom", String(zoom));
}

function leadTo(element: HTMLElement, line: number | null | undefined): void {
  if (typeof line === "number") {
    element.title = `Go to line ${line + 1}`;
    element.onclick = () => editor.postMessage({ line });
  }
}

function addBlock({ name, code, lines, loopDepth, isLoopHeader }: Block): HTMLElement {
  const box = add(canvas, "section", loopDepth ? "block looping" : "block");
  box.classList.toggle("header", isLoopHeader);
  const heading = add(box, "h2", "", name);
  if (loopDepth) {
    add(heading, "small", "", `${isLoopHeader ? "loop header" : "in loop"}, depth ${loopDepth}`);
  }
  leadTo(
    heading,
    lines.find((line) => line !== null),
  );
  for (const [index, text] of code.entries()) {
    const [, guard = "", opcode = "", operands = ""] = /^(@\S+ )?(\S*)(.*)/.exec(text) ?? [];
    const line = lines[index];
    const row = add(box, "div", "row");
    add(row, "span", "number", typeof line === "number" ? String(line + 1) : "");
    row.append(guard);
    add(row, "span", "opcode", opcode);
    row.append(operands);
    row.dataset.line = String(line);
    leadTo(row, line);
  }
  return box;
}

/** Returns the drawing's width. */
function draw({ nodes, edges }: Graph): number {
  const boxes = nodes.map(addBlock);
  const sizes = boxes.map((box) => ({ width: box.offsetWidth, height: box.offsetHeight }));
  const { width, height, corners, routes } = layOut(sizes, edges);
  for (const [index, { x, y }] of corners.entries()) {
    Object.assign(boxes[index]?.style ?? {}, { left: `${x}px`, top: `${y}px` });
  }
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  const svg = addShape(canvas, "svg", { width, height });
  for (const kind of ["plain", "taken", "back"]) {
    const shape = { viewBox: "0 0 8 8", refX: 4, refY: 7, markerWidth: 6, markerHeight: 6 };
    const marker = addShape(svg, "marker", { id: kind, class: kind, ...shape });
    addShape(marker, "path", { d: "M0,0L8,0L4,8z" });
  }
  for (const [index, { path, start }] of routes.entries()) {
    const { condition = "", leadsBack } = edges[index] ?? {};
    const kind = leadsBack ? "back" : condition ? "taken" : "plain";
    const group = addShape(svg, "g", { class: kind });
    addShape(group, "path", { d: path, "marker-end": `url(#${kind})` });
    addShape(group, "text", { x: start.x + 6, y: start.y + 13 }).textContent = condition;
  }
  return width;
}

function highlight(line: number | undefined, scrolls: boolean): void {
  const rows = [...canvas.querySelectorAll<HTMLElement>(".row")];
  const marked = rows.filter((row) =>
    row.classList.toggle("matching", row.dataset.line === String(line)),
  );
  const { top, bottom } = scroller.getBoundingClientRect();
  const shapes = marked.map((row) => (row.offsetHeight ? row : (row.parentElement ?? row)));
  const places = shapes.map((shape) => shape.getBoundingClientRect());
  if (scrolls && !places.some((place) => top <= place.top && place.bottom <= bottom)) {
    shapes[0]?.scrollIntoView({ block: "center", inline: "nearest" });
  }
}

function show(scene: Scene, startsOver = false): void {
  const { graph } = scene;
  const isNew = startsOver || graph?.symbol !== shown?.graph?.symbol;
  editor.setState(scene.source);
  functions.replaceChildren(...scene.functions.map((each) => new Option(each.title, each.symbol)));
  functions.value = graph?.symbol ?? "";
  notice.textContent = scene.notice;
  if (startsOver || JSON.stringify(graph) !== JSON.stringify(shown?.graph)) {
    const [{ scrollLeft, scrollTop }, before] = [scroller, zoom];
    setZoom(1); // Blocks are measured at their own size.
    canvas.replaceChildren();
    const fit = scroller.clientWidth / (graph ? draw(graph) : 1);
    setZoom(isNew ? Math.min(Math.max(fit, SMALLEST_FIT), 1) : before);
    const middle = (scroller.scrollWidth - scroller.clientWidth) / 2;
    scroller.scrollTo(isNew ? middle : scrollLeft, isNew ? 0 : scrollTop);
  }
  highlight(scene.line, isNew || scene.line !== shown?.line);
  shown = scene;
}

const fitted = () =>
  Math.min(scroller.clientWidth / canvas.offsetWidth, scroller.clientHeight / canvas.offsetHeight);
const brevity = add(bar, "button", "", "Hide Code");
brevity.onclick = () => {
  brevity.textContent = canvas.classList.toggle("brief") ? "Show Code" : "Hide Code";
  return shown && show(shown, true);
};
add(bar, "button", "", "−").onclick = () => setZoom(zoom / ZOOM_STEP);
add(bar, "button", "", "+").onclick = () => setZoom(zoom * ZOOM_STEP);
add(bar, "button", "", "Fit").onclick = () => setZoom(Math.min(fitted(), 1));
functions.ariaLabel = "Function";
functions.onchange = () => editor.postMessage({ symbol: functions.value });
scroller.onwheel = (event) => {
  if (event.ctrlKey) {
    event.preventDefault();
    setZoom(zoom * ZOOM_STEP ** -Math.sign(event.deltaY));
  }
};
window.addEventListener("message", ({ data }: MessageEvent<Scene>) => show(data));
editor.postMessage({});
