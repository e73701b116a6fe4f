// Snapshots from a file. `editor.spec.ts` saves a real cluster.

import { readFileSync, writeFileSync } from "node:fs";
import { expect, given, test } from "./support";

test("a snapshot is imported, offered, exported and deleted", async ({ app, user }) => {
  const file = given("SNAPSHOT_FILE");
  const whole = readFileSync(file);
  await app.goTo("Snapshots");
  await app.see("No snapshots");
  await app.inspect("snapshots-empty");

  // The format’s number ends at the twentieth byte.
  const refused = { truncated: whole.subarray(0, -9), "not a snapshot": "kind: Cluster", newer: Buffer.from(whole).fill(9, 19, 20) };
  for (const [reason, content] of Object.entries(refused)) {
    writeFileSync(user.path("refused"), content);
    await app.click("Import…");
    await app.typePath("Choose a snapshot", "~/refused");
    await app.dismiss(reason);
  }

  await app.click("Import…");
  await app.upload(file);
  await app.see("Of shop · 2 nodes · v1.34.3", "kindest/node:v1.34.3");
  await app.inspect("snapshot-import");
  expect(await user.json("snapshot list"), "nothing changes before the user agrees").toEqual([]);
  await app.field("Name").fill("Not/valid");
  await expect(app.button("Import")).toBeDisabled();
  await app.field("Name").fill("stack");
  await app.click("Import");

  await app.choose("More for stack", "Export…");
  await app.see("Secrets");
  await app.inspect("snapshot-export");
  const exported = await app.download(() => app.click("Export"));
  await exported.saveAs(user.path(exported.suggestedFilename()));
  await app.dismiss("Saved stack.skerry-snapshot");
  await user.run("skerry snapshot import stack.skerry-snapshot --as again --yes");
  await expect(app.button("Create a copy of again")).toBeVisible();

  await app.choose("More for stack", "Save as template…");
  await app.click("Save template");
  await app.see("used by the template “stack”");
  await app.inspect("snapshots");

  await app.goTo("Clusters");
  await app.click("New cluster");
  await app.front.getByText("Start from a snapshot").click();
  await app.field("Snapshot").selectOption("stack");
  await app.see("It has the snapshot’s pools", "only if you trust");
  await app.seeNo("Planning…");
  await app.inspect("snapshot-create");
  await app.click("Cancel");

  await app.goTo("Snapshots");
  await app.choose("More for stack", "Delete…");
  await app.see("Without it, the template “stack” can make no more clusters.");
  await app.click("Delete");
  await expect(app.button("More for stack")).toBeHidden();
  expect(await user.json("snapshot list")).toMatchObject([{ name: "again" }]);
});
