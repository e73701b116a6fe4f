// Turns times, sizes and counts into text.

import type { NodePool } from "./bindings";

/** Formats a duration, such as “4.2 s” or “2 min 5 s”. */
export function seconds(milliseconds: number): string {
  if (milliseconds < 99_950) return `${(milliseconds / 1000).toFixed(1)} s`;
  const whole = Math.round(milliseconds / 1000);
  return `${Math.floor(whole / 60)} min ${whole % 60} s`;
}

/** Says how long ago a moment was, such as “5 min ago”. */
export function ago(timestamp: string, now: number): string {
  const minutes = Math.floor((now - Date.parse(timestamp)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 48 * 60) return `${Math.floor(minutes / 60)} h ago`;
  return `${Math.floor(minutes / (24 * 60))} days ago`;
}

export function dateAndTime(timestamp: string): string {
  const options: Intl.DateTimeFormatOptions = { dateStyle: "medium", timeStyle: "short" };
  return new Date(timestamp).toLocaleString(undefined, options);
}

/** Converts bytes to gibibytes with at most one decimal, without the unit. */
export function gibibytes(bytes: number): string {
  return String(Math.round((bytes / 2 ** 30) * 10) / 10);
}

/** Puts a count before a noun, in the plural unless the count is one. */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Turns an identifier such as “not-ready” into a label such as “Not ready”. */
export function capitalised(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1).replaceAll("-", " ");
}

export function labelTexts(labels: Record<string, string>): string[] {
  return Object.entries(labels).map(([key, value]) => `${key}=${value}`);
}

/** Describes the size of a pool's nodes. It is empty if the pool states none. */
export function nodeSize(pool: NodePool): string {
  const parts = [pool.cores === null ? null : counted(pool.cores, "core"), pool.memory];
  return parts.filter((part) => part !== null).join(", ");
}

/** Returns the pool's mode, on a service whose pools have one. */
export function poolMode(pool: NodePool): string {
  return pool.aks?.mode ?? "";
}

/** Describes the range within which an autoscaler sizes the pool. It is empty if none does. A spec can state it in two places. */
export function autoscaling(pool: NodePool): string {
  const min = pool.minCount ?? pool.aks?.minCount;
  const max = pool.maxCount ?? pool.aks?.maxCount;
  return max ? `autoscaled, ${min ?? ""} to ${max}` : "";
}

/** Says how much time is left until `end`, rounded up to the minute. */
export function timeLeft(end: string, now: number): string {
  const minutes = Math.ceil((Date.parse(end) - now) / 60_000);
  if (minutes <= 0) return "0 min";
  if (minutes < 60) return `${minutes} min`;
  if (minutes >= 48 * 60) return `${Math.floor(minutes / (24 * 60))} days`;
  return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ""}`;
}

/** Joins the summaries of actions, which are imperatives, into a clause that can follow “would”. */
export function asClause(summaries: string[]): string {
  const phrases = summaries.map((summary) => summary.charAt(0).toLowerCase() + summary.slice(1));
  return new Intl.ListFormat("en-GB").format(phrases);
}
