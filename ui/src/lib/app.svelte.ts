// What every screen shares: the engine's overview, where the user is, and what they are being asked.

import { commands, events } from "./bindings";
import type { Access, Connection, Diagnosis, Draft, Edit, Error as Failure, GitOpsExport, Overview, Remedy, UnmanagedCluster, UiIntent } from "./bindings";
import { asFailure } from "./failure";
import { attempt, tell } from "./toasts.svelte";

export type Route =
  | { screen: "clusters" | "ready-pools" | "templates" | "connections" | "doctor" | "settings" }
  | { screen: "history"; open?: number }
  | { screen: "cluster"; name: string; edit?: Edit };

export type Question =
  | { about: "create"; draft: Draft; notes?: string[]; template?: string }
  | { about: "load"; name: string }
  | { about: "review"; name: string; remedy: Remedy }
  | { about: "handover"; name: string; handover: GitOpsExport }
  | { about: "delete"; name: string }
  | { about: "lifetime"; name: string }
  | { about: "ready-pool"; draft: Draft }
  | { about: "template"; draft: Draft; replacing: string | null }
  | { about: "connection"; editing: Connection | null }
  | { about: "adopt"; connection: string; stranger: UnmanagedCluster }
  | { about: "confirm"; verb: string; name: string; text: string; refusal?: string; act: () => Promise<unknown> }
  | { about: "unreadable"; failure: Failure }
  | { about: "contexts" }
  | { about: "palette" }
  | { about: "quit"; clusters: string[] };

class App {
  overview: Overview | null = $state.raw(null);
  /** Set when there can be no overview at all, as with a damaged database. */
  breakdown: Failure | null = $state.raw(null);
  access: Access | null = $state.raw(null);
  diagnosis: Diagnosis | null = $state.raw(null);
  /** The first is this computer’s own. */
  connections: Connection[] = $state.raw([]);
  /** The open dialogs, the topmost last. One that the tray asks for covers a form, and leaves its input alone. */
  questions: Question[] = $state.raw([]);
  /** The cluster whose editor holds changes that are not applied. */
  editedCluster: string | null = $state(null);
  #route: Route = $state.raw({ screen: "clusters" });
  #refreshes = 0;
  #accessRefreshes = 0;

  get route(): Route {
    return this.#route;
  }

  /** Asks first if leaving would throw changes away. */
  set route(route: Route) {
    if (this.editedCluster === null) {
      this.#route = route;
      return;
    }
    const act = async (): Promise<void> => void (this.#route = route);
    const name = `your changes to ${this.editedCluster}`;
    this.question = { about: "confirm", verb: "Discard", name, text: "They have not been applied.", refusal: "Keep editing", act };
  }

  get question(): Question | null {
    return this.questions.at(-1) ?? null;
  }

  /** Null closes the topmost dialog. */
  set question(question: Question | null) {
    this.questions = question ? [...this.questions.filter(({ about }) => about !== question.about), question] : this.questions.slice(0, -1);
  }

  /** Empty if the user wants none proposed. */
  get proposedTtl(): string {
    return this.access?.settings.find(({ name, value }) => name === "proposed-ttl" && value !== "none")?.value ?? "";
  }

  async connect(): Promise<void> {
    await Promise.all([
      events.onOverviewChanged(() => this.#refresh()),
      events.onAccessChanged(() => this.#refreshAccess()),
      events.onIntentQueued(() => this.#answerAll()),
    ]);
    await Promise.all([this.#refresh(), this.#refreshAccess(), this.refreshConnections()]);
    await this.#answerAll();
  }

  async diagnose(): Promise<void> {
    this.diagnosis = await commands.diagnose();
  }

  async refreshConnections(): Promise<void> {
    this.connections = await commands.connections().catch(() => []);
  }

  async newCluster(template: string | null = null, connection?: string): Promise<void> {
    await attempt(async () => {
      const draft = await commands.quickDraft(template);
      const chosen = { ...draft, connection: connection ?? draft.connection };
      this.question = { about: "create", draft: chosen, template: template ?? undefined };
    });
  }

  /** Without a remedy: the change that waits in its file, if one does, and else its drift. */
  review(name: string, remedy?: Remedy): void {
    const isWaiting = this.overview?.clusters.some((cluster) => cluster.name === name && cluster.following?.pending);
    this.question = { about: "review", name, remedy: remedy ?? (isWaiting ? "follow" : "restore") };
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

  async #refreshAccess(): Promise<void> {
    const turn = ++this.#accessRefreshes;
    // Only the database can fail here, and the overview tells of that.
    const access = await commands.access().catch(() => null);
    if (turn === this.#accessRefreshes) this.access = access;
  }

  async #answerAll(): Promise<void> {
    const all = await commands.takeIntents();
    all.forEach((intent) => this.#answer(intent));
    tell(all.flatMap((intent) => (intent.show === "notices" ? intent.notices : [])));
  }

  /** What is on show already stays, with whatever has been typed into it. */
  #answer(intent: UiIntent): void {
    const shown = this.route.screen === "cluster" ? this.route.name : null;
    if (intent.show === "cluster" && intent.name !== shown) this.route = { screen: "cluster", name: intent.name };
    else if (intent.show === "delete-question") this.question = { about: "delete", name: intent.name };
    else if (intent.show === "quit-question") this.question = { about: "quit", clusters: intent.clusters };
    else if (intent.show === "review") this.review(intent.name);
    else if (intent.show === "new-cluster" && this.questions.every(({ about }) => about !== "create")) void this.newCluster();
  }
}

export const app = new App();
