// Calls commands over HTTP, and does in this tab what the window would have the desktop do.

import type { Error as ApiError } from "../types";
import { toApiError } from "../errors";
import { post, upload } from "./session";

/** A command’s file dialog. */
export interface FileQuestion {
  title: string;
  isFolder: boolean;
  /** What may be uploaded instead of typing a path, if anything. */
  upload: { extensions: string[]; maxBytes: number } | null;
  /** What is wrong with the path that was typed. */
  problem: ApiError | null;
}

/** Runs the command again with a path or an upload. Throws if the user has to choose another. */
export type SendAnswer = (answer: string | File, onprogress: (sentBytes: number) => void) => Promise<void>;

/** Shows the question, and resolves once it has been answered or cancelled. */
type AskForFile = (question: FileQuestion, send: SendAnswer) => Promise<void>;

type Effect =
  | { kind: "copy"; text: string }
  | { kind: "open"; url: string }
  | { kind: "download"; name: string; url: string }
  | ({ kind: "ask" } & FileQuestion);

interface Reply {
  result?: unknown;
  error?: ApiError;
  effects?: Effect[];
}

let askForFile: AskForFile | undefined;

export function onFileQuestion(handler: AskForFile): void {
  askForFile = handler;
}

export async function call<Result>(command: string, args: Record<string, unknown> = {}): Promise<Result> {
  // Where a command needs a file, this first reply is that of a cancelled dialog.
  let reply = await send(command, args);
  const question = questionIn(reply);
  if (question) {
    await askForFile?.(question, async (answer, onprogress) => {
      const answered = await (answer instanceof File ? sendFile(command, args, answer, onprogress) : send(command, args, answer));
      const problem = questionIn(answered)?.problem;
      if (problem) throw problem;
      reply = answered;
    });
  }
  if (reply.error) throw reply.error;
  for (const effect of reply.effects ?? []) await perform(effect);
  return reply.result as Result;
}

async function send(command: string, args: Record<string, unknown>, path?: string): Promise<Reply> {
  const response = await post(path === undefined ? `call/${command}` : `call/${command}?${new URLSearchParams({ path })}`, JSON.stringify(args));
  return response.json();
}

function sendFile(command: string, args: Record<string, unknown>, file: File, onprogress: (sentBytes: number) => void): Promise<Reply> {
  return upload(`upload/${command}?${new URLSearchParams({ name: file.name, arguments: JSON.stringify(args) })}`, file, onprogress);
}

function questionIn(reply: Reply): FileQuestion | undefined {
  return reply.effects?.find((effect) => effect.kind === "ask");
}

async function perform(effect: Effect): Promise<void> {
  if (effect.kind === "copy") await copy(effect.text);
  if (effect.kind === "open") window.open(effect.url, "_blank", "noreferrer");
  if (effect.kind === "download") Object.assign(document.createElement("a"), { href: effect.url, download: effect.name }).click();
}

async function copy(text: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    throw { ...toApiError("The browser did not let Skerry copy."), remedy: "Allow this site to use the clipboard, and try again." };
  }
}
