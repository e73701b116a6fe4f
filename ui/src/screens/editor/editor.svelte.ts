import { untrack } from "svelte";
import { commands, type ClusterView, type Draft, type Edit, type Review } from "../../lib/bindings";
import { sortProblems, type SortedProblems } from "../../lib/problems";
import { app } from "../../state/app.svelte";
import { Query, TYPING_DEBOUNCE_MS } from "../../state/query.svelte";

/** Holds the one spec behind the form and the YAML. Whichever was edited last is the truth, and the other follows it. */
export class Editor {
  /** The spec that the cluster has now. */
  applied: Draft | null = $state.raw(null);
  form: Draft | null = $state(null);
  text: string = $state("");
  /** Whether the form can show the YAML. It cannot while the YAML holds something that the form would drop. */
  fitsForm: boolean = $state(true);
  /** The plan for the edit, or its problems. It is only made while an editor tab is shown. */
  readonly review: Query<unknown, Review | null>;
  readonly name: string;
  readonly #cluster: () => ClusterView | undefined;
  /** The form that was last applied, and the id of the cluster's last operation before that. */
  #submitted: { form: string; after: number | undefined } | null = $state.raw(null);

  /** The form as it was when the text was last typed or loaded. It is null while the text follows the form. */
  #formOfText: string | null = $state(null);
  /** The spec as it is sent to the engine, from the view that was edited last. */
  readonly edit: Edit | null = $derived.by(() => {
    const form = $state.snapshot(this.form);
    if (this.#formOfText === JSON.stringify(form)) return { text: this.text };
    return form && { form };
  });
  readonly isEdited: boolean = $derived(!this.fitsForm || JSON.stringify(this.form) !== JSON.stringify(this.applied));
  /** Whether leaving would lose edits. Those that were applied are kept in the history, even if they failed. */
  readonly hasUnappliedEdits: boolean = $derived(this.isEdited && this.#submitted?.form !== JSON.stringify(this.form));

  constructor(cluster: () => ClusterView | undefined, isShown: () => boolean, initial?: Edit) {
    this.#cluster = cluster;
    this.name = untrack(cluster)?.name ?? "";
    if (initial?.form) this.form = initial.form;
    else if (initial) void this.setText(initial.text);

    // The plan depends on the cluster too, but not on the clock that ticks in its overview.
    const clusterState = $derived(JSON.stringify([cluster()?.status, cluster()?.nodes, cluster()?.nodePools, cluster()?.drift, cluster()?.following?.pending, app.overview?.endedOperations]));
    const isBusy = $derived(cluster()?.operation?.status === "running");
    this.review = new Query(
      () => [this.edit, clusterState, isShown()],
      async () => (this.edit && isShown() && !isBusy ? commands.reviewEdit(this.name, this.edit) : null),
      TYPING_DEBOUNCE_MS,
    );
    const ended = $derived(app.overview?.endedOperations);
    let keepsEdit = initial !== undefined;
    $effect(() => {
      void ended;
      void untrack(() => this.#load(keepsEdit));
      keepsEdit = false;
    });
    $effect(() => {
      const edit = this.edit;
      if (!edit?.form) return;
      this.#formOfText = null;
      void commands.specText(edit.form).then((text) => this.edit === edit && (this.text = text));
    });
  }

  /** The problems, for the view that was edited last: only the YAML has lines, and only the form has missing values. */
  get problems(): SortedProblems {
    const problems = this.review.data?.problems ?? [];
    return this.edit?.form ? sortProblems(this.edit.form, problems) : { invalid: problems, missing: [] };
  }

  /** Takes text from the YAML view, and updates the form from it if it can be read. */
  async setText(text: string): Promise<void> {
    this.text = text;
    this.#formOfText = JSON.stringify(this.form);
    const form = await commands.readSpec(text).catch(() => null);
    if (this.text !== text) return;
    this.fitsForm = form !== null;
    if (form) {
      this.form = form;
      this.#formOfText = JSON.stringify(form);
    }
  }

  /** Drops all edits. */
  discard(): void {
    this.#submitted = null;
    this.form = structuredClone(this.applied);
    this.#formOfText = null;
    this.fitsForm = true;
  }

  /** Starts applying the edit, under the plan with that id. */
  async apply(plan: string, allowDataLoss: boolean): Promise<void> {
    if (!this.edit) return;
    this.#submitted = { form: JSON.stringify(this.form), after: this.#cluster()?.operation?.id };
    try {
      await commands.applyEdit(this.name, this.edit, { plan, allowDataLoss, switchContext: false });
    } catch (error) {
      this.#submitted = null;
      throw error;
    }
  }

  /** Loads the cluster's spec and shows it, unless that would throw away edits that have not taken effect. */
  async #load(keepsEdit: boolean): Promise<void> {
    const applied = await commands.draftOfCluster(this.name).catch(() => null);
    const operation = this.#cluster()?.operation;
    const hasEnded = operation && operation.status !== "running" && operation.id !== this.#submitted?.after;
    // A change whose add-on failed has become the cluster's spec all the same.
    const operationSpec = hasEnded ? await commands.draftOfOperation(operation.id).catch(() => null) : null;
    const hasTakenEffect = hasEnded && (operation.status === "succeeded" || JSON.stringify(operationSpec) === JSON.stringify(applied));
    const isSubmitted = this.#submitted?.form === JSON.stringify(this.form);
    const follows = isSubmitted ? hasTakenEffect : !keepsEdit && !this.isEdited;
    if (JSON.stringify(applied) !== JSON.stringify(this.applied)) this.applied = applied;
    if (follows) this.discard();
  }
}
