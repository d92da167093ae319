import { expect, test, vi } from "vitest";
import { RpcFailure } from "@/rpc/errors";
import { createInputQueue } from "./input";

function createMockProgram() {
  const state = { reading: true, parts: [] as string[], errors: [] as unknown[] };
  const type = createInputQueue(
    async (data) => {
      if (!state.reading && data !== "\x03") throw new RpcFailure("CONFLICT", "Not reading.");
      state.parts.push(data);
    },
    (error) => state.errors.push(error),
  );
  return { state, type };
}

test("a paste is split into chunks that fit a write, without splitting characters", async () => {
  const { state, type } = createMockProgram();
  const paste = `a${"😀漢".repeat(40_000)}`;
  type(paste);
  type("\r");
  await vi.waitFor(() => expect(state.parts.join("")).toBe(`${paste}\r`));
  for (const part of state.parts) {
    const bytes = new TextEncoder().encode(part);
    expect(bytes.length).toBeLessThanOrEqual(65_536);
    expect(new TextDecoder().decode(bytes)).toBe(part);
  }
});

test("input rejected with CONFLICT is retried", async () => {
  const { state, type } = createMockProgram();
  state.reading = false;
  type("one ");
  type("two");
  state.reading = true;
  await vi.waitFor(() => expect(state.parts.join("")).toBe("one two"));
  expect(state.errors).toEqual([]);
});

test("Ctrl-C discards a queued paste", async () => {
  const { state, type } = createMockProgram();
  state.reading = false;
  type("x".repeat(100_000));
  type("\x03");
  state.reading = true;
  type("after");
  await vi.waitFor(() => expect(state.parts).toEqual(["\x03", "after"]));
});
