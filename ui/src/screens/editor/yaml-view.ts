// Sets up CodeMirror for specs. This file is loaded only when the YAML tab is opened.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics, type Diagnostic } from "@codemirror/lint";
import { Transaction } from "@codemirror/state";
import { EditorView, drawSelection, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { Problem } from "../../lib/bindings";

const colours = HighlightStyle.define([
  { tag: tags.definition(tags.propertyName), color: "var(--accent)" },
  { tag: [tags.comment, tags.punctuation], color: "var(--muted)" },
  { tag: tags.string, color: "var(--good)" },
]);

const theme = EditorView.theme({
  "&": { minHeight: "320px", fontSize: "12.5px", borderRadius: "9px" },
  "&.cm-focused": { outline: "2px solid var(--accent)" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.6" },
  ".cm-content": { minHeight: "320px", padding: "10px 0" },
  ".cm-gutters": { border: "0", padding: "0 6px", background: "none", color: "var(--muted)" },
  ".cm-cursor": { borderColor: "var(--text)" },
  "&.cm-editor .cm-scroller .cm-selectionLayer .cm-selectionBackground": { background: "var(--accent-soft)" },
  ".cm-tooltip": { border: "1px solid var(--line)", background: "var(--card)" },
  // The default underline is an inline image, which the content security policy forbids.
  ".cm-lintRange.cm-lintRange-error": { backgroundImage: "none", textDecoration: "underline wavy var(--bad)" },
});

/** A text editor for YAML that underlines the lines with problems. */
export class YamlView {
  readonly #view: EditorView;
  #isBeingSet = false;

  constructor(parent: HTMLElement, ontype: (text: string) => void) {
    const extensions = [
      [lineNumbers(), history(), drawSelection(), yaml(), syntaxHighlighting(colours), theme],
      keymap.of([...defaultKeymap, ...historyKeymap]),
      EditorView.cspNonce.of(document.querySelector("style")?.nonce ?? ""),
      EditorView.contentAttributes.of({ "aria-label": "Spec" }),
      EditorView.updateListener.of((update) => {
        if (update.docChanged && !this.#isBeingSet) ontype(update.state.doc.toString());
      }),
    ];
    this.#view = new EditorView({ parent, extensions });
  }

  setText(text: string): void {
    const { doc } = this.#view.state;
    if (doc.toString() === text) return;
    this.#isBeingSet = true;
    this.#view.dispatch({ changes: { from: 0, to: doc.length, insert: text }, annotations: Transaction.addToHistory.of(false) });
    this.#isBeingSet = false;
  }

  setProblems(problems: Problem[]): void {
    const { doc } = this.#view.state;
    const diagnostics = problems.flatMap(({ line, message, remedy }): Diagnostic[] => {
      if (line === null || line > doc.lines) return [];
      const { to, text } = doc.line(Math.max(line, 1));
      return [{ from: to - text.trimStart().length, to, severity: "error", message: `${message} ${remedy}` }];
    });
    this.#view.dispatch(setDiagnostics(this.#view.state, diagnostics));
  }

  destroy(): void {
    this.#view.destroy();
  }
}
