import { expect, test } from "vitest";
import { search } from "./search";

test("words match in any order, and the starts of words come first", () => {
  const entries = [{ label: "Stop", subject: "workshop" }, { label: "Open", subject: "shop" }, { label: "Stop", subject: "shop" }];
  expect(search(entries, " SHOP sto")).toEqual([entries[2], entries[0]]);
  expect(search(entries, "")).toEqual(entries);
  expect(search(entries, ".*")).toEqual([]);
});
