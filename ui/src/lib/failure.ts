import type { Error as Failure, Problem } from "./bindings";

/** Commands reject with the engine's error; the bridge itself rejects with a text. */
export function asFailure(error: unknown): Failure {
  if (typeof error === "object" && error !== null && "problems" in error) return error as Failure;
  return { code: "provider", message: String(error), remedy: null, problems: [], log: [], offersKubeadm: false };
}

/** The problems of a field, and of the entries of a list field. */
export function problemsAt(problems: Problem[], field: string): Problem[] {
  return problems.filter((problem) => problem.field.replace(/\[\d+\]$/, "") === field);
}
