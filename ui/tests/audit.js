/** Puts the page in the theme, and returns what axe-core holds against it. */
window.audit = async (theme) => {
  const rules = [...document.styleSheets].flatMap((sheet) => [...sheet.cssRules]);
  window.darkRules ??= rules.filter((rule) => rule.media?.mediaText.includes("prefers-color-scheme"));
  for (const rule of window.darkRules) rule.media.mediaText = theme === "dark" ? "all" : "not all";
  document.documentElement.style.colorScheme = theme;
  const ending = document.getAnimations().filter((animation) => animation.effect.getTiming().iterations !== Infinity);
  await Promise.allSettled(ending.map((animation) => animation.finished));

  // Only contrast differs between the themes.
  const runOnly = theme === "dark" ? ["color-contrast"] : undefined;
  const { violations } = await window.axe.run(document, { runOnly, resultTypes: ["violations"], preload: false });
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html.slice(0, 200)} ${failureSummary}`));
};
