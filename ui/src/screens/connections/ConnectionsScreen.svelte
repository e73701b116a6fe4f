<!-- Lists the connections, and the services that have none. -->
<script lang="ts">
  import FormattedText from "../../components/feedback/FormattedText.svelte";
  import { commands } from "../../lib/bindings";
  import { app } from "../../state/app.svelte";
  import { Query } from "../../state/query.svelte";
  import ConnectionCard from "./ConnectionCard.svelte";

  const providers = new Query(() => null, commands.providers);
  const absent = $derived(providers.data?.filter(({ name, usualSetup }) => usualSetup && app.connections.every(({ provider }) => provider !== name)));
  void app.refreshConnections();
</script>

<svelte:window onfocus={() => app.refreshConnections()} />

<header class="screen-head">
  <h1 class="grow">Connections</h1>
  <button class="button primary" onclick={() => app.openDialog({ kind: "connection", editing: null })}>Add connection</button>
</header>

{#each app.connections as connection (connection.name)}<ConnectionCard {connection} />{/each}

{#each absent ?? [] as { name, title, usualSetup } (name)}
  <p class="muted small"><FormattedText text="Skerry finds an account on {title} by itself, through {usualSetup}." /></p>
{/each}
