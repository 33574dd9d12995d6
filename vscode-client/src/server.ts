/** Starts, restarts and talks to the language server. */

import * as vscode from "vscode";
import { LanguageClient, type StaticFeature } from "vscode-languageclient/node";
import { findServer, SetupError } from "./environment";
import type { FileStatus, Requests } from "./protocol";

/** Tells the server that this client takes its extra notifications. */
const announcement: StaticFeature = {
  fillClientCapabilities: (capabilities) => {
    capabilities.experimental = { coopls: true };
  },
  initialize: () => undefined,
  getState: () => ({ kind: "static" }),
  clear: () => undefined,
};

type CommandHandler = (uri: vscode.Uri, entry?: string) => Promise<void>;

export class Server {
  private readonly log = vscode.window.createOutputChannel("coopls", { log: true });
  private readonly statusEmitter = new vscode.EventEmitter<FileStatus>();
  private readonly progressEmitter = new vscode.EventEmitter<string>();
  private client: Promise<LanguageClient | undefined> = Promise.resolve(undefined);

  readonly onFileStatus = this.statusEmitter.event;
  readonly onRunProgress = this.progressEmitter.event;
  /** Commands of the server's code lenses for which this client has a better view. */
  readonly commandHandlers = new Map<string, CommandHandler>();

  constructor(private readonly context: vscode.ExtensionContext) {
    context.subscriptions.push(this.log, this.statusEmitter, this.progressEmitter);
  }

  restart(): void {
    this.client = this.stop().then(() => this.start());
  }

  async stop(): Promise<void> {
    await (await this.client)?.dispose().catch(() => this.log.warn("The server did not stop by itself."));
  }

  async request<Method extends keyof Requests>(
    method: Method,
    params: Requests[Method]["params"],
    token?: vscode.CancellationToken,
  ): Promise<Requests[Method]["result"]> {
    const client = await this.client;
    if (!client) throw new Error('The coopls server is not running. Try "coopls: Restart Server".');
    return token ? client.sendRequest(method, params, token) : client.sendRequest(method, params);
  }

  private async start(): Promise<LanguageClient | undefined> {
    try {
      const client = this.createClient(await findServer(this.context, this.log));
      await client.start();
      return client;
    } catch (error) {
      void this.explainFailure(error as Error);
      return undefined;
    }
  }

  private createClient(command: string): LanguageClient {
    const executable = { command, args: ["serve"], options: { cwd: this.context.globalStorageUri.fsPath } };
    const client = new LanguageClient("coopls", "coopls", executable, {
      documentSelector: [
        { language: "slang", scheme: "file" },
        { language: "slang", scheme: "untitled" },
        { pattern: "**/coopls.toml", scheme: "file" },
      ],
      initializationOptions: { trusted: vscode.workspace.isTrusted },
      outputChannel: this.log,
      middleware: {
        executeCommand: (name, args, next) => {
          const handler = this.commandHandlers.get(name);
          const [uri, entry] = args as [string, string?];
          return handler ? handler(vscode.Uri.parse(uri), entry) : (next(name, args) as unknown);
        },
      },
    });
    client.registerFeature(announcement);
    client.onNotification("coopls/fileStatus", (status: FileStatus) => this.statusEmitter.fire(status));
    client.onNotification("coopls/runProgress", ({ message }: { message: string }) =>
      this.progressEmitter.fire(message),
    );
    return client;
  }

  private async explainFailure(error: Error): Promise<void> {
    const isSetup = error instanceof SetupError;
    const message = isSetup ? error.message : `The coopls server did not start: ${error.message}`;
    const choice = await vscode.window.showErrorMessage(message, "Try Again", "Open Setting", "Show Log");
    if (choice === "Try Again") this.restart();
    if (choice === "Show Log") this.log.show();
    if (choice === "Open Setting") {
      await vscode.commands.executeCommand(
        "workbench.action.openSettings",
        isSetup ? error.setting : "coopls.serverPath",
      );
    }
  }
}
