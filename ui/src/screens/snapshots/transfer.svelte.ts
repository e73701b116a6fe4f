import { commands } from "../../lib/bindings";
import { Submission } from "../../state/submission.svelte";

/** A dialog’s export or import. It is cancelled if the dialog closes first, and then tells the dialog nothing more. */
export class Transfer<Result> extends Submission {
  constructor(snapshot: () => string, run: (snapshot: string) => Promise<Result>, ondone: (result: Result) => void) {
    let running: string | null = null;
    let isWanted = true;
    super(async () => {
      running = snapshot();
      const result = await run(running).finally(() => (running = null));
      if (isWanted) ondone(result);
    });
    $effect(() => () => {
      isWanted = false;
      if (running !== null) void commands.cancelTransfer(running);
    });
  }
}
