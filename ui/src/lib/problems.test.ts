import { expect, test } from "vitest";
import { sortProblems } from "./problems";

const addon = (fields) => ({ name: "", kind: "manifests", manifests: [], kustomize: "", chart: "", generate: [], compose: [], ...fields });
const at = (field, message = "It is wrong.") => ({ field, message, remedy: "", line: 3 });
const both = [at("spec.addons[0].name"), at("spec.addons[0]")];

test("an add-on that was just added has missing values, and no invalid ones", () => {
  expect(sortProblems({ addons: [addon({})], nodePools: [] }, both)).toEqual({
    invalid: [],
    missing: ["Give the new add-on a name.", "Say what the new add-on installs."],
  });
});

test("a problem in what was entered counts as invalid, and only the fields of the chosen kind count", () => {
  const sorted = (fields) => sortProblems({ addons: [addon({ name: "Db!", ...fields })], nodePools: [] }, both);
  expect(sorted({ manifests: ["/a"] }).invalid).toHaveLength(2);
  expect(sorted({ manifests: ["/a"], kind: "helm" }).missing).toEqual(["Say what Db! installs."]);
});

test("a problem names its pool once", () => {
  const problems = [at("spec.nodePools[0].memory"), at("spec.nodePools[0].count", "web is too large."), at("spec.ttl")];
  const { invalid } = sortProblems({ addons: [], nodePools: [{ name: "web" }] }, problems);
  expect(invalid.map(({ message }) => message)).toEqual(["Pool web: It is wrong.", "web is too large.", "It is wrong."]);
});
