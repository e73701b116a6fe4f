import { createSubscriber } from "svelte/reactivity";

/** Returns a function that reads the time. Whatever calls it is updated at this interval, and an unused clock costs nothing. */
function clock(intervalMs: number): () => number {
  const subscribe = createSubscriber((update) => {
    const timer = setInterval(update, intervalMs);
    return () => clearInterval(timer);
  });
  return () => {
    subscribe();
    return Date.now();
  };
}

/** Reads the time for displays that count seconds. */
export const fastNow = clock(250);
/** Reads the time for displays that count minutes. */
export const slowNow = clock(20_000);
