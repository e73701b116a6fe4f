import { createSubscriber } from "svelte/reactivity";

/** A reading of the time that makes whatever uses it update at this interval, and costs nothing otherwise. */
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

export const fastNow = clock(250);
export const slowNow = clock(20_000);
