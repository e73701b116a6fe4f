// Shows short messages at the bottom of the window, one at a time.

import { toApiError } from "../lib/errors";

export interface Toast {
  text: string;
  isError: boolean;
}

const TOAST_DURATION_MS = 3000;

/** The toast that is shown. `clearance` is the height of what lies at the bottom of the window, which it must not cover. */
export const toasts: { current: Toast | null; clearance: number } = $state({ current: null, clearance: 0 });
let timer: ReturnType<typeof setTimeout> | undefined;

function show(shown: Toast): void {
  clearTimeout(timer);
  toasts.current = shown;
}

/** Shows a confirmation that disappears by itself. */
export function toast(text: string): void {
  show({ text, isError: false });
  timer = setTimeout(() => (toasts.current = null), TOAST_DURATION_MS);
}

/** Shows the engine's notes until they are dismissed, since they may say that a tool now points at production. */
export function showNotes(notes: string[]): void {
  if (notes.length > 0) show({ text: notes.join("\n"), isError: false });
}

/** Runs an action, and shows its error in a toast until that is dismissed. It is for actions that have no form to show it in. */
export async function attempt(action: () => Promise<unknown>, success?: string): Promise<void> {
  try {
    await action();
    if (success) toast(success);
  } catch (error) {
    const { message, remedy } = toApiError(error);
    show({ text: `${message} ${remedy ?? ""}`, isError: true });
  }
}
