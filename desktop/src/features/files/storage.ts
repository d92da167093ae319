// The prefix of the Files tab's localStorage keys. The number is the version of the format.
const PREFIX = "workbench.files.1";

/** A part of one workspace's layout, in localStorage. */
export class WorkspaceStorage<T> {
  readonly #key: string;

  constructor(name: string, directory: string) {
    this.#key = `${PREFIX}.${name}:${JSON.stringify(directory)}:`;
  }

  get(): T | undefined {
    try {
      return (JSON.parse(localStorage.getItem(this.#key) ?? "null") as T | null) ?? undefined;
    } catch {
      return undefined;
    }
  }

  set(value: T): void {
    try {
      localStorage.setItem(this.#key, JSON.stringify(value));
    } catch {
      // The storage quota is exceeded. Only the layout is lost.
    }
  }
}
