// This file is generated from the commands of the crate skerry-api. Do not edit it.

import { call, listen } from "./transport";

export const commands = {
	/** Returns the user's contexts, exports and settings, or nothing until they have been read for the first time. */
	access: () => call<Access | null>("access"),
	/** Returns the tools to which a cluster can be exported, and whether each is installed. */
	tools: () => call<ToolOffer[]>("tools"),
	/** Returns a shell, and the line that points it at the cluster. It is the user's own unless another is named. */
	shellLine: (name: string, shell: Shell | null) => call<[Shell, string]>("shell_line", { name, shell }),
	/** Merges the cluster into the user's kubeconfig. */
	merge: (name: string, switchContext: boolean) => call<Exported>("merge", { name, switchContext }),
	/** Makes the context the current one, and returns what to tell the user. */
	switchContext: (context: string) => call<string>("switch_context", { context }),
	/** Gives the cluster to a tool, and returns what to tell the user. It asks for a folder if the tool needs one. */
	exportTo: (name: string, tool: Tool) => call<string[]>("export_to", { name, tool }),
	/** Returns the steps that the user has to take to use the cluster with the tool. */
	guide: (name: string, tool: Tool) => call<Guide>("guide", { name, tool }),
	/** Undoes the selected exports of the cluster, and returns what to tell the user. */
	withdraw: (name: string, selection: Selection) => call<string[]>("withdraw", { name, selection }),
	/** Puts the cluster's kubeconfig, its path, or a shell line that selects it on the clipboard. */
	copyKubeconfig: (name: string, part: KubeconfigPart) => call<null>("copy_kubeconfig", { name, part }),
	/** Asks where to save a copy of the cluster's kubeconfig. Returns the path, or nothing if the user cancelled. */
	saveKubeconfig: (name: string) => call<string | null>("save_kubeconfig", { name }),
	/** Shows the cluster's kubeconfig in the file manager. */
	revealKubeconfig: (name: string) => call<null>("reveal_kubeconfig", { name }),
	/** Returns how long the cluster's credentials are valid, or nothing if they need no renewal. */
	validity: (name: string) => call<Validity | null>("validity", { name }),
	/** Gets new credentials for the cluster, and puts them in its kubeconfig and its exports. */
	renew: (name: string) => call<null>("renew", { name }),
	/** Sets whether tools renew the credentials themselves by running `skerry`. Returns what to tell the user. */
	setSelfRenewal: (name: string, isOn: boolean) => call<string[]>("set_self_renewal", { name, isOn }),
	/** Returns the health of the cluster's add-ons, and the names of its generated secrets. */
	addons: (name: string) => call<Addons>("addons", { name }),
	/** Returns the value of a generated secret. The page calls this only when the user asks to see it. */
	revealSecret: (name: string, addon: string, key: string) => call<string>("reveal_secret", { name, addon, key }),
	/** Returns the ready-made add-ons that a user can choose from. */
	catalogue: () => call<CatalogueEntry[]>("catalogue"),
	/** Returns the add-ons of a catalogue entry, filled in with the answers to its questions. */
	fromCatalogue: (id: string, answers: { [key in string]: string }) => call<AddonDraft[]>("from_catalogue", { id, answers }),
	/** Asks for a folder, and returns what handing the add-ons over would write there, or nothing if the user cancelled. */
	planHandover: (name: string) => call<GitOpsExport | null>("plan_handover", { name }),
	/** Writes the add-ons into the folder that the user chose last, and returns what to tell the user. */
	handOver: (name: string, options: GitOpsExportOptions) => call<string[]>("hand_over", { name, options }),
	/** Returns the latest list of clusters, or nothing until they have been listed for the first time. */
	overview: () => call<Overview | null>("overview"),
	/** Returns what the draft's connection offers, from which the form is drawn. */
	capabilities: (draft: Draft) => call<Capabilities>("capabilities", { draft }),
	/** Returns the plan for creating a cluster or a ready pool from the draft, or the reasons why there is none. */
	reviewCreate: (draft: Draft) => call<Review>("review_create", { draft }),
	/** Starts creating a cluster. `plan` is the id of the plan that the user saw, if they waited for one. */
	createCluster: (draft: Draft, plan: string | null, switchContext: boolean) => call<null>("create_cluster", { draft, plan, switchContext }),
	/** Returns the plan for deleting the cluster. `forget` allows dropping the record of one that cannot be reached. */
	planDelete: (name: string, forget: boolean) => call<Plan>("plan_delete", { name, forget }),
	/** Starts deleting the cluster. `plan` is the id of the plan that the user saw, so that another cluster that has taken the name since is safe. */
	deleteCluster: (name: string, forget: boolean, plan: string) => call<null>("delete_cluster", { name, forget, plan }),
	/** Begins to start or to stop the cluster. */
	setRunning: (name: string, running: boolean) => call<null>("set_running", { name, running }),
	/** Changes the cluster's lifetime, and returns when it now expires, or nothing if it is kept. */
	extend: (name: string, extension: Extension) => call<string | null>("extend", { name, extension }),
	/** Returns how much processor time and memory each of the cluster's nodes uses now. */
	usage: (name: string) => call<NodeUsage[]>("usage", { name }),
	/** Asks the operation that is running on the cluster to stop, and returns its id. */
	cancel: (name: string) => call<number>("cancel", { name }),
	/** Returns all connections. The first is this computer's own Docker. */
	connections: () => call<Connection[]>("connections"),
	/** Checks whether this computer can run a typical cluster. It also works when the engine could not be opened. */
	diagnose: () => call<Diagnosis>("diagnose"),
	/** Returns the services to which a connection can be added, with the settings that each needs. */
	providers: () => call<ProviderOffer[]>("providers"),
	/** Tests the connection, and saves it if its service accepts the credentials. */
	addConnection: (draft: ConnectionDraft) => call<Connection>("add_connection", { draft }),
	/** Checks that the connection answers, and returns what to tell the user. */
	testConnection: (name: string) => call<string>("test_connection", { name }),
	/** Removes the connection and its secret, and returns a warning if there is one. */
	removeConnection: (name: string) => call<string | null>("remove_connection", { name }),
	/** Returns the clusters in the connection's account that Skerry does not manage. */
	unmanagedClusters: (connection: string) => call<UnmanagedCluster[]>("strangers", { connection }),
	/** Starts managing the cluster that the service knows by `handle`, under the given name. */
	adopt: (connection: string, handle: string, name: string) => call<null>("adopt", { connection, handle, name }),
	/** Stops managing the cluster, which keeps running. */
	disown: (name: string) => call<null>("disown", { name }),
	/** Asks where to save the cluster as Terraform. Returns the path, or nothing if the user cancelled. */
	saveTerraform: (name: string) => call<string | null>("save_terraform", { name }),
	/** Gives one of the user's settings a new value. */
	changeSetting: (name: string, value: string) => call<null>("change_setting", { name, value }),
	/** Puts the text on the clipboard. */
	copyText: (text: string) => call<null>("copy_text", { text }),
	/** Asks for a file or a folder to name in a spec, such as a mount. Returns nothing if the user cancelled. */
	choosePath: (isFolder: boolean) => call<string | null>("choose_path", { isFolder }),
	/** Opens a published port in the browser. Any URL that no cluster has as a link now is refused. */
	openLink: (url: string) => call<null>("follow_link", { url }),
	/** Returns what the tray or the system has asked the page to show since the last call. */
	takeIntents: () => call<UiIntent[]>("take_summonses"),
	/** Hides the window in the tray, or asks to quit if the desktop has no tray. */
	closeWindow: () => call<null>("close_window"),
	/** Quits, or asks first if this process is changing a cluster. */
	quit: () => call<null>("quit"),
	/** Quits as soon as this process has finished or cancelled its operations. */
	quitWhenIdle: (cancelWork: boolean) => call<null>("quit_when_idle", { cancelWork }),
	/** Keeps the app open after all, although it is waiting to quit. */
	stay: () => call<null>("stay"),
	/** Returns the plan for the remedy, or the reasons why there is none. */
	reviewRemedy: (name: string, remedy: Remedy) => call<Review>("review_remedy", { name, remedy }),
	/** Starts the remedy, if the approval covers its plan. */
	applyRemedy: (name: string, remedy: Remedy, approval: Approval) => call<null>("apply_remedy", { name, remedy, approval }),
	/** Asks for a spec file, and has the cluster follow it. */
	follow: (name: string) => call<null>("follow", { name }),
	/** Has the cluster stop following its spec file. */
	unfollow: (name: string) => call<null>("unfollow", { name }),
	/** Sets whether harmless changes in the followed file are applied without asking. */
	setAutoApply: (name: string, state: AutoApply) => call<null>("set_auto_apply", { name, state }),
	/** Returns the cluster's own spec, for editing. */
	draftOfCluster: (name: string) => call<Draft>("draft_of_cluster", { name }),
	/** Writes the form's draft as YAML. */
	specText: (draft: Draft) => call<string>("spec_text", { draft }),
	/** Reads YAML into a draft for the form. It fails if the text holds anything that the form would drop. */
	readSpec: (text: string) => call<Draft>("read_spec", { text }),
	/** Returns the plan for applying the edit to the cluster, or the reasons why there is none. */
	reviewEdit: (name: string, edit: Edit) => call<Review>("review_edit", { name, edit }),
	/** Starts applying the edit to the cluster, if the approval covers its plan. */
	applyEdit: (name: string, edit: Edit, approval: Approval) => call<null>("apply_edit", { name, edit, approval }),
	/** Asks for a spec file, and returns its text, or nothing if the user cancelled. A kind config, or a spec with relative paths, is rewritten, since the editor does not know the file's folder. */
	openSpec: () => call<OpenedSpec | null>("open_spec"),
	/** Asks where to save the text as a spec file. Returns the path, or nothing if the user cancelled. */
	saveSpec: (name: string, text: string) => call<string | null>("save_spec", { name, text }),
	/** Returns the operations that match the query, with the newest first. */
	history: (query: HistoryQuery) => call<Operation[]>("history", { query }),
	/** Returns the logs that were kept with the operation. */
	logs: (operation: number) => call<LogEntry[]>("logs", { operation }),
	/** Returns the spec that the operation was given, so that it can be edited or tried again. */
	draftOfOperation: (id: number) => call<Draft>("draft_of_operation", { id }),
	/** Stops showing a failed operation in the list of clusters. It stays in the history. */
	dismiss: (operation: number) => call<null>("dismiss", { operation }),
	/** Asks where to save the cluster's log bundle, and writes it. Returns what to tell the user, which is nothing if they cancelled. */
	saveLogs: (name: string) => call<string[]>("save_logs", { name }),
	/** Returns the names of the images in this computer's Docker. */
	localImages: () => call<string[]>("local_images"),
	/** Starts loading the images into the cluster. Returns false if every node has them already. */
	loadImages: (name: string, images: string[]) => call<boolean>("load_images", { name, images }),
	/** Asks for an image archive, and starts loading it into the cluster. Returns false if every node has its images already, and nothing if the user cancelled. */
	loadArchive: (name: string) => call<boolean | null>("load_archive", { name }),
	/** Returns the local registries that Skerry has started. */
	registries: () => call<Registry[]>("registries"),
	/** Deletes the local registry on that port, with the images in it. */
	deleteRegistry: (port: number) => call<null>("delete_registry", { port }),
	/** Returns the ready pool's spec, for editing. */
	draftOfReadyPool: (name: string) => call<Draft>("draft_of_ready_pool", { name }),
	/** Creates or changes a ready pool. `plan` is the id of the plan that the user saw. */
	saveReadyPool: (draft: Draft, plan: string) => call<null>("save_ready_pool", { draft, plan }),
	/** Deletes the ready pool. The keeper then deletes its unclaimed clusters. */
	deleteReadyPool: (name: string) => call<null>("delete_ready_pool", { name }),
	/** Returns how many bytes of memory the pool's unclaimed clusters use. */
	memoryHeld: (pool: string) => call<number>("memory_held", { pool }),
	/** Takes a cluster out of the pool for the user, and waits for one if none is ready. */
	claim: (pool: string) => call<Claimed>("claim", { pool }),
	/** Returns the draft with which the form for a new cluster starts, from the template if one is named. */
	quickDraft: (template: string | null) => call<Draft>("quick_draft", { template }),
	/** Returns the node pools that the template has on that connection. */
	templatePools: (template: string, connection: string) => call<PoolDraft[]>("template_pools", { template, connection }),
	/** Fails with the problems that would keep the draft from being saved as a template. */
	checkTemplate: (draft: Draft, replacing: string | null) => call<null>("check_template", { draft, replacing }),
	/** Saves the draft as a template, in place of the one named by `replacing`, if any. */
	saveTemplate: (draft: Draft, replacing: string | null) => call<null>("save_template", { draft, replacing }),
	/** Deletes the template. Clusters that were made from it stay as they are. */
	deleteTemplate: (name: string) => call<null>("delete_template", { name }),
};

export const events = {
	onOverviewChanged: (handler: () => void) => listen("overview-changed", handler),
	onAccessChanged: (handler: () => void) => listen("access-changed", handler),
	onIntentQueued: (handler: () => void) => listen("summoned", handler),
};

/** The key of each field below a pool in a spec file. */
export const POOL_FIELD_KEYS = {
  "cores": "cores",
  "count": "count",
  "labels": "labels",
  "machineType": "machineType",
  "maxCount": "aks.maxCount",
  "maxNodes": "maxCount",
  "memory": "memory",
  "minCount": "aks.minCount",
  "minNodes": "minCount",
  "mode": "aks.mode",
  "storage": "storage",
  "storageType": "storageType",
  "taints": "taints"
};

/** The defaults and the choices of the Docker options. */
export const DOCKER_OPTIONS = {
  "apiAddress": "127.0.0.1",
  "bootstraps": [
    "fast",
    "kubeadm"
  ],
  "cnis": [
    "default",
    "none"
  ],
  "kubeProxyModes": [
    "iptables",
    "ipvs",
    "nftables",
    "none"
  ],
  "podSubnet": "10.244.0.0/16",
  "registryPort": "5001",
  "serviceSubnet": "10.96.0.0/16"
};
export type Ability = "load-images" | "check-drift" | "save-logs" | "set-lifetime" | "start" | "stop" | "save-terraform" | "disown" | "cancel" | "delete";

export type Access = {
	/**  The user's kubeconfig, in order of precedence. */
	files: string[],
	currentContext: string | null,
	/**  The cluster that the current context stands for. */
	currentCluster: string | null,
	contexts: Context[],
	/**  Why one of the files cannot be read. */
	trouble: Error | null,
	exports: ExportView[],
	settings: Setting[],
};

export type AccountSetting = {
	key: string,
	label: string,
	/**  What leaving it out means. Absent if it is required. */
	default: string | null,
	isSecret: boolean,
};

export type Action = {
	summary: string,
	details: string[],
	impact: Impact,
	change: Change,
	/**  For an add-on. */
	objects: ObjectDiff[],
};

export type Addon = {
	name: string,
	dependsOn: string[],
	/**  Installed, and then neither changed nor removed. */
	once: boolean,
	/**  For its installation, until it is healthy. */
	timeout: string | null,
	/**  For objects that state none. */
	namespace: string | null,
} & Content;

/**  Only the fields of its `kind` are read. */
export type AddonDraft = {
	name: string,
	kind: string,
	dependsOn: string[],
	once: string,
	timeout: string,
	namespace: string,
	manifests: string[],
	kustomize: string,
	chart: string,
	repo: string,
	version: string,
	release: string,
	valuesFiles: string[],
	/**  As YAML. */
	values: string,
	secretName: string,
	generate: string[],
	compose: string[],
};

export type AddonState = "healthy" | "installing" | 
/**  Not installed yet. */
"pending" | 
/**  Something that it depends on has failed. */
"blocked" | "failed" | 
/**  It was healthy once. */
"degraded" | 
/**  The cluster does not answer. */
"unknown";

export type AddonView = {
	name: string,
	kind: string,
	dependsOn: string[],
	once: boolean,
	/**  The length of the longest chain of dependencies before it. */
	layer: number,
	state: AddonState,
	detail: string | null,
	failure: Error | null,
	objectCount: number,
};

export type Addons = {
	addons: AddonView[],
	/**  Without their values. */
	secrets: GeneratedKey[],
};

export type AksOptions = {
	location: string | null,
	resourceGroup: string | null,
};

export type AksPoolOptions = {
	mode: string | null,
	minCount: number | null,
	maxCount: number | null,
};

/**  What the user has agreed to. */
export type Approval = {
	/**  The id of the plan that they saw. Absent: whatever the plan is now. */
	plan: string | null,
	allowDataLoss: boolean,
	/**  Once the cluster is ready, merge it into their kubeconfig and make it the current context. */
	switchContext: boolean,
};

export type AutoApply = "off" | "on" | "paused";

/**  In the units of `PoolField::amount`. */
export type Bounds = {
	least: number,
	most: number,
	step: number,
	/**  Such as `2Gi to 192Gi`. */
	text: string,
};

export type Capabilities = {
	place: ProviderIdentity,
	/**  Newest first. */
	releases: ReleaseOffer[],
	/**  What a spec with neither release nor image gets. */
	defaultRelease: string | null,
	/**  Node images that need no download. */
	images: ImageOffer[],
	/**  Any other field is refused. */
	fields: Offer<Field>[],
	poolFields: Offer<PoolField>[],
	/**  Whether it takes ports, mounts and the other options under `docker`. */
	hasDockerOptions: boolean,
	maxPools: number | null,
	/**  Absent on a managed service. */
	host: Host | null,
};

export type CatalogueEntry = {
	id: string,
	title: string,
	summary: string,
	questions?: Question[],
};

/**  What a provider is asked to do. */
export type Change = { type: "create" } | { type: "delete" } | 
/**  Drops the record of a cluster that cannot be reached. The provider has no part in it. */
{ type: "forget" } | { type: "stop" } | { type: "start"; nodes: string[] } | { type: "repair"; nodes: string[] } | 
/**  To the spec's release or image. */
{ type: "upgrade" } | { type: "add-nodes"; pool: string; count: number } | { type: "remove-nodes"; pool: string; nodes: string[] } | { type: "resize"; pool: string } | 
/**  Sets the pool's labels and taints. */
{ type: "mark"; pool: string } | { type: "mark-control-plane" } | 
/**  Gives nodes new containers on their old volumes, for other mounts or files. */
{ type: "rebuild"; nodes: string[] } | 
/**  Opens the spec's ports on the host, and closes any others. */
{ type: "publish" } | { type: "connect-registry" } | 
/**  Copies the engine's images, and those in archives, into the nodes. */
{ type: "load"; images: string[]; archives: string[] } | 
/**  Sets the pool's mode and the bounds of its autoscaler. */
{ type: "configure-pool"; pool: string } | 
/**  Sets a managed cluster's labels and options. */
{ type: "configure"; 
/**  The keys of the labels that the spec no longer has. */
dropped: string[] } | 
/**  Waits for what a service is doing already. */
{ type: "settle" } | 
/**  Labels a cluster of the account as this home's. */
{ type: "adopt"; handle: string } | 
/**  Takes those labels off, and drops the record. */
{ type: "disown" } | 
/**  Stores a ready pool, for the keeper to fill. */
{ type: "restock" } | 
/**  Installs an add-on, or brings it to the spec. The provider has no part in this or the next. */
{ type: "addon"; name: string } | { type: "remove-addon"; name: string } | 
/**  Only the stored spec changes. */
{ type: "record" };

export type Chart = {
	chart: string,
	repo: string | null,
	version: string | null,
	/**  Absent: the add-on's name. */
	release: string | null,
	valuesFiles: string[],
	/**  They take precedence over the files'. */
	values: { [key in string]: null },
};

export type Choice = {
	value: string,
	meaning: string,
};

export type Claimed = {
	name: string,
	/**  The path of its own file. */
	kubeconfig: string,
	expiresAt: string | null,
	notices: string[],
};

export type ClusterView = {
	name: string,
	status: Status,
	/**  Why the status is not a healthy one, or else why the last operation failed. */
	trouble: Error | null,
	id: string,
	connection: string,
	runsOn: string,
	release: string | null,
	version: string | null,
	image: string | null,
	labels: { [key in string]: string },
	nodePools: NodePool[],
	/**  How many nodes it should have, with the control plane unless a service runs that. */
	nodeCount: number,
	readyNodes: number,
	/**  A managed service tells of pools only. */
	nodes: Node[],
	links: Link[],
	/**  The other tool that made it, if one did. Such a cluster has no spec. */
	madeBy: string | null,
	isManaged: boolean,
	/**  What is paid for, if anything is. */
	billing: string | null,
	/**  Present while its connection does not answer. */
	lastKnown: LastKnown | null,
	/**  What can be done to it now. */
	can: Ability[],
	canStop: boolean,
	hasTerraform: boolean,
	context: string,
	/**  The path of its own kubeconfig. */
	kubeconfig: string | null,
	createdAt: string | null,
	/**  Absent if it is kept. */
	expiresAt: string | null,
	/**  From when the lifetime was last set until it expires. */
	lifetimeSeconds: number | null,
	claimedFrom: string | null,
	/**  Whether it goes when its `skerry run` ends. */
	isOfRun: boolean,
	/**  The summaries of the actions that would bring it back to its spec, as of the last check. */
	drift: string[],
	following: Following | null,
	/**  The running operation, or else the last one. */
	operation: Operation | null,
};

/**  What went wrong, for programs. Messages are for people and may change; codes do not. */
export type Code = "invalid" | "not-found" | "busy" | "needs-approval" | "stale-plan" | "blocked" | "engine-unavailable" | "engine-unsupported" | "host-unfit" | "image-unavailable" | "provider" | "timeout" | "cancelled" | "interrupted" | "storage" | 
/**  A file of the user's cannot be changed safely, and was left as it is. */
"file-refused" | 
/**  A service does not accept the credentials, or they lack a right. */
"denied" | 
/**  It is not known whether a service got a request, and sending it again could cost money. */
"unconfirmed" | 
/**  A newer Skerry has stored a code that this one lacks. */
"unknown";

export type Connection = {
	name: string,
	provider: string,
	title: string,
	/**  Without the secret. */
	settings: { [key in string]: string },
	/**  Where its credentials are. */
	source: string,
	isSaved: boolean,
	isManaged: boolean,
	/**  Why it cannot be used as it is set up. */
	trouble: Error | null,
};

/**  Not `Debug`, since it holds a secret. */
export type ConnectionDraft = {
	name: string,
	provider: string,
	settings: { [key in string]: string },
	/**  Whether it changes the connection of that name, of which it keeps whatever it does not state. */
	replaces: boolean,
};

export type Content = 
/**  Files, folders and URLs. */
({ manifests: string[] }) & { helm?: never; kustomize?: never; secret?: never } | ({ kustomize: string }) & { helm?: never; manifests?: never; secret?: never } | ({ helm: Chart }) & { kustomize?: never; manifests?: never; secret?: never } | ({ secret: Secret }) & { helm?: never; kustomize?: never; manifests?: never };

export type Context = {
	name: string,
	/**  The cluster of this Skerry home that it stands for. */
	cluster: string | null,
	/**  Why it cannot work. */
	flaw: string | null,
};

export type Diagnosis = {
	/**  Such as `Docker 28.2`. Absent when nothing answers. */
	engine: string | null,
	memory: MemoryUse | null,
	findings: Finding[],
};

export type DockerDraft = {
	images: string[],
	ports: string[],
	loadBalancers: string,
	mounts: string[],
	registry: string,
	registryImage: string,
	mirrors: string[],
	certificates: string[],
	network: string,
	apiAddress: string,
	apiPort: string,
	podSubnet: string,
	serviceSubnet: string,
	dnsSearch: string[],
	cni: string,
	kubeProxy: string,
	bootstrap: string,
	featureGates: string[],
	runtimeConfig: string[],
	kubeadmPatches: string[],
	containerdPatches: string[],
	controlPlane: NodeDraft,
};

export type DockerOptions = {
	image?: string | null,
	/**  Loaded into every node. */
	images?: string[],
	ports?: string[],
	loadBalancers?: boolean,
	mounts?: string[],
	/**  The local registry's port on loopback. */
	registry?: number | null,
	registryImage?: string | null,
	/**  From a registry's host to its mirror's URL. */
	mirrors?: { [key in string]: string },
	/**  The paths of CA certificates. */
	certificates?: string[],
	network?: string | null,
	apiAddress?: string | null,
	apiPort?: number | null,
	podSubnet?: string | null,
	serviceSubnet?: string | null,
	dnsSearch?: string[],
	cni?: string | null,
	kubeProxy?: string | null,
	bootstrap?: string | null,
	featureGates?: { [key in string]: boolean },
	runtimeConfig?: { [key in string]: string },
	kubeadmPatches?: string[],
	containerdPatches?: string[],
	controlPlane?: NodeOptions,
};

/**  An empty text stands for a field that was left out. */
export type Draft = {
	name: string,
	labels: string[],
	connection: string,
	release: string,
	ttl: string,
	image: string,
	createTimeout: string,
	updateTimeout: string,
	deleteTimeout: string,
	drainTimeout: string,
	clusterCidr: string,
	surgeNode: string,
	location: string,
	resourceGroup: string,
	docker: DockerDraft,
	nodePools: PoolDraft[],
	addons: AddonDraft[],
	/**  Present if this is a ready pool, whose members get the rest. */
	stock: ReadyPoolDraft | null,
};

/**  The edited spec, in the view that the user changed last. */
export type Edit = ({ form: Draft }) & { text?: never } | ({ text: string }) & { form?: never };

export type Effect = "add" | "change" | "remove";

export type Error = {
	code: Code,
	message: string,
	remedy: string | null,
	/**  Every fault in the input, when the code is `invalid`. */
	problems: Problem[],
	/**  The log lines that best explain the failure. */
	log: string[],
	/**  Whether the same spec may succeed with `docker.bootstrap: kubeadm`. */
	offersKubeadm?: boolean,
};

export type ExportState = "active" | 
/**  Someone took it out of the file. */
"removed" | "unreadable" | 
/**  Its cluster is gone. */
"left-behind";

export type ExportView = {
	cluster: string,
	tool: Tool,
	title: string,
	/**  A kubeconfig, or a project's folder. */
	path: string,
	state: ExportState,
	trouble: Error | null,
};

export type Exported = {
	/**  The file that was written. */
	path: string,
	context: string,
	/**  What was done, and what is left to the user. */
	notes: string[],
};

export type Extension = 
/**  Adds to the time that is left. */
({ by: string }) & { "from-now"?: never } | 
/**  Also for a cluster that is kept. */
({ "from-now": string }) & { by?: never } | "forever";

/**  Serialised as its key in a draft. */
export type Field = "image" | "createTimeout" | "updateTimeout" | "deleteTimeout" | "drainTimeout" | "clusterCidr" | "location" | "resourceGroup" | "surgeNode";

export type FileChange = {
	file: string,
	diff: string,
};

export type Finding = {
	check: string,
	level: Level,
	message: string,
	remedy: string | null,
};

export type Following = {
	path: string,
	autoApply: AutoApply,
	pending: Pending | null,
	/**  Why the file, or one that it names, changes nothing as it is. */
	trouble: Error | null,
};

export type GeneratedKey = {
	addon: string,
	key: string,
};

export type GitOpsExport = {
	/**  Changes whenever the changes do. */
	id: string,
	folder: string,
	changes: FileChange[],
	notes: string[],
	isInRepository: boolean,
};

export type GitOpsExportOptions = {
	/**  The id that the user saw. Absent: whatever it is now. */
	approved: string | null,
	commit: boolean,
	push: boolean,
	message: string | null,
};

export type GridscaleOptions = {
	clusterCidr: string | null,
	/**  Whether an upgrade adds a spare node. Absent: on for a new cluster, and as it is on one that exists. */
	surgeNode?: boolean | null,
};

export type Guide = {
	steps: Snippet[],
};

export type HistoryQuery = {
	cluster: string | null,
	/**  Words that must all occur in the name, kind, status, actions, notices or error. */
	search: string,
	limit: number,
};

/**  The one machine on which all nodes run. */
export type Host = {
	/**  What the nodes have to share, and the size of one that states none. */
	size: NodeSize,
	/**  The control plane counts as one. */
	maxNodes: number,
};

export type ImageOffer = {
	reference: string,
	release: string,
};

export type Impact = "in-place" | 
/**  Pods restart. */
"disruptive" | 
/**  Data is lost. */
"destructive";

/**  What to copy of a cluster's own kubeconfig. */
export type KubeconfigPart = "content" | "path" | 
/**  A shell line that sets `KUBECONFIG`. */
"command";

export type LastKnown = {
	status: Status,
	seenAt: string,
};

export type Level = "ok" | "warning" | "error";

/**  A way from this computer into a cluster. */
export type Link = {
	/**  Such as `http://127.0.0.1:8080` or `udp://127.0.0.1:53`. */
	url: string,
	/**  Where it leads, in words. */
	target: string,
};

export type LogEntry = {
	source: string,
	text: string,
};

export type Member = {
	name: string,
	state: MemberState,
	/**  What builds or removes it now. */
	operation: Operation | null,
};

export type MemberState = "ready" | "building" | 
/**  Made from an earlier spec. It is never handed over. */
"stale" | "leaving" | "claimed";

export type MemoryUse = {
	usedBytes: number,
	totalBytes: number,
};

export type Node = {
	name: string,
	/**  Absent on the control plane. */
	pool: string | null,
	state: NodeState,
	address: string | null,
};

export type NodeDraft = {
	labels: string[],
	ports: string[],
	mounts: string[],
	kubeadmPatches: string[],
};

/**  For one pool, or for the control plane. */
export type NodeOptions = {
	/**  Only the control plane's: a pool has its labels beside its size. */
	labels?: { [key in string]: string },
	ports?: string[],
	mounts?: string[],
	kubeadmPatches?: string[],
};

export type NodePool = {
	name: string,
	count: number,
	/**  With `max_count`, leaves the count to an autoscaler. */
	minCount?: number | null,
	maxCount?: number | null,
	/**  Absent: whatever the host has, or what the service chooses. */
	cores: number | null,
	memory: string | null,
	storage: string | null,
	storageType: string | null,
	machineType: string | null,
	labels: { [key in string]: string },
	taints: string[],
	aks?: AksPoolOptions,
	docker?: NodeOptions,
};

/**  The processor cores and memory of one node. */
export type NodeSize = {
	cores: number,
	memory: string,
};

export type NodeState = "ready" | "not-ready" | 
/**  It lacks nothing but the pod network that the user is to install. */
"no-network" | "stopped" | 
/**  Its machine is gone, though its data may remain. */
"missing";

/**  What a running node uses now, and may use. */
export type NodeUsage = {
	name: string,
	millicores: number,
	millicoresLimit: number,
	/**  Without the file cache. */
	memoryBytes: number,
	memoryBytesLimit: number,
	pods: number | null,
};

/**  What becomes of one Kubernetes object. */
export type ObjectDiff = {
	kind: string,
	namespace: string | null,
	name: string,
	effect: Effect,
	/**  Why the API server has not tried it, if it has not. */
	unchecked: string | null,
	/**  Unified, with the values of Secrets masked. */
	diff: string,
	/**  Whether a managed service would charge for what it makes. */
	mayBeBilled: boolean,
};

export type Offer<F> = {
	field: F,
	/**  What leaving it out means. */
	default: string,
	/**  All that it can be, unless this is empty. */
	choices: string[],
	suggestions: string[],
	bounds: Bounds | null,
	/**  It cannot change once its cluster or pool exists. */
	isFixed: boolean,
	/**  False for one that is only honoured so that a spec for another provider works. */
	isShown: boolean,
};

/**  A spec file that the user has opened. */
export type OpenedSpec = {
	text: string,
	/**  Remarks on how the file was read, such as what was left out of a kind config. */
	notes: string[],
};

export type Operation = {
	id: number,
	cluster: string,
	kind: OperationKind,
	origin: Origin,
	status: OperationStatus,
	/**  RFC 3339. */
	startedAt: string,
	/**  Absent while it runs, and when it was interrupted. */
	durationMs: number | null,
	/**  Whether a cancel would be honoured now. */
	cancellable: boolean,
	/**  Whether its failure has been taken off the list of clusters. */
	dismissed: boolean,
	/**  The summaries of the plan's actions. */
	actions: string[],
	steps: Step[],
	notices: string[],
	error: Error | null,
};

export type OperationKind = "create" | "update" | "start" | "stop" | "delete" | "adopt" | "disown" | "claim" | "load" | 
/**  A newer Skerry has stored a word that this one lacks. */
"unknown";

export type OperationStatus = "running" | "succeeded" | "failed" | "cancelled" | 
/**  Its process ended before it did. */
"interrupted" | 
/**  A newer Skerry has stored a word that this one lacks. */
"unknown";

export type Origin = "cli" | "window" | "tray" | 
/**  Expiry, ready pools, and what a killed `skerry run` left. */
"keeper" | 
/**  A followed file, applied unasked. */
"file" | 
/**  A newer Skerry has stored a word that this one lacks. */
"unknown";

export type Overview = {
	clusters: ClusterView[],
	/**  Creates that failed and left nothing behind, until they are dismissed or tried again. */
	failedCreates: Operation[],
	templates: Template[],
	/**  Their unclaimed members are not among the clusters. */
	readyPools: ReadyPoolView[],
	/**  Why a connection does not answer. */
	outages: Error[],
	/**  Grows whenever an operation ends. */
	endedOperations: number,
	/**  The last creates and claims, oldest first. */
	createTimesMs: number[],
	/**  The same, kept apart by connection and by kind. */
	waits: Waits[],
};

/**  A plan that waits for approval. */
export type Pending = {
	plan: string,
	actions: string[],
	/**  Why auto-apply does not cover it, if that is on. */
	reason: string | null,
};

export type Plan = {
	/**  Changes whenever the spec, the cluster or the actions do. */
	id: string,
	cluster: string,
	actions: Action[],
	warnings: string[],
	/**  What is paid for once it is carried out. Absent if nothing is. */
	billing: string | null,
};

export type PoolDraft = {
	name: string,
	count: string,
	/**  The pool's own `minCount` and `maxCount`. Those under `aks` are `min_count` and `max_count`. */
	minNodes: string,
	maxNodes: string,
	cores: string,
	memory: string,
	storage: string,
	storageType: string,
	machineType: string,
	mode: string,
	minCount: string,
	maxCount: string,
	labels: string[],
	taints: string[],
	docker: NodeDraft,
};

/**  Serialised as its key in a pool's draft. */
export type PoolField = "count" | "cores" | "memory" | "storage" | "storageType" | "machineType" | "mode" | "minCount" | "maxCount" | "labels" | "taints" | "minNodes" | "maxNodes";

/**  One fault in a spec. */
export type Problem = {
	/**  A path such as `spec.nodePools[0].memory`. */
	field: string,
	/**  Counted from 1, if the spec came from a file. */
	line: number | null,
	message: string,
	remedy: string,
};

/**  Which engine or account answers behind a connection. */
export type ProviderIdentity = {
	id: string,
	endpoint: string,
};

export type ProviderOffer = {
	name: string,
	title: string,
	usualSetup: string,
	settings: AccountSetting[],
};

export type Question = {
	name: string,
	label: string,
	example: string,
	default: string | null,
};

export type ReadyPoolDraft = {
	size: string,
	maxSize: string,
};

export type ReadyPoolView = {
	name: string,
	size: number,
	maxSize: number | null,
	spec: Spec,
	/**  How many can be claimed now. */
	ready: number,
	members: Member[],
	/**  Why it is not being filled. */
	trouble: Error | null,
};

/**  A registry on this computer that clusters pull from. */
export type Registry = {
	port: number,
	image: string,
	isRunning: boolean,
};

export type ReleaseOffer = {
	release: string,
	/**  Why this connection cannot run it. */
	obstacle: string | null,
};

/**  A change that the user can ask for without editing anything. */
export type Remedy = 
/**  Undoes drift, by bringing the cluster back to its spec. */
"restore" | 
/**  Accepts drift, by taking the node pools into the spec as they are. */
"accept" | 
/**  Applies the file that the cluster follows. */
"follow" | 
/**  Finishes an operation that failed or was cut short. */
"resume" | 
/**  Applies the cluster's own spec again. */
"repair";

/**  What an editor shows while a spec is being changed. */
export type Review = {
	/**  Absent if anything stands in the way. */
	plan: Plan | null,
	problems: Problem[],
	/**  What stands in the way besides the problems, such as a stopped engine. */
	obstacle: Error | null,
	/**  The memory of the nodes that state a size, now and with this spec. */
	promisedBytes: [number, number],
};

export type Secret = {
	/**  Absent: the add-on's name. */
	name: string | null,
	generate: { [key in string]: string },
	/**  Keys whose values are put together from generated ones. */
	compose: { [key in string]: string },
};

/**  Which of a cluster's exports. Each absent field stands for any. */
export type Selection = {
	tool: Tool | null,
	path: string | null,
};

export type Setting = {
	name: string,
	title: string,
	value: string,
	/**  The first is the default. */
	choices: Choice[],
	/**  What the value comes to on this computer. */
	note: string | null,
};

export type Shell = "bash" | "zsh" | "fish" | "powershell";

/**  A sentence, and what to paste for it. */
export type Snippet = {
	text: string,
	code: string | null,
};

export type Spec = {
	connection: string | null,
	release: string | null,
	/**  How long it lives once it is ready. Absent: it is kept. */
	ttl: string | null,
	timeouts: Timeouts,
	nodePools: NodePool[],
	docker: DockerOptions,
	gridscale?: GridscaleOptions,
	aks?: AksOptions,
	addons?: Addon[],
};

export type Status = "creating" | "updating" | "starting" | "stopping" | "deleting" | 
/**  Usable: every node is Ready and DNS runs. */
"ready" | 
/**  It lacks only the pod network that its spec leaves to the user. */
"waiting-for-network" | "degraded" | "stopped" | "failed" | "interrupted" | 
/**  Its engine answers, and has nothing of it. */
"missing" | 
/**  Its engine does not answer, so nothing is known. */
"unreachable" | 
/**  It exists, but the database does not know it. */
"unrecorded";

export type Step = {
	name: string,
	status: StepStatus,
	/**  Since the operation started. */
	startMs: number | null,
	durationMs: number | null,
	detail: string | null,
	percent: number | null,
};

export type StepStatus = "pending" | "running" | "done" | 
/**  The operation failed, was cancelled or was interrupted in this step. */
"stopped" | 
/**  A newer Skerry has stored a word that this one lacks. */
"unknown";

export type Template = {
	name: string,
	spec: Spec,
	/**  Whether the window and the tray give it the lifetime that the settings propose. */
	leavesLifetimeOpen: boolean,
};

export type Timeouts = {
	create: string | null,
	update: string | null,
	delete: string | null,
	/**  How long a disruption budget may hold up the removal of a node. */
	drain: string | null,
};

export type Tool = 
/**  And all else that reads the user's kubeconfig. */
"kubectl" | "terminal" | "vscode" | "cursor" | "vscodium" | "k9s" | "direnv" | "container" | "jetbrains" | "lens" | "headlamp";

/**  How a tool gets its kubeconfig. */
export type ToolKind = "merge" | 
/**  It is started on the cluster. */
"launch" | 
/**  Through a file in a project's folder. */
"folder" | 
/**  Through a file of its own. */
"file" | 
/**  The user follows instructions. */
"guide";

export type ToolOffer = {
	tool: Tool,
	kind: ToolKind,
	title: string,
	summary: string,
	isInstalled: boolean,
};

/**  A request to the page to show something. It waits in a queue, since the page may not have loaded yet. */
export type UiIntent = 
/**  Shows the cluster's screen. */
{ show: "cluster"; name: string } | 
/**  Asks whether to delete the cluster. */
{ show: "delete-question"; name: string } | 
/**  Shows the plan that waits in the cluster's followed file, or else its drift. */
{ show: "review"; name: string } | 
/**  Opens the form for a new cluster. */
{ show: "new-cluster" } | 
/**  Shows the notices of an operation that has ended. */
{ show: "notices"; notices: string[] } | 
/**  Asks whether to quit while these clusters are being changed. */
{ show: "quit-question"; clusters: string[] };

/**  A cluster of the account that this home does not manage. */
export type UnmanagedCluster = {
	/**  The service's id for it. */
	handle: string,
	name: string,
	/**  The name that it would have in Skerry. */
	suggestedName: string,
	labels: { [key in string]: string },
	spec: Spec,
	billing: string,
	/**  Whether a Skerry with another home manages it. */
	isClaimed: boolean,
	/**  Why it cannot be adopted. */
	obstacle: string | null,
	/**  What to know before adopting it. */
	warnings: string[],
	/**  Its id, if it is this home's but may have lost its record. */
	ownId: string | null,
};

export type Validity = {
	expiresAt: string,
	/**  Whether its kubeconfigs hold a command instead of keys. */
	renewsItself: boolean,
};

/**  Times that can be compared: the creates, or the claims, on one connection. */
export type Waits = {
	connection: string,
	areClaims: boolean,
	/**  Oldest first. */
	timesMs: number[],
};

