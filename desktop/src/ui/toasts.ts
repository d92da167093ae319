import { create } from "zustand";
import { getErrorAction, getErrorMessage, hasErrorCode } from "@/rpc/errors";
import type { Tone } from "./tone";

interface ToastOptions {
  tone?: Tone;
  action?: { label: string; run(): unknown };
}

interface Toast extends ToastOptions {
  id: number;
  message: string;
  busy?: boolean;
}

const MAX_TOASTS = 3;
const PROGRESS_DELAY_MS = 700;
const PROGRESS_TOAST_ID = -1;
export const useToasts = create<Toast[]>(() => []);
let nextId = 0;

function addToast(newToast: Toast): void {
  useToasts.setState(
    (toasts) =>
      [...toasts.filter((toast) => toast.message !== newToast.message), newToast].slice(-MAX_TOASTS),
    true,
  );
}

export function showToast(message: string, options: ToastOptions = {}): void {
  addToast({ id: nextId++, message, ...options });
}

/** Shows `error` as a toast, unless it is a cancellation. */
export function showErrorToast(error: unknown): void {
  if (!hasErrorCode(error, "CANCELLED"))
    showToast(getErrorMessage(error), { tone: "danger", action: getErrorAction(error) });
}

/** Runs a control's action, and shows a rejection as a toast. */
export function runAction(run: () => unknown): void {
  Promise.resolve().then(run).catch(showErrorToast);
}

/** Copies `text` to the clipboard. WebKit allows this only during the click, so pass pending text as a promise. */
export function copyText(text: string | Promise<string>, message = "Copied"): Promise<void> {
  const type = "text/plain";
  const written =
    typeof text === "string"
      ? navigator.clipboard.writeText(text)
      : navigator.clipboard.write([
          new ClipboardItem({ [type]: text.then((resolvedText) => new Blob([resolvedText], { type })) }),
        ]);
  return Promise.all([text, written]).then(() => showToast(message), showErrorToast);
}

/** Awaits `task`, showing `message` in a toast if it takes longer than PROGRESS_DELAY_MS. */
export async function runWithProgress<T>(message: string, task: Promise<T>): Promise<T> {
  const id = nextId++;
  const timer = setTimeout(() => addToast({ id, message, tone: "accent", busy: true }), PROGRESS_DELAY_MS);
  try {
    return await task;
  } finally {
    clearTimeout(timer);
    dismissToast(id);
  }
}

/** Shows `message` until `task` ends, in place of the previous call's message. */
export function showProgressToast(message: string, task: Promise<unknown>): void {
  dismissToast(PROGRESS_TOAST_ID);
  addToast({ id: PROGRESS_TOAST_ID, message, tone: "accent", busy: true });
  void task.finally(() => dismissToast(PROGRESS_TOAST_ID));
}

export function dismissToast(id: number): void {
  useToasts.setState((toasts) => toasts.filter((toast) => toast.id !== id), true);
}
