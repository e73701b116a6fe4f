// Holds what every screen shares: the latest state of the engine, where the user is, and the open dialogs.

import { commands, events } from "../lib/bindings";
import type { Access, Connection, Diagnosis, Error as ApiError, Overview, Remedy, Setting, UiIntent } from "../lib/bindings";
import { toApiError } from "../lib/errors";
import type { Dialog } from "./dialogs";
import type { Route } from "./routes";
import { attempt, showNotes } from "./toasts.svelte";

class App {
  overview: Overview | null = $state.raw(null);
  /** Why there can be no overview at all, as with a damaged database. */
  fatalError: ApiError | null = $state.raw(null);
  access: Access | null = $state.raw(null);
  diagnosis: Diagnosis | null = $state.raw(null);
  /** All connections, of which the first is this computer’s own. */
  connections: Connection[] = $state.raw([]);
  /** The open dialogs, with the topmost last. One that the tray asks for covers a form, and leaves its input alone. */
  dialogs: Dialog[] = $state.raw([]);
  /** The cluster whose editor holds changes that are not applied. */
  editedCluster: string | null = $state(null);
  #route: Route = $state.raw({ screen: "clusters" });
  // Requests are numbered, so that a slow response never replaces a newer one.
  #lastOverviewRequest = 0;
  #lastAccessRequest = 0;

  get route(): Route {
    return this.#route;
  }

  get topDialog(): Dialog | null {
    return this.dialogs.at(-1) ?? null;
  }

  /** The name of this computer’s own connection, which the engine lists first. It is empty until the connections are known. */
  get localConnection(): string {
    return this.connections[0]?.name ?? "";
  }

  /** The lifetime that forms propose for a new cluster. It is empty if the user wants none proposed. */
  get proposedTtl(): string {
    return this.access?.settings.find(({ name, value }) => name === "proposed-ttl" && value !== "none")?.value ?? "";
  }

  /** Returns one of the user's settings, once they are known. */
  setting(name: string): Setting | undefined {
    return this.access?.settings.find((setting) => setting.name === name);
  }

  /** Returns whether a service runs the clusters of the connection that a spec names. An unknown one is assumed to. */
  isManaged(connection: string): boolean {
    if (connection === "") return false;
    return this.connections.find(({ name }) => name === connection)?.isManaged ?? true;
  }

  /** Goes to another screen. It asks first if leaving would throw changes away. */
  navigate(route: Route): void {
    if (this.editedCluster === null) {
      this.#route = route;
      return;
    }
    this.openDialog({
      kind: "confirm",
      verb: "Discard",
      name: `your changes to ${this.editedCluster}`,
      text: "They have not been applied.",
      cancelLabel: "Keep editing",
      onconfirm: async () => {
        this.#route = route;
      },
    });
  }

  /** Opens a dialog above the others, in place of any other of its kind. */
  openDialog(dialog: Dialog): void {
    this.dialogs = [...this.dialogs.filter(({ kind }) => kind !== dialog.kind), dialog];
  }

  /** Closes the topmost dialog. */
  closeDialog(): void {
    this.dialogs = this.dialogs.slice(0, -1);
  }

  /** Closes a dialog whose work has taken so long that another may cover it by now. */
  closeDialogOf(kind: Dialog["kind"]): void {
    this.dialogs = this.dialogs.filter((dialog) => dialog.kind !== kind);
  }

  /** Loads the state, and keeps it up to date from then on. */
  async connect(): Promise<void> {
    await Promise.all([
      events.onOverviewChanged(() => this.#refreshOverview()),
      events.onAccessChanged(() => this.#refreshAccess()),
      events.onIntentQueued(() => this.#handleIntents()),
    ]);
    await Promise.all([this.#refreshOverview(), this.#refreshAccess(), this.refreshConnections()]);
    await this.#handleIntents();
  }

  async diagnose(): Promise<void> {
    this.diagnosis = await commands.diagnose();
  }

  async refreshConnections(): Promise<void> {
    this.connections = await commands.connections().catch(() => []);
  }

  /** Opens the form for a new cluster. */
  async newCluster(template: string | null = null, connection?: string): Promise<void> {
    await attempt(async () => {
      const draft = await commands.quickDraft(template);
      const chosen = { ...draft, connection: connection ?? draft.connection };
      this.openDialog({ kind: "create", draft: chosen, template: template ?? undefined });
    });
  }

  /** Shows the plan for a remedy. Without one, it shows the change that waits on the cluster’s hub or in its file, or else its drift. */
  review(name: string, remedy?: Remedy): void {
    const cluster = this.overview?.clusters.find((cluster) => cluster.name === name);
    const waiting = cluster?.pending ? "approve" : cluster?.following?.pending ? "follow" : null;
    this.openDialog({ kind: "review", name, remedy: remedy ?? waiting ?? "restore" });
  }

  async #refreshOverview(): Promise<void> {
    const request = ++this.#lastOverviewRequest;
    try {
      const overview = await commands.overview();
      if (request !== this.#lastOverviewRequest) return;
      this.overview = overview;
      this.fatalError = null;
    } catch (error) {
      this.fatalError = toApiError(error);
    }
  }

  async #refreshAccess(): Promise<void> {
    const request = ++this.#lastAccessRequest;
    // Only the database can fail here, and the overview reports that.
    const access = await commands.access().catch(() => null);
    if (request === this.#lastAccessRequest) this.access = access;
  }

  /** Shows what the tray or the system has asked for. A screen or a form that is shown already stays, with its input. */
  async #handleIntents(): Promise<void> {
    const notices: string[] = [];
    for (const intent of await commands.takeIntents()) {
      if (intent.show === "notices") notices.push(...intent.notices);
      else this.#handleIntent(intent);
    }
    showNotes(notices);
  }

  #handleIntent(intent: UiIntent): void {
    switch (intent.show) {
      case "cluster":
        if (this.route.screen !== "cluster" || this.route.name !== intent.name) this.navigate({ screen: "cluster", name: intent.name });
        break;
      case "delete-question":
        this.openDialog({ kind: "delete", name: intent.name });
        break;
      case "quit-question":
        this.openDialog({ kind: "quit", clusters: intent.clusters });
        break;
      case "review":
        this.review(intent.name);
        break;
      case "create-question":
        if (this.dialogs.every(({ kind }) => kind !== "create")) this.openDialog({ kind: "create", draft: intent.draft });
        break;
      case "new-cluster":
        if (this.dialogs.every(({ kind }) => kind !== "create")) void this.newCluster();
        break;
    }
  }
}

export const app = new App();
