// Prepares the engine's problems for a form: where each one is, and which only mean that a field is not filled in yet.

import type { AddonDraft, Draft, Problem } from "./bindings";

export interface SortedProblems {
  /** The problems in what the user has entered. */
  invalid: Problem[];
  /** A sentence for each thing that the user has yet to enter. */
  missing: string[];
}

function hasContent({ kind, manifests, inline, kustomize, chart, generate, compose }: AddonDraft): boolean {
  const contentByKind: Record<string, string[]> = { inline: [inline], kustomize: [kustomize], helm: [chart], secret: [...generate, ...compose] };
  return (contentByKind[kind] ?? manifests).join("").trim() !== "";
}

/** Says what the user has yet to enter in that field, or returns null if the field is filled in. */
function missingAt(draft: Draft, field: string): string | null {
  const [, index, isName] = /^spec\.addons\[(\d+)\](\.name)?$/.exec(field) ?? [];
  const addon = draft.addons[Number(index)];
  if (!addon) return null;
  if (isName) return addon.name.trim() ? null : "Give the new add-on a name.";
  return hasContent(addon) ? null : `Say what ${addon.name.trim() || "the new add-on"} installs.`;
}

/** Makes the message name its pool or add-on, since it is shown apart from its field. */
function withLocation(draft: Draft, problem: Problem): Problem {
  const [, list, index] = /^spec\.(nodePools|addons)\[(\d+)\]/.exec(problem.field) ?? [];
  const name = (list === "addons" ? draft.addons : draft.nodePools)[Number(index)]?.name.trim();
  const prefix = name && !problem.message.includes(name) ? `${list === "addons" ? "Add-on" : "Pool"} ${name}: ` : "";
  return { ...problem, line: null, message: prefix + problem.message };
}

/** Separates the problems in what was entered from those that only mean that something is missing. */
export function sortProblems(draft: Draft, problems: Problem[]): SortedProblems {
  return {
    invalid: problems.filter(({ field }) => missingAt(draft, field) === null).map((problem) => withLocation(draft, problem)),
    missing: [...new Set(problems.flatMap(({ field }) => missingAt(draft, field) ?? []))],
  };
}
