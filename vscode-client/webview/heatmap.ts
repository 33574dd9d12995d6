/** A picture of a whole buffer, which also steers the table. */

import type { Area, BufferSummary, BufferView, Cell, HeatMap } from "../src/protocol";
import { brief, element } from "./dom";
import { request } from "./host";

const NOT_FINITE = 255;
const TALLEST = 192;
const WIDEST_ASPECT = 12;

export class HeatMapView {
  private readonly canvas = element("canvas", "");
  private readonly viewport = element("div", "viewport");
  private readonly scale = element("canvas", "scale");
  private readonly legend = element("figcaption", "");
  readonly element: HTMLElement;
  private map: HeatMap | undefined;

  constructor(
    private readonly view: BufferView,
    private readonly size: BufferSummary,
    onPick: (cell: Cell) => void,
  ) {
    const picture = element("div", "picture", this.canvas, this.viewport);
    const aspect = Math.min(WIDEST_ASPECT, Math.max(1 / 2, size.columns / size.rows));
    picture.style.aspectRatio = String(aspect);
    picture.style.width = `${TALLEST * aspect}px`;
    this.canvas.role = "img";
    this.canvas.ariaLabel = `Heat map of ${size.name}, ${view.layer}`;
    this.element = element("figure", "heat-map", picture, this.legend);
    for (const name of ["pointerdown", "pointermove"] as const) {
      this.canvas.addEventListener(name, (event) => {
        const index = (share: number, count: number) => Math.max(0, Math.min(count - 1, Math.floor(share * count)));
        const row = index(event.offsetY / this.canvas.clientHeight, size.rows);
        if (event.buttons) onPick({ row, column: index(event.offsetX / this.canvas.clientWidth, size.columns) });
      });
    }
    request("coopls/heatMap", view).then(
      (map) => {
        this.map = map;
        const [low, high] = limits(map);
        this.legend.replaceChildren(element("span", "", brief(high)), this.scale, element("span", "", brief(low)));
        this.paint();
      },
      (error: unknown) => this.legend.replaceChildren((error as Error).message),
    );
  }

  /** Outlines the part that the table shows. */
  outline({ row, column, rows, columns }: Area): void {
    const percent = (part: number, all: number) => `${(100 * part) / all}%`;
    const { size } = this;
    this.viewport.hidden = rows === size.rows && columns === size.columns;
    Object.assign(this.viewport.style, {
      top: percent(row, size.rows),
      left: percent(column, size.columns),
      height: percent(rows, size.rows),
      width: percent(columns, size.columns),
    });
  }

  /** The colours are the theme's, so a change of theme calls for this again. */
  paint(): void {
    if (!this.map) return;
    const [low, high] = limits(this.map);
    const ramp = this.view.layer === "difference" ? "errors" : low < 0 ? "signed" : "unsigned";
    const colours = new Uint32Array(palette(ramp).data.buffer);
    const level = (value: number) =>
      Math.round((high > low ? (value - low) / (high - low) : Math.sign(value) / 2) * (NOT_FINITE - 1));
    const pixels = Uint32Array.from(
      this.map.cells,
      (value) => colours[value === null ? NOT_FINITE : level(value)] ?? 0,
    );
    draw(this.canvas, this.map.width, pixels);
    draw(this.scale, 1, colours.slice(0, NOT_FINITE).reverse());
  }
}

/** With negative values the scale is symmetric, so that zero has the middle colour. */
function limits({ minimum, maximum }: HeatMap): [number, number] {
  const reach = Math.max(-minimum, maximum);
  return minimum < 0 ? [-reach, reach] : [minimum, maximum];
}

function draw(canvas: HTMLCanvasElement, width: number, pixels: Uint32Array<ArrayBuffer>): void {
  canvas.width = width;
  canvas.height = pixels.length / width;
  canvas.getContext("2d")?.putImageData(new ImageData(new Uint8ClampedArray(pixels.buffer), width), 0, 0);
}

/** A pixel for each level, from the three stops that the style sheet gives the ramp. */
function palette(ramp: string): ImageData {
  const style = getComputedStyle(document.body);
  const context = new OffscreenCanvas(NOT_FINITE + 1, 1).getContext("2d");
  if (!context) throw new Error("Canvases are not available.");
  const gradient = context.createLinearGradient(0, 0, NOT_FINITE, 0);
  ["low", "middle", "high"].forEach((stop, index) =>
    gradient.addColorStop(index / 2, style.getPropertyValue(`--${ramp}-${stop}`)),
  );
  context.fillStyle = gradient;
  context.fillRect(0, 0, NOT_FINITE, 1);
  context.fillStyle = style.getPropertyValue("--not-finite");
  context.fillRect(NOT_FINITE, 0, 1, 1);
  return context.getImageData(0, 0, NOT_FINITE + 1, 1);
}
