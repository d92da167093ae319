// Drafts in localStorage: writes that the server has not confirmed, and the drafts of version 0.3.0.
import { setPreference } from "@/ui/preferences";
import { type DraftWrite, writeDraft } from "./requests";

export interface LocalDraft {
  write: DraftWrite;
  remove(): void;
}

const JOURNAL_PREFIX = "workbench.drafts.1:";
const LEGACY_FILE_KEY = /^workbench\.files\.1\.draft:("(?:[^"\\]|\\.)*"):(.+)$/s;
const LEGACY_PREFERENCE_KEY = /^(prompt|commit|comment\.drafts|comment\.text)\.([^.]+)(.*)$/s;

/** Records `write`, so that the next page load can repeat it. Returns false if the storage quota is exceeded. */
export function addToJournal(write: DraftWrite): boolean {
  try {
    localStorage.setItem(JOURNAL_PREFIX + write.writerId, JSON.stringify(write));
    return true;
  } catch {
    return false;
  }
}

export function removeFromJournal(writerId: string): void {
  localStorage.removeItem(JOURNAL_PREFIX + writerId);
}

/** Moves every local draft to the server. Resolves with those that were refused, which stay in the browser. */
export async function uploadLocalDrafts(): Promise<LocalDraft[]> {
  const refusedDrafts: LocalDraft[] = [];
  for (const draft of Object.keys(localStorage).flatMap(parseStorageEntry))
    await writeDraft(draft.write).then(draft.remove, () => refusedDrafts.push(draft));
  return refusedDrafts;
}

function parseStorageEntry(storageKey: string): LocalDraft[] {
  const parseValue = (): unknown => JSON.parse(localStorage.getItem(storageKey) ?? "");
  const remove = () => localStorage.removeItem(storageKey);
  const [, quotedDirectory, path] = LEGACY_FILE_KEY.exec(storageKey) ?? [];
  try {
    if (storageKey.startsWith(JOURNAL_PREFIX)) return [{ write: parseValue() as DraftWrite, remove }];
    if (quotedDirectory && path)
      return [{ write: createWrite(JSON.parse(quotedDirectory) as string, path, parseValue()), remove }];
    if (storageKey === "workbench.preferences")
      return Object.entries((parseValue() as { state: object }).state).flatMap(parseLegacyPreference);
  } catch {
    // A malformed entry must not hold back the others.
  }
  return [];
}

function parseLegacyPreference([name, value]: [string, unknown]): LocalDraft[] {
  const [, kind, threadId, suffix = ""] = LEGACY_PREFERENCE_KEY.exec(name) ?? [];
  if (!kind || !threadId) return [];
  return [
    { write: createWrite(threadId, kind + suffix, value), remove: () => setPreference(name, undefined) },
  ];
}

function createWrite(scope: string, key: string, value: unknown): DraftWrite {
  return { scope, key, value, expectedRevision: null, writerId: crypto.randomUUID() };
}
