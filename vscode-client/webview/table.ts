/** A table of any size. It holds and fetches only the cells in view. */

import type { Area, BufferSummary, BufferView, Cell, Cells } from "../src/protocol";
import { brief, element } from "./dom";
import { request } from "./host";

const ROW_HEIGHT = 22;
const COLUMN_WIDTH = 104;
const MOST_CHARACTERS = 12;
const HEADING_WIDTH = 56;
const MOST_ROWS_SHOWN = 12;
// Browsers cap an element's size, so beyond this a pixel of scrolling stands for more.
const MOST_PIXELS = 4_000_000;

export class VirtualTable {
  private readonly grid = element("table", "");
  private readonly extent = element("div", "extent", this.grid);
  readonly element = element("div", "cells", this.extent);
  private marked: Cell | undefined;
  private isFetching = false;
  private isBehind = false;

  constructor(
    private readonly view: BufferView,
    private readonly size: BufferSummary,
    private readonly onMove: (area: Area) => void,
  ) {
    this.element.tabIndex = 0;
    this.element.style.setProperty("--row-height", `${ROW_HEIGHT}px`);
    this.element.style.setProperty("--heading-width", `${HEADING_WIDTH}px`);
    this.element.style.maxHeight = `${(MOST_ROWS_SHOWN + 1) * ROW_HEIGHT}px`;
    this.extent.style.height = `${Math.min(MOST_PIXELS, (size.rows + 1) * ROW_HEIGHT)}px`;
    this.extent.style.width = `${Math.min(MOST_PIXELS, HEADING_WIDTH + size.columns * COLUMN_WIDTH)}px`;
    this.element.addEventListener("scroll", () => void this.refresh());
    new ResizeObserver(() => void this.refresh()).observe(this.element);
  }

  /** Marks a cell and scrolls it to the middle. */
  reveal(cell: Cell): void {
    const { rows, columns } = this.area();
    const { scrollHeight, clientHeight, scrollWidth, clientWidth } = this.element;
    const share = (index: number, shown: number, all: number) =>
      (index - Math.floor(shown / 2)) / Math.max(1, all - shown);
    this.marked = cell;
    this.element.scrollTop = share(cell.row, rows, this.size.rows) * (scrollHeight - clientHeight);
    this.element.scrollLeft = share(cell.column, columns, this.size.columns) * (scrollWidth - clientWidth);
    void this.refresh();
  }

  private area(): Area {
    const { scrollTop, scrollHeight, clientHeight, scrollLeft, scrollWidth, clientWidth } = this.element;
    const fit = (pixels: number, each: number, all: number) => Math.max(1, Math.min(all, Math.floor(pixels / each)));
    const first = (scrolled: number, range: number, hidden: number) =>
      Math.round(Math.min(1, scrolled / Math.max(1, range)) * hidden);
    const rows = fit(clientHeight - ROW_HEIGHT, ROW_HEIGHT, this.size.rows);
    const columns = fit(clientWidth - HEADING_WIDTH, COLUMN_WIDTH, this.size.columns);
    const row = first(scrollTop, scrollHeight - clientHeight, this.size.rows - rows);
    return { row, column: first(scrollLeft, scrollWidth - clientWidth, this.size.columns - columns), rows, columns };
  }

  /** One request at a time, so that fast scrolling skips what it passes. */
  private async refresh(): Promise<void> {
    this.isBehind = true;
    if (this.isFetching) return;
    this.isFetching = true;
    try {
      while (this.isBehind && this.element.isConnected) {
        this.isBehind = false;
        const area = this.area();
        this.onMove(area);
        this.draw(area, await request("coopls/cells", { ...this.view, ...area }));
      }
    } catch (error) {
      this.grid.replaceChildren(element("caption", "", (error as Error).message));
    } finally {
      this.isFetching = false;
    }
  }

  private draw(area: Area, { values, expected, wrong }: Cells): void {
    const headings = Array.from({ length: area.columns }, (_, index) => element("th", "", String(area.column + index)));
    const rows = values.map((row, down) => {
      const cells = row.map((text, across) => {
        const wanted = expected?.[down]?.[across];
        const shown = wanted && this.view.layer === "difference" ? difference(text, wanted) : text;
        // Cutting a number short would hide its exponent. The tooltip has every digit.
        const cell = element("td", "", shown.length > MOST_CHARACTERS ? brief(Number(shown)) : shown);
        cell.title = `[${area.row + down}, ${area.column + across}] = ${text}${wanted ? `, expected ${wanted}` : ""}`;
        cell.classList.toggle("wrong", wrong?.[down]?.[across] === true);
        cell.classList.toggle(
          "marked",
          this.marked?.row === area.row + down && this.marked.column === area.column + across,
        );
        return cell;
      });
      return element("tr", "", element("th", "", String(area.row + down)), ...cells);
    });
    const width = HEADING_WIDTH + area.columns * COLUMN_WIDTH;
    this.grid.style.width = `${area.columns < this.size.columns ? this.element.clientWidth : width}px`;
    this.grid.replaceChildren(
      element("thead", "", element("tr", "", element("th", ""), ...headings)),
      element("tbody", "", ...rows),
    );
  }
}

function difference(actual: string, expected: string): string {
  if (actual === expected) return "0";
  // 64-bit integers do not fit in a number.
  if (/^-?\d+ -?\d+$/.test(`${actual} ${expected}`)) return String(BigInt(actual) - BigInt(expected));
  const [left = NaN, right = NaN] = [actual, expected].map((text) => Number(text.replace("inf", "Infinity")));
  return brief(left - right);
}
