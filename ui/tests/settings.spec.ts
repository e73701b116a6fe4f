import { existsSync } from "node:fs";
import { expect, test } from "./support";

test("the Settings screen marks what is stored", async ({ app, page, user }) => {
  const choice = (name: string) => page.getByRole("radio", { name, exact: true });
  await app.goTo("Settings");
  await choice("Add it to my kubeconfig").click();
  await expect(choice("Add it to my kubeconfig")).toBeChecked();
  expect(await user.json("settings")).toContainEqual(expect.objectContaining({ name: "new-clusters", value: "merge" }));
  await app.inspect("settings");
  await user.run("skerry settings new-clusters separate");
  await expect(choice("Leave my kubeconfig alone")).toBeChecked();

  user.write(".config/autostart", "a file where the folder belongs");
  await choice("From login on, in the background").click();
  await app.see("The login item could not be changed");
  await expect(choice("Once I use Skerry again")).toBeChecked();
});

test("the pull-through cache is turned on and given registries", async ({ app, page, user }) => {
  const stored = async (name: string) => (await user.json<[{ value: string; text: string | null }]>(`settings pull-through-${name}`))[0];
  await app.goTo("Settings");
  await page.getByRole("radio", { name: "Pull each public image once, for all clusters" }).click();
  await expect.poll(() => stored("cache")).toMatchObject({ value: "on" });

  await page.getByText("Registries and image").click();
  const registries = app.field("Registries to cache");
  await registries.fill("default, localhost:5001");
  await registries.press("Enter");
  await app.see("is on loopback");
  await app.inspect("settings-pull-through");
  await registries.fill("default, images.test");
  await registries.press("Enter");
  await expect.poll(() => stored("registries")).toMatchObject({ text: "default, images.test" });
});

test("settings put the command on the PATH, and replace nothing", async ({ app, page, user }) => {
  const isLinked = () => existsSync(user.path(".local/bin/skerry"));
  await app.goTo("Settings");
  await page.getByRole("radio", { name: "Put a link to it on my PATH" }).click();
  await expect.poll(isLinked).toBe(true);
  expect(await user.run(".local/bin/skerry settings link-cli")).toContain("* on");
  await page.getByRole("radio", { name: "Leave it where it is" }).click();
  await expect.poll(isLinked).toBe(false);
});
