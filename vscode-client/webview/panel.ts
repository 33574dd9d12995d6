/** The results panel: what happened, from the verdict down. */

import type { Fact, PlacedMessage, Problem, RunSummary } from "../src/protocol";
import { buffersSection } from "./buffers";
import { button, element } from "./dom";
import { onState, post, type State } from "./host";

const MARKS = { passed: "✓", failed: "✕", finished: "✓", stopped: "■" };

const top = element("div", "top");
const results = element("main", "");
document.body.append(top, results);
onState(show);

function show(state: State): void {
  results.inert = state.kind === "running";
  if (state.kind === "running") {
    const cancel = button("secondary", () => post({ kind: "cancel" }), "Cancel");
    top.replaceChildren(
      header(state.title, "", cancel),
      banner("running", element("span", "spinner"), "Running", state.message),
    );
    return;
  }
  const again = button("primary", () => post({ kind: "runAgain" }), "Run again");
  if (state.kind === "stopped") {
    top.replaceChildren(header(state.title, "", again), banner("stopped", MARKS.stopped, "Stopped", state.message));
    results.replaceChildren();
    return;
  }
  const { title, subtitle, verdict, headline, explanation } = state.summary;
  top.replaceChildren(header(title, subtitle, again), banner(verdict, MARKS[verdict], headline, explanation));
  results.replaceChildren(...sections(state.summary).filter((part) => part !== null));
}

function header(title: string, subtitle: string, action: HTMLElement): HTMLElement {
  return element("header", "", element("h1", "", title), element("span", "muted grow", subtitle), action);
}

function banner(tone: string, mark: Node | string, headline: string, explanation: string): HTMLElement {
  const words = element("div", "grow", element("strong", "", headline), element("p", "", ...withCode(explanation)));
  const made = element("div", `banner ${tone}`, element("span", "badge", mark), words);
  made.role = "status";
  return made;
}

function sections({
  id,
  facts,
  deviceReason,
  problems,
  printed,
  assumptions,
  notes,
  buffers,
}: RunSummary): (HTMLElement | null)[] {
  const write = button("link", () => post({ kind: "writeAssumptions" }), "Write these into the file");
  return [
    facts.length ? element("div", "facts", ...facts.map(card)) : null,
    deviceReason ? element("p", "reason muted", "Why this device: ", ...withCode(deviceReason)) : null,
    section("Findings", problems.length, element("ul", "problems", ...problems.map(problemItem))),
    section(
      "Notes",
      notes.length,
      element("div", "notes", ...notes.map((note) => element("p", "", ...withCode(note)))),
    ),
    section(
      "Assumed",
      assumptions.length,
      element("div", "assumptions", element("pre", "", assumptions.join("\n")), write),
    ),
    section("Printed", printed.length, element("pre", "printed", printed.join("\n"))),
    buffersSection(id, buffers),
  ];
}

function section(title: string, count: number, content: HTMLElement): HTMLElement | null {
  if (count === 0) return null;
  const made = element("details", "", element("summary", "", title, element("span", "count", String(count))), content);
  made.open = true;
  return made;
}

function card({ label, value, detail }: Fact): HTMLElement {
  return element(
    "div",
    "fact",
    element("div", "label", label),
    element("div", "value", value),
    element("div", "muted", detail),
  );
}

function problemItem(problem: Problem): HTMLElement {
  const link = ({ place, uri, range }: PlacedMessage) =>
    button("link", () => post({ kind: "reveal", uri, range }), place);
  const related = problem.related.map((note) => element("p", "muted", link(note), " ", ...withCode(note.message)));
  const where = element("p", "", link(problem), element("span", "code muted", problem.code));
  return element("li", problem.severity, where, element("p", "", ...withCode(problem.message)), ...related);
}

/** Messages put source text between backticks. */
function withCode(message: string): (Node | string)[] {
  return message.split(/`([^`]+)`/).map((part, index) => (index % 2 ? element("code", "", part) : part));
}
