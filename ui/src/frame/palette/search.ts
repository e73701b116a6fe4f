/** Returns the entries that contain every word of the text. Those in which more of them match the start of a word come first. */
export function search<Entry extends { label: string; subject?: string }>(entries: Entry[], text: string): Entry[] {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  return entries
    .map((entry) => ({ entry, text: ` ${entry.label} ${entry.subject ?? ""}`.toLowerCase() }))
    .filter(({ text }) => words.every((word) => text.includes(word)))
    .map(({ entry, text }) => ({ entry, starts: words.filter((word) => text.includes(` ${word}`)).length }))
    .sort((one, other) => other.starts - one.starts)
    .map(({ entry }) => entry);
}
