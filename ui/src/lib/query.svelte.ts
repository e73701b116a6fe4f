import type { Error as Failure } from "./bindings";
import { asFailure } from "./failure";

export const TYPING_PAUSE_MS = 150;

/** Asks again whenever the input changes, and never lets a slow answer replace a newer one. */
export class Query<Input, Answer> {
  answer: Answer | null = $state.raw(null);
  failure: Failure | null = $state.raw(null);
  /** Whether the input has changed since `answer` or `failure` was given. */
  isPending: boolean = $state(true);
  #round = $state(0);

  refresh(): void {
    this.#round++;
  }

  constructor(input: () => Input, ask: (input: Input) => Promise<Answer>, pauseMs = 0) {
    let isFirst = true;
    $effect(() => {
      const asked = input();
      void this.#round;
      let isCurrent = true;
      const settle = (answer: Answer | null, failure: Failure | null): void => {
        if (isCurrent) [this.answer, this.failure, this.isPending] = [answer, failure, false];
      };
      const send = (): Promise<void> =>
        ask(asked).then(
          (answer) => settle(answer, null),
          (error: unknown) => settle(null, asFailure(error)),
        );
      const timer = setTimeout(send, isFirst ? 0 : pauseMs);
      isFirst = false;
      this.isPending = true;
      return () => {
        isCurrent = false;
        clearTimeout(timer);
      };
    });
  }
}
