/** Show SPIR-V: a read-only document that follows its source, with the lines at either cursor lit in the other. */

import * as vscode from "vscode";
import type { Disassembly, LineOrigin } from "./protocol";
import type { Server } from "./server";

const SCHEME = "coopls-spirv";
// Emitting a module cannot be interrupted, so it waits for a pause in typing.
const REFRESH_DELAY_MS = 200;

export class DisassemblyView implements vscode.TextDocumentContentProvider, vscode.DefinitionProvider {
  /** By the URI of the source. Each is the last that compiled. */
  private readonly shown = new Map<string, Disassembly>();
  private readonly timers = new Map<string, NodeJS.Timeout>();
  private readonly changes = new vscode.EventEmitter<vscode.Uri>();
  private readonly highlight = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("editor.findMatchHighlightBackground"),
    overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.findMatchForeground"),
  });
  readonly onDidChange = this.changes.event;

  constructor(
    private readonly server: Server,
    { subscriptions }: vscode.ExtensionContext,
  ) {
    subscriptions.push(
      this.changes,
      this.highlight,
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
      vscode.languages.registerDefinitionProvider({ scheme: SCHEME }, this),
      server.onFileStatus(({ uri }) => this.refresh(vscode.Uri.parse(uri))),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => this.lightCounterparts(textEditor)),
      // VS Code ignores a change that is announced while the view is still opening.
      vscode.workspace.onDidOpenTextDocument(({ uri }) => {
        if (uri.scheme === SCHEME) this.refresh(vscode.Uri.parse(uri.query));
      }),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        const active = vscode.window.activeTextEditor;
        if (active && document.uri.scheme === SCHEME) this.lightCounterparts(active);
      }),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => uri.scheme === SCHEME && this.shown.delete(uri.query)),
    );
  }

  async show(source: vscode.Uri): Promise<void> {
    const options = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true, preview: false };
    await vscode.window.showTextDocument(viewOf(source), options);
  }

  async provideTextDocumentContent(view: vscode.Uri): Promise<string> {
    const fresh = await this.server.request("coopls/disassemble", { uri: view.query });
    const last = this.shown.get(view.query);
    if (fresh.error === null || !last?.text) {
      this.shown.set(view.query, fresh);
      return fresh.error === null ? fresh.text : `; ${fresh.error}`;
    }
    // The note takes the first line's place, so that the others stay where they are.
    this.shown.set(view.query, { ...last, origins: [] });
    return last.text.replace(/.*/, () => `; OUT OF DATE. ${fresh.error ?? ""}`);
  }

  provideDefinition(view: vscode.TextDocument, { line }: vscode.Position): vscode.Location | undefined {
    const origin = this.shown.get(view.uri.query)?.origins.find((candidate) => candidate.line === line);
    return origin && new vscode.Location(vscode.Uri.parse(origin.uri), new vscode.Position(origin.sourceLine, 0));
  }

  private refresh(source: vscode.Uri): void {
    const key = source.toString();
    if (!this.shown.has(key)) return;
    clearTimeout(this.timers.get(key));
    this.timers.set(
      key,
      setTimeout(() => this.changes.fire(viewOf(source)), REFRESH_DELAY_MS),
    );
  }

  private lightCounterparts(active: vscode.TextEditor): void {
    if (active !== vscode.window.activeTextEditor) return;
    const { start, end } = active.selection;
    const isSelected = (line: number) => line >= start.line && line <= end.line;
    const origins = (view: vscode.Uri): LineOrigin[] =>
      view.scheme === SCHEME ? (this.shown.get(view.query)?.origins ?? []) : [];
    const from = active.document.uri;
    for (const editor of vscode.window.visibleTextEditors) {
      const to = editor.document.uri;
      const lines = [
        ...origins(from)
          .filter((origin) => isSelected(origin.line) && origin.uri === to.toString())
          .map((origin) => origin.sourceLine),
        ...origins(to)
          .filter((origin) => isSelected(origin.sourceLine) && origin.uri === from.toString())
          .map((origin) => origin.line),
      ];
      const ranges = [...new Set(lines)].map((line) => new vscode.Range(line, 0, line, 0));
      editor.setDecorations(this.highlight, ranges);
      if (ranges[0]) editor.revealRange(ranges[0], vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    }
  }
}

function viewOf(source: vscode.Uri): vscode.Uri {
  return vscode.Uri.from({ scheme: SCHEME, path: `${source.path}.spvasm`, query: source.toString() });
}
