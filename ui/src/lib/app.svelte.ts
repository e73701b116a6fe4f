// What every screen shares: the engine's overview, where the user is, and what they are being asked.

import { commands, events } from "./bindings";
import type { Diagnosis, Draft, Edit, Error as Failure, Overview, Summons } from "./bindings";
import { asFailure } from "./failure";
import { attempt } from "./toasts.svelte";

export type Route =
  | { screen: "clusters" | "templates" | "doctor" }
  | { screen: "history"; open?: number }
  | { screen: "cluster"; name: string; edit?: Edit };

export type Question =
  | { about: "create"; draft: Draft }
  | { about: "delete"; name: string }
  | { about: "template"; draft: Draft; replacing: string | null }
  | { about: "unreadable"; failure: Failure }
  | { about: "quit"; clusters: string[] };

class App {
  overview: Overview | null = $state.raw(null);
  /** Set when there can be no overview at all, as with a damaged database. */
  breakdown: Failure | null = $state.raw(null);
  diagnosis: Diagnosis | null = $state.raw(null);
  route: Route = $state.raw({ screen: "clusters" });
  question: Question | null = $state.raw(null);
  #refreshes = 0;

  async connect(): Promise<void> {
    await events.overviewChanged.listen(() => this.#refresh());
    await events.summons.listen(({ payload }) => this.#answer(payload));
    await this.#refresh();
  }

  async diagnose(): Promise<void> {
    this.diagnosis = await commands.diagnose();
  }

  async newCluster(template: string | null = null): Promise<void> {
    await attempt(async () => {
      this.question = { about: "create", draft: await commands.newDraft(template) };
    });
  }

  async #refresh(): Promise<void> {
    const turn = ++this.#refreshes;
    try {
      const overview = await commands.overview();
      if (turn === this.#refreshes) [this.overview, this.breakdown] = [overview, null];
    } catch (error) {
      this.breakdown = asFailure(error);
    }
  }

  #answer(summons: Summons): void {
    if (summons.show === "cluster") this.route = { screen: "cluster", name: summons.name };
    else if (summons.show === "delete-question") this.question = { about: "delete", name: summons.name };
    else if (summons.show === "quit-question") this.question = { about: "quit", clusters: summons.clusters };
    else void this.newCluster();
  }
}

export const app = new App();
