/** Runs kernels and hosts the results panel. The page itself is in webview/. */

import { randomUUID } from "node:crypto";
import * as path from "node:path";
import * as vscode from "vscode";
import type { FromPanel, ToPanel } from "./protocol";
import { toRange } from "./ranges";
import type { Server } from "./server";

interface Run {
  uri: vscode.Uri;
  entry: string | undefined;
  title: string;
  cancellation: vscode.CancellationTokenSource;
}

export class ResultsPanel {
  private panel: vscode.WebviewPanel | undefined;
  private latest: Run | undefined;
  private state: ToPanel | undefined;

  constructor(
    private readonly server: Server,
    private readonly context: vscode.ExtensionContext,
  ) {
    const following = server.onRunProgress((message) => {
      if (this.state?.kind === "running") this.show({ ...this.state, message });
    });
    context.subscriptions.push(following);
  }

  /** Runs the last entry point that starts above the cursor, or else the first. */
  async runAtCursor(uri: vscode.Uri): Promise<void> {
    const entries = await this.server.request("coopls/entryPoints", { uri: uri.toString() });
    const cursor = editorOf(uri)?.selection.active.line ?? 0;
    await this.run(uri, (entries.findLast((entry) => entry.line <= cursor) ?? entries[0])?.name);
  }

  /** Cancels the run before it. */
  async run(uri: vscode.Uri, entry?: string): Promise<void> {
    this.latest?.cancellation.cancel();
    const title = entry ?? path.posix.basename(uri.path);
    const run = (this.latest = { uri, entry, title, cancellation: new vscode.CancellationTokenSource() });
    this.panel ??= this.createPanel();
    this.panel.title = `Run: ${title}`;
    if (!this.panel.visible) this.panel.reveal(undefined, true);
    this.show({ kind: "running", title, message: "Starting" });
    const { token } = run.cancellation;
    const outcome = await this.server.request("coopls/run", { uri: uri.toString(), entry }, token).then(
      (summary): ToPanel => ({ kind: "finished", summary }),
      (error: unknown): ToPanel => ({
        kind: "stopped",
        title,
        message: token.isCancellationRequested ? "The run was cancelled." : (error as Error).message,
      }),
    );
    if (this.latest === run) this.show(outcome);
  }

  private show(state: ToPanel): void {
    this.state = state;
    void this.panel?.webview.postMessage(state);
  }

  private createPanel(): vscode.WebviewPanel {
    const assets = vscode.Uri.joinPath(this.context.extensionUri, "dist");
    const panel = vscode.window.createWebviewPanel(
      "coopls.results",
      "Run",
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
      { enableScripts: true, localResourceRoots: [assets], retainContextWhenHidden: true },
    );
    panel.webview.html = page(panel.webview, assets);
    panel.webview.onDidReceiveMessage((message: FromPanel) => {
      this.receive(message).catch((error: unknown) => vscode.window.showErrorMessage((error as Error).message));
    });
    panel.onDidDispose(() => {
      this.latest?.cancellation.cancel();
      this.panel = undefined;
    });
    return panel;
  }

  private async receive(message: FromPanel): Promise<void> {
    const run = this.latest;
    if (!run) return;
    switch (message.kind) {
      case "ready":
        if (this.state) this.show(this.state);
        break;
      case "runAgain":
        await this.run(run.uri, run.entry);
        break;
      case "cancel":
        run.cancellation.cancel();
        break;
      case "writeAssumptions":
        await vscode.commands.executeCommand("coopls.writeRunSettings", run.uri.toString(), run.entry ?? null);
        break;
      case "reveal": {
        const viewColumn = editorOf(run.uri)?.viewColumn ?? vscode.ViewColumn.One;
        await vscode.window.showTextDocument(vscode.Uri.parse(message.uri), {
          viewColumn,
          selection: toRange(message.range),
        });
        break;
      }
      case "save":
        await this.save(run.uri, message.run, message.buffer);
        break;
      case "request": {
        const answer = await this.server.request(message.method, message.params).then(
          (result) => ({ result }),
          (error: unknown) => ({ error: (error as Error).message }),
        );
        await this.panel?.webview.postMessage({ kind: "answer", id: message.id, ...answer } satisfies ToPanel);
      }
    }
  }

  private async save(shader: vscode.Uri, run: number, buffer: string): Promise<void> {
    const defaultUri = shader.scheme === "file" ? vscode.Uri.joinPath(shader, "..", `${buffer}.npy`) : undefined;
    const uri = await vscode.window.showSaveDialog({ defaultUri, filters: { "NumPy array": ["npy"] } });
    if (uri) await this.server.request("coopls/saveBuffer", { run, buffer, uri: uri.toString() });
  }
}

function editorOf(uri: vscode.Uri): vscode.TextEditor | undefined {
  return vscode.window.visibleTextEditors.find((editor) => editor.document.uri.toString() === uri.toString());
}

function page(webview: vscode.Webview, assets: vscode.Uri): string {
  const asset = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(assets, name)).toString();
  const nonce = randomUUID();
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'">
    <link rel="stylesheet" href="${asset("panel.css")}">
    <title>Run</title>
  </head>
  <body><script nonce="${nonce}" src="${asset("panel.js")}"></script></body>
</html>`;
}
