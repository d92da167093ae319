// A Vitest reporter. The built-in JSON reporter omits diffs, console output, retries and unhandled errors.
import { createRequire } from "node:module";

const { writeRecord, writeRunRecord } = createRequire(import.meta.url)("./report.cjs");
const STATUSES = { pass: "passed", fail: "failed", skip: "skipped", todo: "skipped" };
const MAX_OUTPUT_CHARS = 32_000;

function describeErrors(errors = []) {
  const formatError = ({ name, message, stack, diff, cause }) =>
    [stack || `${name}: ${message}`, diff, cause?.stack && `Caused by: ${cause.stack}`].filter(Boolean).join("\n\n");
  return {
    message: errors[0] && [errors[0].name, errors[0].message].filter(Boolean).join(": "),
    details: errors.map(formatError).join("\n\n"),
    // Unlike `stack`, these are source-mapped.
    frames: errors[0]?.stacks?.map(({ file, line }) => [file, line]),
  };
}

function getTitles(task) {
  return !task || task.filepath ? [] : [...getTitles(task.suite), task.name];
}

export default class VitestReporter {
  outputByTaskId = new Map();

  onInit(vitest) {
    this.vitest = vitest;
  }

  onUserConsoleLog({ taskId, content }) {
    this.outputByTaskId.set(taskId, ((this.outputByTaskId.get(taskId) ?? "") + content).slice(-MAX_OUTPUT_CHARS));
  }

  onTestModuleStart({ task }) {
    this.writeTask(task, null);
  }

  onTestModuleEnd({ task }) {
    this.writeTaskTree(task);
  }

  onTestCaseReady({ task }) {
    this.writeTask(task, null);
  }

  onTestCaseResult({ task }) {
    this.writeTaskTree(task);
  }

  onTestRunEnd(modules, errors) {
    this.onFinished(modules.map(({ task }) => task), errors);
  }

  /** The only hook that Vitest calls before version 3. */
  onFinished(files = [], errors = []) {
    const { bail, filters, testNamePattern, changed, shard } = this.vitest.config;
    const paths = this.vitest.filenamePattern ?? filters;
    writeRunRecord(bail, { paths, name: testNamePattern?.source, changed, shard: shard && Object.values(shard) });
    files.forEach((file) => this.writeTaskTree(file));
    errors.forEach((error, index) =>
      writeRecord(null, [`unhandled error ${index + 1}`], { status: "failed", ...describeErrors([error]) }),
    );
  }

  writeTaskTree(task) {
    const status = STATUSES[task.result?.state ?? task.mode];
    if (!task.tasks) return this.writeTask(task, status ?? (task.result ? null : "skipped"));
    // A file or suite is a result only if it failed outside its tests, or did not finish.
    if (task.result?.errors?.length) this.writeTask(task, "failed");
    else if (task.filepath) this.writeTask(task, status ? "omitted" : null);
    task.tasks.forEach((child) => this.writeTaskTree(child));
  }

  writeTask(task, status) {
    const { duration, errors, retryCount, note } = task.result ?? {};
    const flaky = status === "passed" && retryCount > 0;
    writeRecord(task.filepath ?? task.file.filepath, getTitles(task), {
      id: task.id,
      status,
      flaky,
      durationMs: duration,
      line: task.location?.line,
      output: this.outputByTaskId.get(task.id),
      ...(status === "failed" || flaky ? describeErrors(errors) : { message: note }),
    });
  }
}
