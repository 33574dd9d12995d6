/** Shows what the server says of each file: its targets in the status bar, and its inactive regions dimmed. */

import * as vscode from "vscode";
import type { FileStatus } from "./protocol";
import { toRange } from "./ranges";
import type { Server } from "./server";

export function showFileStatus(server: Server): vscode.Disposable {
  const statuses = new Map<string, FileStatus>();
  const dimmed = vscode.window.createTextEditorDecorationType({
    opacity: "0.45",
    rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
  });
  const item = vscode.window.createStatusBarItem("coopls.target", vscode.StatusBarAlignment.Right, 100);
  item.name = "coopls target";
  item.command = "coopls.selectSetting";

  function refresh(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const { uri, version } = editor.document;
      const status = statuses.get(uri.toString());
      if (status?.version !== version) continue;
      const isOn = vscode.workspace.getConfiguration("coopls", uri).get<boolean>("dimInactiveRegions");
      editor.setDecorations(dimmed, isOn ? status.inactiveRanges.map(toRange) : []);
    }
    const status = statuses.get(vscode.window.activeTextEditor?.document.uri.toString() ?? "");
    if (!status) {
      item.hide();
      return;
    }
    const { targets, devices, variant } = status;
    const known = Object.entries({ Targets: targets, Devices: devices, Variant: variant ? [variant] : [] }).filter(
      ([, names]) => names.length > 0,
    );
    item.text = `$(chip) ${withoutIcons(known.map(([, names]) => names.join(", ")).join(" · "))}`;
    item.tooltip = [...known.map(([label, names]) => `${label}: ${names.join(", ")}`), "Click to change"].join("\n");
    item.show();
  }

  return vscode.Disposable.from(
    item,
    dimmed,
    server.onFileStatus((status) => {
      statuses.set(vscode.Uri.parse(status.uri).toString(), status);
      refresh();
    }),
    vscode.workspace.onDidCloseTextDocument((document) => statuses.delete(document.uri.toString())),
    vscode.window.onDidChangeActiveTextEditor(refresh),
    vscode.window.onDidChangeVisibleTextEditors(refresh),
  );
}

/** Labels read `$(name)` as an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll("$(", "\\$(");
}
