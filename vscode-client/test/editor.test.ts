/** Uses the packaged extension as a person would. The steps share one window, and build on each other. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { Workbench } from "./workbench";

const SECONDS_TO_INSTALL = 300;

void test("VS Code", async (suite) => {
  const bench = await Workbench.start("test/kernels", { "coopls.pythonPath": "no-such-python" });
  suite.after(bench.close);
  const { page, panel, editor } = bench;
  const squiggles = editor.locator(".squiggly-error");
  const banner = (headline: string) => panel.locator(".banner", { hasText: headline });
  const clickLens = (title: string) => editor.locator(".codelens-decoration a", { hasText: title }).click();

  /** Leaves a screenshot of how each step ended, well or not. */
  const step = (name: string, steps: () => Promise<void>) =>
    suite.test(name, async () => {
      await page.keyboard.press("Escape");
      await steps().finally(() => bench.screenshot(name.replaceAll(" ", "-")));
    });

  await step("a missing Python is explained", async () => {
    await bench.open("layer.slang");
    await page.locator(".notification-toast", { hasText: "needs Python 3.11 or later" }).waitFor();
  });

  await step("first use installs the server", async () => {
    bench.configure({});
    await page.locator(".notification-toast", { hasText: "Setting up coopls" }).waitFor();
    await bench.statusItem("vulkan").waitFor({ timeout: SECONDS_TO_INSTALL * 1000 });
    assert.equal(await squiggles.count(), 0);
  });

  await step("OptiX refuses a packed input", async () => {
    await bench.command("Clear All Notifications");
    await bench.statusItem("vulkan").click();
    await bench.pick("Targets to check against");
    await bench.pick("optix");
    await page.locator(".quick-input-widget").getByText("OK", { exact: true }).click();
    await bench.statusItem("optix").waitFor();
    await squiggles.first().waitFor();
    const hover = await bench.showHover("SignedInt8Packed", "SignedInt8Packed");
    await hover
      .getByText(/OptiX.*packed/i)
      .first()
      .waitFor();
  });

  await step("hover names a capability", async () => {
    bench.configure({});
    await bench.statusItem("vulkan").waitFor();
    await bench.open("gemm.slang");
    const hover = await bench.showHover("coopMatMulAdd", "coopMatMulAdd");
    await hover.getByText("CooperativeMatrixKHR").first().waitFor();
  });

  await step("a run passes", async () => {
    await clickLens("Run");
    await banner("Passed").waitFor();
    await panel.locator(".heat-map .scale").waitFor();
    assert.match(await panel.locator(".cells td").first().innerText(), /^-?\d\.\d+/);
  });

  await step("a light theme", async () => {
    const background = () =>
      panel
        .locator(".fact")
        .first()
        .evaluate((card) => getComputedStyle(card).backgroundColor);
    const dark = await background();
    bench.configure({ "workbench.colorTheme": "Default Light Modern" });
    await panel.locator("body.vscode-light").waitFor();
    assert.notEqual(await background(), dark);
  });

  await step("a comparison fails", async () => {
    await bench.retype("buffers.a", "random", "ones");
    await bench.retype("buffers.b", "random", "ones");
    await bench.retype("uint k = 0", "0", "group.x / 3 * 16");
    await panel.getByText("Run again").click();
    await banner("Failed").waitFor();
    await panel.locator(".cells .wrong.marked", { hasText: "-16" }).waitFor();
    await panel.getByRole("tab", { name: "Values" }).click();
    await panel.locator('.cells .wrong[title="[0, 48] = 48, expected 64"]').waitFor();
    await panel.locator('.cells td:not(.wrong)[title="[0, 47] = 64, expected 64"]').waitFor();
    await panel.getByRole("tab", { name: "Difference" }).click();
    await panel.locator(".cells .marked").waitFor();
  });

  await step("a large buffer scrolls to its end", async () => {
    await bench.open("large.slang");
    await clickLens("Run");
    await banner("Finished").waitFor();
    await panel.locator('.cells td[title="[1, 1] = 4097"]').waitFor();
    await panel.locator(".cells").evaluate((cells) => cells.scrollTo(cells.scrollWidth, cells.scrollHeight));
    await panel.locator('.cells td[title="[4095, 4095] = 16777215"]').waitFor();
    assert.ok((await panel.locator(".cells td").count()) < 200);
  });

  await step("Cancel ends an endless run", async () => {
    await bench.retype("while", "1", "0");
    await clickLens("Run");
    await panel.locator(".banner p", { hasText: "running" }).waitFor();
    await panel.getByText("Cancel").click();
    await banner("The run was cancelled").waitFor();
  });

  await step("the sanitizer finds an overrun", async () => {
    await bench.open("squares.slang");
    await clickLens("Run");
    await panel.locator(".problems li", { hasText: "squares.slang:12" }).waitFor();
    await panel.locator('.cells td[title="[1, 1] = 81"]').waitFor();
    assert.equal(await panel.locator(".printed").innerText(), "<b>plain text</b>");
    await squiggles.first().waitFor();
  });

  await step("an edit clears the finding and refreshes the SPIR-V", async () => {
    await clickLens("SPIR-V");
    await bench.retype("lane + 1", "1", "77");
    await squiggles.first().waitFor({ state: "detached" });
    const disassembly = page.locator('.monaco-editor[data-uri*="spvasm"]');
    await disassembly.locator(".view-line", { hasText: /OpConstant.*77/ }).waitFor();
    await bench.placeCursor("OpIMul", "OpIMul", 1, disassembly);
    await editor.locator('.view-overlays [class*="TextEditorDecorationType"]').waitFor();
  });

  await step("a quick fix adds the namespace", async () => {
    await bench.open("fill.slang");
    await squiggles.first().waitFor();
    await bench.placeCursor("typealias", "CoopMat");
    await page.keyboard.press("Control+.");
    await page.locator(".action-widget .monaco-list-row", { hasText: "using namespace linalg" }).waitFor();
    await page.keyboard.press("Enter");
    await bench.line("using namespace linalg;").waitFor();
    await squiggles.first().waitFor({ state: "detached" });
  });

  await step("rename reaches every use", async () => {
    await bench.placeCursor("let ones", "ones");
    await page.keyboard.press("F2");
    await page.locator(".rename-input:visible").fill("tile");
    await page.keyboard.press("Enter");
    await bench.line("let tile =").waitFor();
    await bench.line("tile.Store").waitFor();
  });

  await step("assumed settings are written into the file", async () => {
    await clickLens("Run");
    await panel.getByText("Write these into the file").click();
    await bench.line("buffers.result").waitFor();
  });

  await step("completion offers members", async () => {
    await bench.placeCursor("let tile", "tile");
    await page.keyboard.press("End");
    await page.keyboard.type("\ntile.Red");
    await page.locator(".suggest-widget .monaco-list-row", { hasText: "ReduceRow" }).first().waitFor();
  });
});
