import { commands, type Draft } from "../../lib/bindings";
import { attempt } from "../../state/toasts.svelte";

/**
 * Keeps a draft's pools those of its template, until the user edits them.
 * The engine may give a template different pools on different connections.
 */
export class TemplatePools {
  #origin: { template: string; pools: string } | null = $state.raw(null);

  constructor(draft: () => Draft) {
    $effect(() => {
      const origin = this.#origin;
      const { connection } = draft();
      if (!origin) return;
      void attempt(async () => {
        const pools = await commands.templatePools(origin.template, connection);
        const isCurrent = origin === this.#origin && connection === draft().connection;
        const isEdited = JSON.stringify(draft().nodePools) !== origin.pools;
        if (!isCurrent || isEdited || JSON.stringify(pools) === origin.pools) return;
        origin.pools = JSON.stringify(pools);
        draft().nodePools = pools;
      });
    });
  }

  /** Notes that the draft has just been made from the template. */
  follow(template: string | undefined, draft: Draft): void {
    this.#origin = template === undefined ? null : { template, pools: JSON.stringify(draft.nodePools) };
  }
}
