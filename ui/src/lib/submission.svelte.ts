import type { Error as Failure } from "./bindings";
import { asFailure } from "./failure";

/** A form's action: sent once at a time, with its failure kept for the form to show. */
export class Submission {
  isSending: boolean = $state(false);
  failure: Failure | null = $state.raw(null);
  readonly send: () => Promise<void>;

  constructor(action: () => Promise<unknown>) {
    this.send = async () => {
      if (this.isSending) return;
      [this.isSending, this.failure] = [true, null];
      try {
        await action();
      } catch (error) {
        this.failure = asFailure(error);
      } finally {
        this.isSending = false;
      }
    };
  }
}
