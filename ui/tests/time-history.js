/** The milliseconds from a click on History, and from a search for the oldest operation, until the rows are laid out. */
window.timeHistory = async () => {
  const rows = () => document.querySelector("[aria-label=Operations]")?.children.length;
  const go = (title) => [...document.querySelectorAll("nav button")].find((button) => button.textContent.includes(title)).click();
  const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));
  const time = async (act, expected) => {
    await pause(500);
    const start = performance.now();
    act();
    while (rows() !== expected) await pause(1);
    document.body.getBoundingClientRect();
    return performance.now() - start;
  };
  const type = () => {
    const input = document.querySelector("[type=search]");
    input.value = "create one";
    input.dispatchEvent(new Event("input", { bubbles: true }));
  };
  go("Clusters");
  return { open: await time(() => go("History"), 50), search: await time(type, 1) };
};
