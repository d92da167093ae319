// Writes the report that core/domain/testing/report_runner.py parses.
const { appendFileSync } = require("node:fs");
const { join, relative } = require("node:path");
const { cwd, selectedTests, runFailureName } = require("./config.json");

const selectedNames = new Set(selectedTests);

/** Appends a record for the test with `titles` in `file`, or for the file itself if `titles` is empty. */
function writeRecord(file, titles, fields) {
  const group = file ? relative(cwd, file) : runFailureName;
  const name = [group, ...titles].join(" > ");
  // A runner reports the tests that its name pattern excludes as skipped.
  const isExcluded = selectedNames.size > 0 && !selectedNames.has(name) && !selectedNames.has(group);
  if (fields.status === "skipped" && isExcluded) fields = { id: fields.id, status: "omitted" };
  appendLine({ name, group, file, ...fields });
}

/** Records the runner's `bail` setting, and those of `filters` that select tests. */
function writeRunRecord(bail, filters) {
  // With a selection, the filters are Workbench's own.
  const options = Object.entries(selectedNames.size > 0 ? {} : filters).filter(([, value]) => value?.length || value === true);
  appendLine({ run: { stopsOnFailure: Boolean(bail), filter: options.map((option) => option.join("=")).join(" ") } });
}

function appendLine(record) {
  appendFileSync(join(__dirname, "report"), `${JSON.stringify(record)}\n`);
}

module.exports = { writeRecord, writeRunRecord, hasSelection: selectedNames.size > 0 };
