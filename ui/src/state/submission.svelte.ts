import type { Error as ApiError } from "../lib/bindings";
import { toApiError } from "../lib/errors";

/** Runs a form's action, never twice at once, and keeps its error for the form to show. */
export class Submission {
  isSending: boolean = $state(false);
  error: ApiError | null = $state.raw(null);
  readonly send: () => Promise<void>;

  constructor(action: () => Promise<unknown>) {
    this.send = async () => {
      if (this.isSending) return;
      this.isSending = true;
      this.error = null;
      try {
        await action();
      } catch (error) {
        this.error = toApiError(error);
      } finally {
        this.isSending = false;
      }
    };
  }
}
