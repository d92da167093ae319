// A Jest reporter that writes each file's results when the file ends, so that a timeout keeps them.
const { writeRecord, writeRunRecord } = require("./report.cjs");

module.exports = class JestReporter {
  constructor({ bail, nonFlagArgs, testNamePattern, onlyChanged, onlyFailures, shard }) {
    const filters = { paths: nonFlagArgs, name: testNamePattern, onlyChanged, onlyFailures };
    writeRunRecord(bail, { ...filters, shard: shard && Object.values(shard) });
  }

  onTestStart({ path, context }) {
    writeRecord(path, [], { id: `${context.config.id}:${path}` });
  }

  onTestResult({ path, context }, { testResults, testExecError, failureMessage, console: logEntries }) {
    const id = `${context.config.id}:${path}`;
    const output = logEntries?.map(({ message }) => message).join("\n");
    const details = failureMessage?.replace(/[^]*Test suite failed to run.*\n/, "");
    writeRecord(path, [], testExecError ? { id, status: "failed", details, output } : { id, status: "omitted" });
    testResults.forEach((test, index) => {
      const status = ["passed", "failed"].includes(test.status) ? test.status : "skipped";
      writeRecord(path, [...test.ancestorTitles.filter(Boolean), test.title], {
        id: `${id}:${index}`,
        status,
        flaky: status === "passed" && test.invocations > 1,
        durationMs: test.duration,
        line: test.location?.line,
        details: [...(test.retryReasons ?? []), ...test.failureMessages].join("\n\n"),
        // Jest buffers console output for each file, not for each test.
        output: status === "failed" ? output : undefined,
      });
    });
  }

  onRunComplete() {}

  getLastError() {}
};
