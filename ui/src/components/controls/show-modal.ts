/** As a Svelte attachment, opens a dialog with the focus on its `data-first` element, and gives the focus back afterwards. */
export function showModal(dialog: HTMLDialogElement): () => void {
  const opener = document.activeElement;
  dialog.showModal();
  const first = dialog.querySelector<HTMLElement>("[data-first]");
  first?.focus();
  if (first instanceof HTMLInputElement) first.select();
  return () => opener instanceof HTMLElement && opener.focus();
}
