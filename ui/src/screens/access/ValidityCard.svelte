<!-- Renews credentials that expire, or the key of a cluster that Skerry has made on Docker. -->
<script lang="ts">
  import ErrorMessage from "../../components/feedback/ErrorMessage.svelte";
  import { commands, type ClusterView } from "../../lib/bindings";
  import { dateAndTime } from "../../lib/format";
  import { Query } from "../../state/query.svelte";
  import { Submission } from "../../state/submission.svelte";
  import { attempt, showNotes, toast } from "../../state/toasts.svelte";

  const { cluster }: { cluster: ClusterView } = $props();

  const { name } = $derived(cluster);
  const validity = new Query(() => name, commands.validity);
  const renewal = new Submission(() => commands.renew(name).then(() => toast("Renewed, with its exports.")).finally(() => validity.refresh()));

  async function setSelfRenewal(isOn: boolean): Promise<void> {
    await attempt(async () => showNotes(await commands.setSelfRenewal(name, isOn)));
    validity.refresh();
  }
</script>

{#if validity.data}
  <section class="card padded stack tight" aria-label="Renewal">
    <div class="row">
      <div class="grow">
        <h2>Valid until {dateAndTime(validity.data.expiresAt)}</h2>
        <p class="muted small">Skerry renews it and its exports in time, while the app is open.</p>
      </div>
      <button class="button" disabled={renewal.isSending} onclick={renewal.send}>Renew now</button>
    </div>
    {#key validity.data}
      <label class="row">
        <input type="checkbox" checked={validity.data.renewsItself} onchange={(event) => setSelfRenewal(event.currentTarget.checked)} />
        Let tools renew it themselves, by running skerry
      </label>
    {/key}
    {#if renewal.error}<ErrorMessage error={renewal.error} boxed />{/if}
  </section>
{:else if !cluster.isManaged && !cluster.madeBy && !cluster.nameOnHub}
  <section class="card padded stack tight" aria-label="Renewal">
    <div class="row">
      <div class="grow">
        <h2>Client key</h2>
        <p class="muted small">A new RSA key goes into the kubeconfig and its exports. The old one stays valid.</p>
      </div>
      <button class="button" disabled={renewal.isSending} onclick={renewal.send}>Renew key</button>
    </div>
    {#if renewal.error}<ErrorMessage error={renewal.error} boxed />{/if}
  </section>
{/if}
