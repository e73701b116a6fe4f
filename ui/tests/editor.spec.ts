// The editor of a cluster’s spec, with its live plan.

import { expect, handOver, SMALLEST, test } from "./support";

test("nothing moves while a cluster is edited, and an old plan is marked", async ({ app, page, user }) => {
  await page.setViewportSize(SMALLEST);
  await app.openCluster("shop", "Node pools");
  await app.see("matches its spec", "Storage each");
  const memory = app.field(/^Memory/, page.getByRole("group", { name: "Pool web" }));
  const below = app.field("Nodes", page.getByRole("group", { name: "Pool db" }));
  // Playwright scrolls to what it clicks, which is not the page moving.
  const placeOfBelow = () => below.evaluate((field) => field.getBoundingClientRect().top + (field.closest("main")?.scrollTop ?? NaN));
  const place = await placeOfBelow();

  await memory.fill("plenty");
  await app.see("Pool web: “plenty” is not a size");
  expect(await placeOfBelow()).toBe(place);
  await memory.fill("8Gi");
  await app.see("Resize web", "Nothing changes until you apply it");
  await handOver("the service falls silent");
  await memory.fill("16Gi");
  await app.see("Out of date. Planning again", "out of date");
  await expect(app.button(/^Apply/)).toBeDisabled();
  await handOver("the service answers, but works slowly");

  await page.keyboard.press("Control+1");
  await app.see("Discard your changes to shop?");
  await page.keyboard.press("Escape");
  await app.click(/^Apply/);
  await app.see("A change is under way");
  expect(await placeOfBelow()).toBe(place);
  await app.inspect("progress");
  // What has been applied is no reason to stay.
  await page.keyboard.press("Control+1");
  await app.see("New cluster", "Updating");
  await handOver("the service goes on");
  await expect(app.row("shop")).toContainText("Ready");

  await app.openCluster("shop", "YAML");
  await app.see("memory: 16Gi");
  await app.field("Spec").fill((await user.run("skerry spec shop")).replace("16Gi", "32Gi"));
  await app.see("memory: 32Gi", "Resize web");
});

test("pools are edited with a live plan, in the form and as YAML", async ({ app, page, user }) => {
  await app.openCluster("shop");
  await app.see("shop-control-plane", "shop-web-1", "kind-shop");
  await app.openTab("Node pools");
  await app.see("web-1", "2 pods", "matches its spec");

  await app.field(/^Memory/).fill("900Ti");
  await app.see("A node here cannot have");
  await app.field(/^Memory/).fill("1Gi");
  await app.click("More nodes");
  await app.see("Add 1 node to web", "Resize web", "Nodes, was 1");
  await app.inspect("node-pools");
  expect(await user.run("skerry plan -f spec.yaml"), "nothing changes until it is applied").toContain("nothing to do");

  await app.openTab("YAML");
  await app.see("count: 2", "memory: 1Gi");
  await app.field("Spec").press("Control+End");
  await page.keyboard.insertText("      lables: {tier: web}");
  await app.see("Line 11", "Did you mean labels?");
  await app.inspect("yaml");
  await page.keyboard.press("Shift+Home");
  await page.keyboard.insertText("labels: {tier: web}");
  await app.see("+ label tier=web");
  await app.openTab("Node pools");
  await expect(app.field("Labels")).toHaveValue("tier=web");

  await app.click("Apply 3 changes");
  await app.see("web-2", "matches its spec");
  expect(await user.inCluster("shop", "kubectl get nodes -l tier=web -o jsonpath='{.items[*].status.allocatable.memory}'")).toBe("1Gi 1Gi");
  await app.openTab("Overview");
  await app.see("shop-web-2", "1Gi");
  await app.inspect("overview");

  await app.openTab("YAML");
  await app.see("count: 2");
  await (await app.download(() => app.click("Save…"))).saveAs(user.path("saved.yaml"));
  expect(await user.run("skerry plan -f saved.yaml")).toContain("nothing to do");

  await handOver("a volume, and a spec without its pool");
  await app.click("Clusters /");
  await app.click("Open spec…");
  await app.upload(user.path("spec.yaml"));
  await app.see("Remove pool web", "the claim default/db");
  await app.inspect("data-loss");
  await expect(app.button("Apply 2 changes")).toBeDisabled();
  await page.getByRole("checkbox", { name: "I accept that this data is lost" }).check();
  await app.click("Apply 2 changes");
  await app.see("matches its spec");
  expect(await user.inCluster("shop", "kubectl get nodes -o name")).toBe("node/shop-control-plane");

  await app.openTab("Overview");
  await app.click("Save a snapshot…");
  await expect(app.field("Name")).toHaveValue(/^shop-/);
  await app.field("Name").fill("seeded");
  await app.see("as the snapshot seeded");
  await app.inspect("snapshot-save");
  await app.click("Save snapshot");
  await app.see("seeded was saved just now");
  await app.inspect("snapshot-card");
  await app.click("Restore…");
  await app.see("destructive", "I accept that this data is lost");
  await expect(app.button("Restore")).toBeDisabled();
  await app.inspect("snapshot-restore");
  await app.click("Cancel");

  await app.click("Clusters /");
  await app.choose("More for shop", "Delete…");
  await app.inspect("delete");
  await app.click("Keep it");
  expect(await user.status("shop")).toBe("ready");
  await app.choose("More for shop", "Delete…");
  await app.click("Delete cluster");
  await app.see("No clusters yet");
  await app.goTo("Snapshots");
  await app.see("seeded", "Of shop · 1 node", "MiB");

  await app.goTo("History");
  await app.see("Delete shop");
  await app.field("Search history").fill("create");
  await app.seeNo("Delete shop");
  await app.click(/Create shop/);
  await page.getByText("Log · layout").click();
  await app.see("API server answers", "shop-web-1 at 10.");
  await app.inspect("history");
});
