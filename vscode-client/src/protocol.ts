/** What the server offers beyond LSP, and what the extension and its panel say to each other. */

export interface Range {
  start: { line: number; character: number };
  end: { line: number; character: number };
}

export interface FileStatus {
  uri: string;
  version: number;
  targets: string[];
  devices: string[];
  variant: string | null;
  inactiveRanges: Range[];
}

export type PickedSetting = "targets" | "devices" | "variant" | "runOn";

export interface LineOrigin {
  line: number;
  uri: string;
  sourceLine: number;
}

export interface Disassembly {
  text: string;
  origins: LineOrigin[];
  error: string | null;
}

export interface Fact {
  label: string;
  value: string;
  detail: string;
}

export interface PlacedMessage {
  message: string;
  place: string;
  uri: string;
  range: Range;
}

export interface Problem extends PlacedMessage {
  severity: "error" | "warning" | "information";
  code: string;
  related: PlacedMessage[];
}

export interface Cell {
  row: number;
  column: number;
}

export interface BufferSummary {
  name: string;
  description: string;
  isOutput: boolean;
  rows: number;
  columns: number;
  statistics: Fact[];
  comparison: { text: string; firstWrong: Cell | null } | null;
}

export interface RunSummary {
  id: number;
  title: string;
  subtitle: string;
  verdict: "passed" | "failed" | "finished";
  headline: string;
  explanation: string;
  facts: Fact[];
  deviceReason: string | null;
  problems: Problem[];
  notes: string[];
  printed: string[];
  assumptions: string[];
  buffers: BufferSummary[];
}

export type Layer = "values" | "difference";

export interface BufferView {
  run: number;
  buffer: string;
  layer: Layer;
}

export interface Area extends Cell {
  rows: number;
  columns: number;
}

/** `expected` and `wrong` are there if the comparison failed. */
export interface Cells {
  values: string[][];
  expected: string[][] | null;
  wrong: boolean[][] | null;
}

/** `cells` go row by row, and null is not finite. */
export interface HeatMap {
  width: number;
  cells: (number | null)[];
  minimum: number;
  maximum: number;
}

export interface Requests {
  "coopls/choices": {
    params: { uri: string; setting: PickedSetting };
    result: { value: string; description: string }[];
  };
  "coopls/disassemble": { params: { uri: string }; result: Disassembly };
  "coopls/entryPoints": { params: { uri: string }; result: { name: string; line: number }[] };
  "coopls/run": { params: { uri: string; entry?: string }; result: RunSummary };
  "coopls/cells": { params: BufferView & Area; result: Cells };
  "coopls/heatMap": { params: BufferView; result: HeatMap };
  "coopls/saveBuffer": { params: { run: number; buffer: string; uri: string }; result: null };
}

export type DataRequest = "coopls/cells" | "coopls/heatMap";

export type ToPanel =
  | { kind: "running"; title: string; message: string }
  | { kind: "stopped"; title: string; message: string }
  | { kind: "finished"; summary: RunSummary }
  | { kind: "answer"; id: number; result?: unknown; error?: string };

export type FromPanel =
  | { kind: "ready" | "runAgain" | "cancel" | "writeAssumptions" }
  | { kind: "reveal"; uri: string; range: Range }
  | { kind: "save"; run: number; buffer: string }
  | { kind: "request"; id: number; method: DataRequest; params: Requests[DataRequest]["params"] };
