// Sends requests to `skerry serve`, with the key that shows that they come from its own page.

import type { Error as ApiError } from "../types";
import { toApiError } from "../errors";

const KEY = "skerry-key";

export const UNREACHABLE: ApiError = {
  ...toApiError("Skerry does not answer."),
  remedy: "If `skerry serve` has ended, start it again, and open the address that it prints.",
};

/** Keeps the key that came with the token, and takes the token out of the address bar. Unlike a cookie, the storage is this port’s alone. */
export function signIn(): void {
  const key = document.querySelector<HTMLMetaElement>(`meta[name=${KEY}]`)?.content;
  if (key) localStorage.setItem(KEY, key);
  history.replaceState(null, "", "/");
}

/** Returns the response if the server has served the request, and otherwise throws why not. */
export async function post(path: string, body?: BodyInit): Promise<Response> {
  const headers = { [KEY]: localStorage.getItem(KEY) ?? "" };
  const response = await fetch(`/api/${path}`, { method: "POST", headers, body }).catch(() => Promise.reject(UNREACHABLE));
  if (response.ok) return response;
  const refusal: { error: ApiError } = await response.json().catch(() => ({ error: unexplained(response.status) }));
  throw refusal.error;
}

/** Sends a file, and returns the JSON of the answer. Unlike `fetch`, an `XMLHttpRequest` tells how much it has sent. */
export function upload<Answer>(path: string, file: File, onprogress: (sentBytes: number) => void): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", `/api/${path}`);
    request.setRequestHeader(KEY, localStorage.getItem(KEY) ?? "");
    request.responseType = "json";
    request.upload.onprogress = ({ loaded }) => onprogress(loaded);
    request.onerror = () => reject(UNREACHABLE);
    request.onload = () => (request.status === 200 ? resolve(request.response) : reject(request.response?.error ?? unexplained(request.status)));
    request.send(file);
  });
}

function unexplained(status: number): ApiError {
  return toApiError(`Skerry answered with status ${status}.`);
}
