import type { Error as ApiError } from "../lib/bindings";
import { toApiError } from "../lib/errors";

/** How long a query waits after a keystroke for the next one. */
export const TYPING_DEBOUNCE_MS = 150;

/** Fetches data again whenever its input changes, and never lets a slow response replace a newer one. */
export class Query<Input, Data> {
  data: Data | null = $state.raw(null);
  error: ApiError | null = $state.raw(null);
  /** Whether the input has changed since `data` or `error` arrived. */
  isPending: boolean = $state(true);
  #refreshCount = $state(0);

  /** The first fetch starts at once. Later ones wait until the input has been unchanged for `debounceMs`. */
  constructor(input: () => Input, fetch: (input: Input) => Promise<Data>, debounceMs = 0) {
    let isFirst = true;
    $effect(() => {
      const currentInput = input();
      void this.#refreshCount;
      let isCurrent = true;
      const settle = (data: Data | null, error: ApiError | null): void => {
        if (!isCurrent) return;
        this.data = data;
        this.error = error;
        this.isPending = false;
      };
      const send = (): Promise<void> =>
        fetch(currentInput).then(
          (data) => settle(data, null),
          (error: unknown) => settle(null, toApiError(error)),
        );
      const timer = setTimeout(send, isFirst ? 0 : debounceMs);
      isFirst = false;
      this.isPending = true;
      return () => {
        isCurrent = false;
        clearTimeout(timer);
      };
    });
  }

  /** Fetches again, although the input has not changed. */
  refresh(): void {
    this.#refreshCount++;
  }
}
