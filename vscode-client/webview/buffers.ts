/** The tabs of a run's buffers. */

import type { BufferSummary, Cell, Layer } from "../src/protocol";
import { button, element, tabs } from "./dom";
import { HeatMapView } from "./heatmap";
import { post } from "./host";
import { VirtualTable } from "./table";

const LAYERS: Record<Layer, string> = { values: "Values", difference: "Difference" };

let heatMap: HeatMapView | undefined;
/** Running again stays on the buffer that the user was looking at, unless another is wrong. */
let lastShown: string | undefined;

new MutationObserver(() => heatMap?.paint()).observe(document.body, { attributes: true });

export function buffersSection(run: number, buffers: BufferSummary[]): HTMLElement | null {
  const initial = buffers.find(isWrong) ?? buffers.find(({ name }) => name === lastShown) ?? buffers[0];
  if (!initial) return null;
  const content = element("div", "buffer");
  const label = (buffer: BufferSummary) => [
    buffer.comparison && element("span", isWrong(buffer) ? "mark failed" : "mark passed", isWrong(buffer) ? "✕" : "✓"),
    element("span", "name", buffer.name),
    element("span", "muted", buffer.isOutput ? "out" : "in"),
  ];
  const row = tabs("buffer-tabs", buffers, initial, label, (buffer) => {
    lastShown = buffer.name;
    content.replaceChildren(...bufferDetails(run, buffer));
  });
  return element("section", "", row, content);
}

function isWrong(buffer: BufferSummary): boolean {
  return Boolean(buffer.comparison?.firstWrong);
}

function bufferDetails(run: number, buffer: BufferSummary): HTMLElement[] {
  const { comparison } = buffer;
  const statistics = buffer.statistics.flatMap(({ label, value }) => [
    element("dt", "", label),
    element("dd", "", value),
  ]);
  const data = element("div", "");
  let table: VirtualTable;
  let marked = comparison?.firstWrong ?? undefined;

  function reveal(cell: Cell): void {
    marked = cell;
    table.reveal(cell);
  }

  function showLayer(layer: Layer): void {
    const view = { run, buffer: buffer.name, layer };
    const picture = (heatMap = new HeatMapView(view, buffer, reveal));
    table = new VirtualTable(view, buffer, (area) => picture.outline(area));
    data.replaceChildren(element("div", "overview", picture.element, element("dl", "", ...statistics)), table.element);
    // The table has no size to scroll by until it is laid out.
    requestAnimationFrame(() => marked && reveal(marked));
  }

  const layers: Layer[] = ["values", "difference"];
  const layerTabs = tabs(
    "layers",
    layers,
    isWrong(buffer) ? "difference" : "values",
    (layer) => [LAYERS[layer]],
    showLayer,
  );
  const save = button("secondary", () => post({ kind: "save", run, buffer: buffer.name }), "Save as .npy");
  const toolbar = element(
    "div",
    "toolbar",
    element("code", "grow", buffer.description),
    isWrong(buffer) && layerTabs,
    save,
  );
  const firstWrong = comparison?.firstWrong;
  const verdict =
    comparison &&
    element(
      "p",
      isWrong(buffer) ? "comparison failed" : "comparison muted",
      comparison.text,
      firstWrong ? button("link", () => reveal(firstWrong), "Show it") : null,
    );
  return [toolbar, ...(verdict ? [verdict] : []), data];
}
