/** Serializes the runs of `job` for each key. Requests made during a run are coalesced into one further run. */
export class CoalescingQueue<Key> {
  #latestRuns = new Map<Key, { done: Promise<void>; started: boolean }>();

  /** `job` must read its inputs when it starts, and must not reject. */
  constructor(private readonly job: (key: Key) => Promise<void>) {}

  run(key: Key): Promise<void> {
    const previousRun = this.#latestRuns.get(key);
    if (previousRun && !previousRun.started) return previousRun.done;
    const runJob = async () => {
      await previousRun?.done;
      nextRun.started = true;
      await this.job(key);
      if (this.#latestRuns.get(key) === nextRun) this.#latestRuns.delete(key);
    };
    const nextRun = { started: false, done: runJob() };
    this.#latestRuns.set(key, nextRun);
    return nextRun.done;
  }
}
