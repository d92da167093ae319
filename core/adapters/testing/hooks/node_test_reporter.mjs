// A reporter for `node --test`.
import { resolve } from "node:path";
import { inspect } from "node:util";
import report from "./report.cjs";

const MAX_OUTPUT_CHARS = 32_000;

function describeError(error) {
  const cause = error.cause ?? error;
  return typeof cause === "string" ? { message: cause } : { details: inspect(cause, { depth: 4 }) };
}

export default async function* reportEvents(events) {
  const titlesById = new Map();
  const outputByFile = new Map();
  const parentIds = new Set();
  const idsWithFailedChild = new Set();
  for await (const { type, data } of events) {
    if (!data?.file) continue;
    const file = data.entryFile ?? resolve(data.file);
    if (["test:stdout", "test:stderr", "test:diagnostic"].includes(type)) {
      const text = data.message + (type === "test:diagnostic" ? "\n" : "");
      outputByFile.set(file, ((outputByFile.get(file) ?? "") + text).slice(-MAX_OUTPUT_CHARS));
    }
    if (!["test:enqueue", "test:dequeue", "test:complete", "test:fail"].includes(type)) continue;

    const isFile = data.nesting === 0 && resolve(data.name) === file;
    const fileId = `${process.pid}:${file}`;
    const id = isFile ? fileId : `${fileId}:${data.testId ?? `${data.line}:${data.name}`}`;
    const parentId = data.nesting > 0 ? `${fileId}:${data.parentId}` : fileId;
    const titles = isFile ? [] : [...(titlesById.get(parentId) ?? []), data.name];
    titlesById.set(id, titles);
    if (!isFile) parentIds.add(parentId);
    if (type === "test:enqueue") continue;

    const record = { id, line: isFile ? undefined : data.line, durationMs: data.details?.duration_ms };
    const error = data.details?.error;
    const skipReason = data.skip || data.todo;
    if (type === "test:dequeue") {
      record.status = null;
    } else if (skipReason) {
      Object.assign(record, { status: "skipped", message: skipReason === true ? undefined : skipReason });
    } else if (error && !(error.failureType === "subtestsFailed" && idsWithFailedChild.has(id))) {
      Object.assign(record, { status: "failed" }, describeError(error));
      if (isFile) {
        record.details = outputByFile.get(file);
        record.message = record.details?.match(/^\w*Error\b.*/m)?.[0] ?? record.message;
      }
    } else {
      // Node reports a file in which the name pattern matches nothing as a passed test.
      const isContainer = parentIds.has(id) || data.details.type === "suite" || (isFile && report.hasSelection);
      record.status = isContainer ? "omitted" : "passed";
    }
    if (error && !skipReason && !isFile) idsWithFailedChild.add(parentId);
    report.writeRecord(file, titles, record);
  }
}
