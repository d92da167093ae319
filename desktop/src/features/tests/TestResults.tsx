import { FileCode, Play, SearchX } from "lucide-react";
import { useLayoutEffect, useMemo, useRef, useState } from "react";
import { openFile } from "@/frame";
import type { TestCase, TestRunResult } from "@/generated/protocol";
import { Button, EmptyState, IconButton, SegmentedControl, SplitPane } from "@/ui";
import { formatLocation } from "./format";
import { StatusIcon, type TestStatus } from "./status";
import { OutputLog } from "./OutputLog";
import { TestList } from "./TestList";

const STATUSES = ["failed", "passed", "skipped"] as const;

function openTestSource({ file, line }: TestCase): void {
  if (file) openFile({ path: file, line: line ?? undefined });
}

/** Renders a run's tests and output. `run` is undefined while no run can start. */
export function TestResults({ result, run }: { result: TestRunResult; run?(only: string[]): void }) {
  const { tests, counts } = result;
  const [view, setView] = useState<TestStatus | "all" | "output">("all");
  const [filter, setFilter] = useState("");
  const [clickedTest, setClickedTest] = useState<TestCase>();
  const visibleTests = useMemo(() => {
    const text = filter.trim().toLowerCase();
    const matchesFilter = (test: TestCase) => `${test.name} ${test.group}`.toLowerCase().includes(text);
    return tests.filter((test) => (view === "all" || view === test.status) && (!text || matchesFilter(test)));
  }, [tests, view, filter]);
  const selected =
    clickedTest && visibleTests.includes(clickedTest)
      ? clickedTest
      : visibleTests.find(({ status }) => status === "failed");

  const streams = [result.stdout, result.stderr].filter(Boolean).join("\n");
  const text = result.outputTruncated ? `[Only the end of the output was kept.]\n${streams}` : streams;
  const output = <OutputLog text={text} placeholder="It printed nothing." />;
  if (!tests.length) return output;

  const renderCountLabel = (label: string, count: number) => (
    <>
      {label} <span className="tests-count">{count.toLocaleString("en")}</span>
    </>
  );
  const views = [
    { value: "all", label: renderCountLabel("All", tests.length) },
    ...STATUSES.filter((status) => counts[status]).map((status) => ({
      value: status,
      label: renderCountLabel(status.charAt(0).toUpperCase() + status.slice(1), counts[status]),
    })),
    { value: "output", label: "Output" },
  ] as const;
  return (
    <>
      <div className="toolbar tests-filters">
        <SegmentedControl label="Show" value={view} options={views} onChange={setView} />
        {view !== "output" && (
          <input
            className="input"
            type="search"
            aria-label="Filter tests"
            placeholder="Filter tests"
            value={filter}
            onChange={(event) => setFilter(event.target.value)}
          />
        )}
      </div>
      {view === "output" ? (
        output
      ) : visibleTests.length ? (
        <SplitPane
          label="the test's details"
          side="bottom"
          size={counts.failed ? 340 : 160}
          min={80}
          collapsed={!selected}
          pane={selected && <TestDetails key={selected.name} test={selected} run={run} />}
        >
          <TestList
            tests={visibleTests}
            selected={selected}
            onSelect={setClickedTest}
            onOpen={openTestSource}
          />
        </SplitPane>
      ) : (
        <EmptyState icon={SearchX} title="No test matches" />
      )}
    </>
  );
}

function TestDetails({ test, run }: { test: TestCase; run?(only: string[]): void }) {
  return (
    <section className="tests-details column grow" aria-label="Details">
      <div className="toolbar">
        <StatusIcon status={test.status} />
        <h3 className="grow truncate" title={test.name}>
          {test.status === "failed" ? (test.message ?? test.name) : test.name}
        </h3>
        {test.file && (
          <Button
            small
            className="tests-location"
            icon={FileCode}
            title={`Open ${formatLocation(test)}`}
            onClick={() => openTestSource(test)}
          >
            <span className="truncate">{formatLocation(test).split("/").at(-1)}</span>
          </Button>
        )}
        <IconButton icon={Play} label="Run this test" disabled={!run} onClick={() => run?.([test.name])} />
      </div>
      <FailureText text={test.details ?? test.message} output={test.output} />
    </section>
  );
}

/** Renders a failure and scrolls to its error. pytest prefixes the failing line with ">" and the error with "E". */
function FailureText({ text, output }: { text: string | null; output?: string | null }) {
  const element = useRef<HTMLPreElement>(null);
  useLayoutEffect(() => {
    element.current?.querySelector("[data-color]")?.scrollIntoView({ block: "center" });
  }, []);
  return (
    <pre ref={element} className="tests-text grow scroll" tabIndex={0}>
      {text?.split(/^(E {3}.*|> {3}.*)$/m).map((part, index) => {
        const marker = index % 2 ? part[0] : "";
        return (
          <span
            key={index}
            data-color={marker === "E" ? "red" : undefined}
            data-bold={marker === ">" || undefined}
          >
            {part}
          </span>
        );
      }) ?? <span className="muted">The runner says no more about it.</span>}
      {output && (
        <>
          <span data-bold>{"\n\nCaptured output\n"}</span>
          {output}
        </>
      )}
    </pre>
  );
}
